package turn

import (
	"errors"
	"os"
	"time"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/journal"
	"github.com/halter-run/halter/kernel/stage"
)

// DeleteThread removes all that is kept of a thread, with its stage and undo data.
func (k *Kernel) DeleteThread(thread contracts.ThreadID) error {
	runs, err := k.store.Thread(thread)
	if err == nil {
		err = k.checkUnneeded(thread, runs)
	}
	if err != nil {
		return err
	}
	roots, err := k.store.DeleteThread(thread)
	if err != nil {
		return err
	}
	for _, run := range roots {
		err = errors.Join(err, os.RemoveAll(k.undoDir(run.ID)))
	}
	if holder := stageHolder(roots); holder.Dir != "" {
		st, opened := stage.Open(k.stageDir(thread), holder.Dir, stage.Options{})
		if opened == nil {
			opened = k.removeStage(thread, st)
		}
		err = errors.Join(err, opened)
	}
	return errors.Join(err, k.store.Uncite(forkCiter(thread)))
}

func (k *Kernel) checkUnneeded(thread contracts.ThreadID, runs []journal.Run) error {
	if holder := stageHolder(runs); holder.ID != "" && stage.Applying(k.undoDir(holder.ID)) {
		return halfApplied(holder.ID)
	}
	citers, err := k.store.Citers(thread)
	if err == nil && len(citers) > 0 {
		return journal.Conflictf("thread %q is needed by %s", thread, citers[0])
	}
	return err
}

// Pruned is what became of one old thread.
type Pruned struct {
	Thread contracts.ThreadID `json:"thread"`
	Runs   int                `json:"runs"`
	// Kept says why the thread was not deleted.
	Kept string `json:"kept,omitempty"`
}

// Prune deletes the threads in which no run has begun since a time, except those
// that are unfinished, have changes staged, or are cited. Newer ones go first,
// so that a fork lets go of its source in the same pass.
func (k *Kernel) Prune(since time.Time) (report []Pruned, err error) {
	threads, err := k.store.QuietThreads(since)
	if err != nil {
		return nil, err
	}
	freed := false
	for _, thread := range threads {
		runs, err := k.store.Thread(thread)
		if err != nil {
			return report, err
		}
		pruned := Pruned{Thread: thread, Runs: len(runs)}
		if holder := stageHolder(runs); holder.Outcome.Fate == event.Staged {
			pruned.Kept = "run " + string(holder.ID) + " has changes staged"
		} else if err := k.DeleteThread(thread); errors.Is(err, journal.ErrConflict) {
			pruned.Kept = err.Error()
		} else if err != nil {
			return report, err
		}
		report, freed = append(report, pruned), freed || pruned.Kept == ""
	}
	if freed {
		err = k.store.Shrink()
	}
	return report, err
}
