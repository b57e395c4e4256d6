package turn

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/stage"
)

// Ending returns how a run ends or pauses, given the exit that its loop
// returned: its status, and the failure if it failed. The kernel's own records
// outrank the loop's word. A suspended run is queued.
func (r *Run) Ending(exit contracts.Exit) (event.Status, *contracts.Failure) {
	if r.Accepted() {
		return event.Completed, nil
	}
	switch r.Signal() {
	case contracts.Halted:
		failure, _ := errors.AsType[*contracts.Failure](context.Cause(r.ctx))
		return event.Failed, failure
	case contracts.Cancelled:
		return event.Cancelled, nil
	case contracts.Parked:
		return event.Waiting, nil
	case contracts.Suspended:
		return event.Queued, nil
	}
	// No claim was accepted and no signal given, so the one honest exit is a failure.
	return event.Failed, cmp.Or(Judge(exit, Evidence{}), exit.Failure, contracts.Failf(contracts.LoopError, "the loop failed and gave no reason"))
}

// Finish ends or pauses the run, and returns when that is synced. It returns
// contracts.Parked for a run that waits. After any other error the run can be resumed.
func (r *Run) Finish(exit contracts.Exit) error {
	status, failure := r.Ending(exit)
	fault := r.fault()
	defer r.Abandon()
	r.interrupt(contracts.Suspended)
	if fault != nil {
		return fault
	}
	r.settleLost()

	ended := &event.Ended{Status: status, Halted: r.Signal() == contracts.Halted}
	switch {
	case status == event.Completed:
		ended.Answer, ended.Result = r.accepted.Answer, r.accepted.Exit.Result
	case failure != nil:
		ended.Failure, ended.Result = r.cleanFailure(failure), cleanJSON(r.tree.redactor, exit.Result)
	}
	if r.ownsStage() {
		// A run must be able to end, even if its workspace is gone and so its changes cannot be listed.
		if err := r.settleStage(ended); errors.Is(err, fs.ErrNotExist) && status.Final() && !r.kernel.HalfApplied(r.ID) {
			if ended.Fate = event.Staged; ended.Status == event.Completed {
				ended.Status, ended.Failure = event.Failed, contracts.Failf(contracts.HostError, "%v", err)
			}
		} else if err != nil {
			return err
		}
	}
	if !status.Final() {
		r.record(event.Event{Paused: &ended.Outcome})
		if err := r.close(); err != nil || status == event.Queued {
			return err
		}
		return contracts.Parked
	}

	// A call without a result would make every later request in the thread invalid.
	for _, call := range r.OpenCalls() {
		if call.Began {
			r.EndUnknown(call)
		} else {
			r.EndCall(call, event.CallEnded{Status: contracts.CallRefused}, "This call never ran: the run ended first.")
		}
	}
	r.record(event.Event{Ended: ended})
	return r.close()
}

// fault returns the error that suspended the run, if one did.
func (r *Run) fault() error {
	if cause := context.Cause(r.ctx); r.Signal() == contracts.Suspended && !errors.Is(cause, contracts.Suspended) {
		return cause
	}
	return nil
}

func (r *Run) close() error {
	r.mu.Lock()
	r.closed = true
	r.mu.Unlock()
	return r.log.Sync()
}

// Abandon lets go of a run and records nothing more. Finish calls it.
func (r *Run) Abandon() {
	r.interrupt(contracts.Suspended)
	r.stopClock()
	r.mu.Lock()
	r.closed = true
	r.mu.Unlock()
	if r.ownsStage() {
		_ = r.tree.Sandbox.Close() // settleStage has reported any error that matters
	}
	r.board.Close()
}

// settleStage applies the stage of a verified completion, and otherwise leaves it durable.
func (r *Run) settleStage(ended *event.Ended) error {
	ended.Isolation = cmp.Or(string(r.tree.Sandbox.Tier()), r.isolation)
	if err := r.tree.Sandbox.Close(); err != nil {
		return err
	}
	// A worker that has lost its lease must leave the stage to its successor.
	if err := r.kernel.store.CheckLease(r.lease); err != nil {
		return err
	}
	if err := r.tree.Sandbox.Quiesce(); err != nil { // the jail of a worker that was killed
		return err
	}
	st, err := r.tree.Sandbox.Stage()
	if err != nil {
		return err
	}
	if ended.Status == event.Completed && !r.Spec.Workspace.Review {
		if ended.Reviewed, err = r.apply(st); err == nil {
			return r.kernel.removeStage(r.Spec.Thread, st)
		}
		if r.log.Commit() != nil {
			return err // it was the journal that failed
		}
		ended.Status, ended.Failure = event.Failed, r.unapplied(err)
	}
	if ended.Changes, err = st.Changes(); err != nil {
		return err
	}
	if len(ended.Changes) == 0 && ended.Status.Final() {
		return r.kernel.removeStage(r.Spec.Thread, st)
	}
	if len(ended.Changes) > 0 {
		ended.Fate = event.Staged
	}
	return st.Sync()
}

// apply is safe to repeat: a run that dies in it is resumed with its verdict, and comes here again.
func (r *Run) apply(st *stage.Stage) (event.Reviewed, error) {
	undoDir := r.kernel.undoDir(r.ID)
	if _, err := os.Stat(undoDir); err != nil && st.Kind() == stage.Unused {
		return event.Reviewed{Fate: event.Applied}, nil
	}
	if err := r.log.Sync(); err != nil {
		return event.Reviewed{}, err
	}
	changes, err := st.Apply(undoDir)
	if err != nil {
		return event.Reviewed{}, err
	}
	if len(changes) == 0 {
		err = os.RemoveAll(undoDir)
	}
	return event.Reviewed{Fate: event.Applied, Changes: changes}, err
}

// unapplied takes back what a failed apply had written, if it can, and says why it failed.
func (r *Run) unapplied(err error) *contracts.Failure {
	failure := contracts.Failf(contracts.HostError, "the changes could not be applied: %v", err)
	if isConflict(err) {
		failure = contracts.Failf(contracts.ApplyConflict, "%v", err)
	}
	if r.kernel.HalfApplied(r.ID) && r.kernel.takeBack(r.ID) != nil {
		failure.Message += "; but from before, " + halfApplied(r.ID).Error()
	}
	return failure
}

func isConflict(err error) bool {
	_, is := errors.AsType[*stage.ConflictError](err)
	return is
}

// StageMayLackWrites reports whether the machine went down while the stage was in use.
func (r *Run) StageMayLackWrites() bool {
	if !r.ownsStage() {
		return false
	}
	st, err := r.tree.Sandbox.Stage()
	return err == nil && st.Unsynced()
}
