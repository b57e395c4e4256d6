package halter

import (
	"context"
	"errors"
	"fmt"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/journal"
	"github.com/halter-run/halter/kernel/process"
	"github.com/halter-run/halter/kernel/turn"
)

// Start admits a run and drives it in the background, until it ends, waits or
// the runtime closes. Whatever it needs is checked first, short of the network.
func (rt *Runtime) Start(request Request) (Run, error) {
	if request.Scope == journal.TrialScope {
		return Run{}, turn.Invalid(errors.New("the scope " + journal.TrialScope + " is kept for evaluations: choose another"))
	}
	spec, err := rt.spec(request)
	if err != nil {
		return Run{}, turn.Invalid(err)
	}
	task, err := request.message()
	if err != nil {
		return Run{}, turn.Invalid(err)
	}
	return rt.admit(spec, task, request.IdempotencyKey)
}

func (rt *Runtime) admit(spec event.Spec, task *contracts.Message, key string) (Run, error) {
	if err := rt.runner.Ready(spec); err != nil {
		return Run{}, err
	}
	id, err := rt.kernel.Admit(spec, task, key)
	if err != nil {
		return Run{}, err
	}
	// A repeated request may find its run waiting, over, or in another worker's hands.
	if run, err := rt.Get(string(id)); err != nil || rt.options.Enqueue || run.Status == Waiting || run.Status.Final() {
		return run, err
	}
	if err := rt.supervisor.Start(id); err != nil && !errors.Is(err, journal.ErrHeld) {
		return Run{}, err
	}
	return rt.Get(string(id))
}

// Run is Start, then Wait. A run that failed is a result, not an error.
func (rt *Runtime) Run(ctx context.Context, request Request) (Run, error) {
	run, err := rt.Start(request)
	if err != nil {
		return run, err
	}
	if waited, err := rt.Wait(ctx, run.ID); err == nil || ctx.Err() == nil {
		return waited, err
	}
	return run, context.Cause(ctx)
}

// Wait returns when a run has ended or waits at a gate. If no live process is
// driving it, this one does. The end of ctx ends the wait, not the run.
func (rt *Runtime) Wait(ctx context.Context, id string) (Run, error) {
	if rt.options.Enqueue {
		return rt.view(rt.supervisor.Watch(ctx, contracts.RunID(id)))
	}
	return rt.view(rt.supervisor.Wait(ctx, contracts.RunID(id)))
}

// Resume drives a run that waits or was interrupted, in the background. The
// fields of limits that are not zero replace the run's own. It does nothing to
// a finished run, and returns ErrConflict if a live process is driving it.
func (rt *Runtime) Resume(id string, limits Limits) error {
	run, err := rt.root(id)
	if err == nil && run.Status.Final() && limits != (Limits{}) {
		err = turn.Invalid(fmt.Errorf("run %s has ended, so its limits cannot be raised: go on with another run in its thread, %s", id, run.Thread))
	}
	if err != nil || run.Status.Final() {
		return err
	}
	if limits != (Limits{}) {
		if err := rt.amend(run.ID, limits); err != nil {
			return err
		}
	}
	if rt.options.Enqueue {
		return rt.supervisor.Enqueue(run)
	}
	return rt.supervisor.Start(run.ID)
}

func (rt *Runtime) amend(id contracts.RunID, limits Limits) error {
	spec, err := rt.store.Spec(id)
	if err != nil {
		return err
	}
	if spec.Limits, err = limits.stored(); err != nil {
		return turn.Invalid(err)
	}
	if err := rt.runner.Ready(spec); err != nil {
		return err
	}
	return rt.hold(id, func(lease *process.Lease) error { return rt.kernel.Amend(lease, spec.Limits) })
}

// Recover resumes every run that is queued or whose process died, and returns
// their ids. A service calls it once at start.
func (rt *Runtime) Recover() ([]string, error) {
	started, err := rt.supervisor.Recover()
	ids := make([]string, len(started))
	for i, id := range started {
		ids[i] = string(id)
	}
	return ids, err
}

// Cancel stops a run with its processes and children, whichever process drives
// it, and returns once they have stopped. A finished run is returned as it is.
func (rt *Runtime) Cancel(ctx context.Context, id string) (Run, error) {
	run, err := rt.root(id)
	if err != nil {
		return Run{}, err
	}
	return rt.view(rt.supervisor.Cancel(ctx, run.ID))
}

// Steer sends a message that the model reads before its next call. If the run
// ends without another call, the thread's next run reads it.
func (rt *Runtime) Steer(id, text string) error { return rt.kernel.Steer(contracts.RunID(id), text) }

// Approve lets the call at a gate run, once, and returns the root run. When
// that has no other gate pending it is queued, for Wait, Resume or Recover.
func (rt *Runtime) Approve(gate string) (Run, error) { return rt.answer(gate, journal.Approved, "") }

// Deny refuses the call at a gate, for the rest of its run, with a reason that the model reads.
func (rt *Runtime) Deny(gate, reason string) (Run, error) {
	return rt.answer(gate, journal.Denied, reason)
}

func (rt *Runtime) answer(gate string, answer journal.Answer, note string) (Run, error) {
	root, err := rt.kernel.Answer(gate, answer, note)
	if err != nil {
		return Run{}, err
	}
	return rt.Get(string(root))
}

func (rt *Runtime) root(id string) (journal.Run, error) {
	run, err := rt.store.Run(contracts.RunID(id))
	if err == nil && run.Parent != "" {
		err = journal.Conflictf("run %s is a subagent, and goes with its root: name run %s", id, run.Root)
	}
	return run, err
}

func (rt *Runtime) hold(id contracts.RunID, work func(*process.Lease) error) error {
	return rt.supervisor.Hold(context.Background(), id, func(_ context.Context, lease *process.Lease) error { return work(lease) })
}
