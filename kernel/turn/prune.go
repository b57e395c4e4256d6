package turn

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/journal"
)

// DeleteThread removes all that is kept of a thread, with its stage and undo data.
func (k *Kernel) DeleteThread(thread contracts.ThreadID) error {
	done, err := k.store.DeleteThreads([]contracts.ThreadID{thread}, time.Time{}, func(runs []journal.Run) error {
		if len(runs) == 0 {
			return fmt.Errorf("thread %q %w", thread, journal.ErrNotFound)
		}
		return k.checkWorkspaceWhole(runs)
	}, k.moveToTrash)
	if err != nil {
		return err
	}
	if done[0].Refusal != nil {
		return done[0].Refusal
	}
	return errors.Join(k.emptyTrash(), k.store.Scrub())
}

// Pruned says what became of all that was old enough to go.
type Pruned struct {
	Deleted []OldThread `json:"deleted"`
	Kept    []OldThread `json:"kept"`
	// Caches counts the workspaces whose build caches were removed.
	Caches int `json:"caches"`
}

// OldThread is a thread that has been quiet for long enough.
type OldThread struct {
	ID   contracts.ThreadID `json:"id"`
	Runs []contracts.RunID  `json:"runs"`
	// Reason says why it was kept.
	Reason string `json:"reason,omitempty"`
}

// Prune deletes the threads in which nothing has happened since a time, except
// those that are unfinished, have changes staged, or are cited. It then removes
// the build caches that no run has used since.
func (k *Kernel) Prune(since time.Time) (report Pruned, err error) {
	report = Pruned{Deleted: []OldThread{}, Kept: []OldThread{}}
	left, err := k.store.OldThreads(since)
	// A fork that goes lets go of its source, which may have been passed over already.
	for before := -1; err == nil && len(report.Deleted) > before; {
		before, report.Kept = len(report.Deleted), report.Kept[:0]
		err = k.pruneThreads(left, since, &report)
		left = left[:0]
		for _, kept := range report.Kept {
			left = append(left, kept.ID)
		}
	}
	if err == nil {
		report.Caches, err = k.pruneCaches(since, left)
	}
	if len(report.Deleted) > 0 {
		err = errors.Join(err, k.store.Shrink())
	}
	return report, errors.Join(err, k.emptyTrash())
}

func (k *Kernel) pruneThreads(threads []contracts.ThreadID, since time.Time, report *Pruned) error {
	for len(threads) > 0 {
		began := time.Now()
		done, err := k.store.DeleteThreads(threads, since, k.checkPrunable, k.moveToTrash)
		if err != nil {
			return err
		}
		took := time.Since(began)
		for _, d := range done {
			old := OldThread{ID: d.Thread}
			for _, run := range d.Roots {
				old.Runs = append(old.Runs, run.ID)
			}
			if d.Refusal != nil {
				old.Reason = d.Refusal.Error()
				report.Kept = append(report.Kept, old)
			} else if len(d.Roots) > 0 {
				report.Deleted = append(report.Deleted, old)
			}
		}
		if threads = threads[len(done):]; len(threads) > 0 {
			time.Sleep(took / 4) // SQLite keeps no queue of writers: without a gap, others would never get a turn
		}
	}
	return nil
}

func (k *Kernel) checkPrunable(runs []journal.Run) error {
	for _, run := range runs {
		if !run.Status.Final() {
			return fmt.Errorf("run %s is %s: resume or cancel it", run.ID, run.Status)
		}
	}
	if holder := stageHolder(runs); holder.Outcome.Fate == event.Staged {
		return fmt.Errorf("run %s has changes staged: apply or discard them", holder.ID)
	}
	return k.checkWorkspaceWhole(runs)
}

// checkWorkspaceWhole refuses runs whose undo data is all that can mend a half-written workspace.
func (k *Kernel) checkWorkspaceWhole(runs []journal.Run) error {
	if holder := stageHolder(runs); holder.ID != "" && k.HalfApplied(holder.ID) {
		return halfApplied(holder.ID)
	}
	if i := slices.IndexFunc(runs, k.HalfUndone); i >= 0 {
		return halfUndone(runs[i].ID)
	}
	return nil
}
