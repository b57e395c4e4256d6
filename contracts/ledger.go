package contracts

import (
	"context"
	"time"
)

// Ledger is what hooks may learn of a run and ask of the kernel. A loop never sees it.
type Ledger interface {
	Facts() RunFacts
	// Replaying reports whether the next step will be served from the journal.
	Replaying() bool
	// BrokenHooks returns the findings, of this run and its ancestors, that are marked Broken.
	BrokenHooks() []Finding
	// Audit records a finding that is no part of a ruling, such as an observer's failure.
	Audit(Finding)
	// OwnRules returns the rules that this run and its ancestors have put on themselves.
	OwnRules() []OwnRule
	// KeepOwnRule adds to them, durably.
	KeepOwnRule(OwnRule)
	// RunJailed runs a hook's command in the run's jail, on its stage. A run with
	// no workspace gets an empty one. An error means that it did not run to its end.
	RunJailed(context.Context, HookCommand) (HookOutput, error)
}

// RunFacts are what hooks' rules can read about a run.
type RunFacts struct {
	ID         RunID
	Parent     RunID
	Thread     ThreadID
	Scope      string
	Dir        string // the workspace, if there is one
	Model      string
	Loop       string
	Agent      string
	Depth      int
	Unattended bool
}

// OwnRule is a restriction that an agent puts on its own later calls.
type OwnRule struct {
	When   string `json:"when" jsonschema:"a CEL condition over tool and args"`
	Reason string `json:"reason"`
}

// HookCommand is a shell command and its input.
type HookCommand struct {
	Script  string
	Stdin   []byte
	Env     []string
	Timeout time.Duration
}

// HookOutput is how a HookCommand ended.
type HookOutput struct {
	Stdout, Stderr string
	ExitCode       int
}
