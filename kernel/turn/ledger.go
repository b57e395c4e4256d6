package turn

import (
	"context"
	"fmt"
	"slices"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/sandbox"
)

// Ledger returns the run as hooks may see it.
func (r *Run) Ledger() contracts.Ledger { return ledger{r} }

type ledger struct{ run *Run }

func (l ledger) Facts() contracts.RunFacts {
	spec := &l.run.Spec
	facts := contracts.RunFacts{
		ID: l.run.ID, Parent: spec.Parent, Thread: spec.Thread, Scope: spec.Scope,
		Model: spec.Models.Main, Loop: spec.Loop, Agent: spec.Agent, Depth: spec.Depth, Unattended: spec.Unattended,
	}
	if spec.Workspace != nil {
		facts.Dir = spec.Workspace.Dir
	}
	return facts
}

func (l ledger) Replaying() bool { return l.run.Replaying() }

func (l ledger) BrokenHooks() []contracts.Finding {
	return inherited(l.run, func(r *Run) []contracts.Finding { return r.broken })
}

func (l ledger) Audit(finding contracts.Finding) { l.run.recordFindings("", nil, finding) }

func (l ledger) OwnRules() []contracts.OwnRule {
	return inherited(l.run, func(r *Run) []contracts.OwnRule { return r.ownRules })
}

// inherited joins a list of each of a run's ancestors, and then its own, so that spawning escapes nothing.
func inherited[T any](r *Run, list func(*Run) []T) (all []T) {
	for ; r != nil; r = r.parent {
		r.mu.Lock()
		all = slices.Concat(list(r), all)
		r.mu.Unlock()
	}
	return all
}

// KeepOwnRule rides with the result of the call that asked for it.
func (l ledger) KeepOwnRule(rule contracts.OwnRule) { l.run.record(event.Event{Restricted: &rule}) }

func (l ledger) RunJailed(ctx context.Context, c contracts.HookCommand) (contracts.HookOutput, error) {
	command := sandbox.Command{Script: c.Script, Stdin: c.Stdin, Env: c.Env, Timeout: c.Timeout, SplitStderr: true}
	var result sandbox.Result
	var err error
	if box := l.run.tree.Sandbox; box != nil {
		result, err = box.Exec(ctx, command)
	} else {
		result, err = l.run.RunScratch(ctx, command)
	}
	if err == nil && result.TimedOut {
		err = fmt.Errorf("it timed out after %v", c.Timeout)
	}
	return contracts.HookOutput{Stdout: result.Output, Stderr: result.Stderr, ExitCode: result.ExitCode}, err
}
