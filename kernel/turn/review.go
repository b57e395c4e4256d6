package turn

import (
	"errors"
	"io"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/journal"
	"github.com/halter-run/halter/kernel/sandbox"
	"github.com/halter-run/halter/kernel/stage"
)

// Diff writes a run's changes, staged or applied, as a unified diff.
func (k *Kernel) Diff(id contracts.RunID, w io.Writer) error {
	run, err := k.store.Run(id)
	if err == nil {
		err = k.store.CheckHere(run)
	}
	switch fate := run.Outcome.Fate; {
	case err != nil:
		return err
	case run.Status.Final() && len(run.Outcome.Changes) == 0 && run.Parent == "":
		return nil
	case fate == event.Applied || fate == event.Undone:
		return stage.DiffApplied(k.undoDir(id), w)
	}
	st, err := k.stageOf(run)
	if err != nil {
		return err
	}
	return st.Diff(w)
}

// Apply carries a finished run's staged changes over to the user's files.
func (k *Kernel) Apply(lease *journal.Lease) error {
	if run, err := k.store.Run(lease.Run); err == nil && k.HalfUndone(run) {
		return halfUndone(run.ID)
	}
	return k.review(lease, event.Applied, func(run journal.Run) ([]contracts.Change, error) {
		st, err := k.leftStage(run)
		if err != nil {
			return nil, err
		}
		changes, err := st.Apply(k.undoDir(run.ID))
		if err != nil {
			return nil, err
		}
		return changes, k.removeStage(run.Thread, st)
	})
}

// Discard throws a finished run's staged changes away.
func (k *Kernel) Discard(lease *journal.Lease) error {
	return k.review(lease, event.Discarded, func(run journal.Run) ([]contracts.Change, error) {
		st, err := k.leftStage(run)
		if err != nil {
			return nil, err
		}
		if k.HalfApplied(run.ID) {
			return nil, halfApplied(run.ID)
		}
		return run.Outcome.Changes, k.removeStage(run.Thread, st)
	})
}

// Undo puts back what a run's apply changed. If that apply was cut off, the changes are staged again.
func (k *Kernel) Undo(lease *journal.Lease) error {
	if k.HalfApplied(lease.Run) {
		return asConflict(k.takeBack(lease.Run))
	}
	return k.review(lease, event.Undone, func(run journal.Run) ([]contracts.Change, error) {
		if run.Outcome.Fate != event.Applied || len(run.Outcome.Changes) == 0 {
			return nil, journal.Conflictf("run %s has applied no changes, so there is nothing to undo", run.ID)
		}
		_, err := stage.Undo(k.undoDir(run.ID))
		if errors.Is(err, stage.ErrNothingToUndo) && k.HalfUndone(run) {
			err = nil // only the record of it was missing
		}
		return run.Outcome.Changes, err
	})
}

// HalfApplied reports whether a run's apply began and has not finished.
func (k *Kernel) HalfApplied(id contracts.RunID) bool { return stage.Applying(k.undoDir(id)) }

// HalfUndone reports whether a run's undo began and has not been recorded.
func (k *Kernel) HalfUndone(run journal.Run) bool {
	return run.Outcome.Fate == event.Applied && stage.UndoBegan(k.undoDir(run.ID))
}

// takeBack undoes an apply that was cut off, which leaves the changes staged.
func (k *Kernel) takeBack(id contracts.RunID) error {
	if _, err := stage.Undo(k.undoDir(id)); err != nil {
		return err
	}
	return stage.RemoveAll(k.undoDir(id))
}

func asConflict(err error) error {
	if isConflict(err) {
		return journal.Conflictf("%v", err)
	}
	return err
}

// review needs a finished run. It does nothing if the changes have met this fate already.
func (k *Kernel) review(lease *journal.Lease, fate event.Fate, act func(journal.Run) ([]contracts.Change, error)) error {
	run, err := k.store.Run(lease.Run)
	if err != nil || run.Outcome.Fate == fate {
		return err
	}
	changes, err := act(run)
	if err != nil {
		return asConflict(err)
	}
	log := k.store.Log(lease)
	log.Append(event.Event{Reviewed: &event.Reviewed{Fate: fate, Changes: changes}})
	return log.Sync()
}

func (k *Kernel) leftStage(run journal.Run) (*stage.Stage, error) {
	if run.Outcome.Fate == "" && run.Parent == "" {
		return nil, journal.Conflictf("run %s left no changes", run.ID)
	}
	return k.stageOf(run)
}

func (k *Kernel) stageOf(run journal.Run) (*stage.Stage, error) {
	runs, err := k.store.Thread(run.Thread)
	switch holder := stageHolder(runs); {
	case err != nil:
		return nil, err
	case run.Dir == "":
		return nil, journal.Conflictf("run %s has no workspace", run.ID)
	case run.Parent != "":
		return nil, journal.Conflictf("run %s is a subagent: its changes are those of run %s", run.ID, run.Root)
	case run.Outcome.Fate != "" && run.Outcome.Fate != event.Staged:
		return nil, journal.Conflictf("the changes of run %s have been %s", run.ID, run.Outcome.Fate)
	case holder.ID != run.ID:
		return nil, journal.Conflictf("run %s has taken over the changes of run %s: name that run instead", holder.ID, run.ID)
	}
	spec, err := k.store.Spec(run.ID)
	if err != nil {
		return nil, err
	}
	return sandbox.New(k.sandboxConfig(spec)).Stage()
}

func halfApplied(id contracts.RunID) error {
	return journal.Conflictf("the changes of run %s are half applied: finish with `halter apply %[1]s`, or go back with `halter undo %[1]s`", id)
}

func halfUndone(id contracts.RunID) error {
	return journal.Conflictf("the changes of run %s are half undone: finish with `halter undo %[1]s`", id)
}
