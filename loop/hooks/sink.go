package hooks

import (
	"context"
	"regexp"

	"github.com/halter-run/halter/contracts"
)

// Sink is the closed set of ways to answer. Each class has its own, with only
// the methods of its powers. They are structs that hide their state and differ
// in shape, so that none can be forged, asserted or converted into another.
type Sink interface {
	BuiltinSink | TrustedSink | InstalledSink | SelfSink
}

type (
	// BuiltinSink is for the hooks that ship with Halter.
	BuiltinSink struct {
		denier
		restrictor
		adviser
	}
	// TrustedSink is for the user's own hooks.
	TrustedSink struct {
		denier
		restrictor
		adviser
		Trail
		Jail
	}
	// InstalledSink is for third parties' hooks. The model reads their words fenced as untrusted.
	InstalledSink struct {
		denier
		restrictor
		annotator
		Trail
	}
	// SelfSink is for the rules that an agent puts on itself.
	SelfSink struct{ denier }
)

type denier struct{ draft *draft }

// Deny refuses the subject.
func (s denier) Deny(reason string) { s.draft.decide(contracts.Deny, reason) }

type restrictor struct{ draft *draft }

// Ask has a person decide the call. Anywhere but before a tool, it denies.
func (s restrictor) Ask(reason string) { s.draft.decide(contracts.Ask, reason) }

// Redact takes every occurrence of text out of a tool's result.
func (s restrictor) Redact(text string) { s.draft.redact(occurrences(s.draft.text, text)) }

// RedactMatches takes every match of a pattern out of a tool's result.
func (s restrictor) RedactMatches(pattern *regexp.Regexp) {
	s.draft.redact(pattern.FindAllStringIndex(s.draft.text, -1))
}

// Trail is the power to write in the audit trail, and all that a third party's observer has.
type Trail struct{ draft *draft }

// Note leaves a line that the model does not see, unless the hook denies or asks.
func (s Trail) Note(text string) { s.draft.note(text) }

type adviser struct{ draft *draft }

// AddContext tells the model something, before a prompt or after a tool.
func (s adviser) AddContext(text string) { s.draft.addContext(text) }

type annotator struct{ draft *draft }

// AddUntrustedContext shows the model some fenced text, before a prompt or after a tool.
func (s annotator) AddUntrustedContext(text string) { s.draft.addContext(text) }

// Jail is the power to run programs, which only the user's own hooks have.
type Jail struct{ ledger contracts.Ledger }

// RunJailed runs a shell command in the run's jail, on its stage.
func (s Jail) RunJailed(ctx context.Context, command contracts.HookCommand) (contracts.HookOutput, error) {
	return s.ledger.RunJailed(ctx, command)
}
