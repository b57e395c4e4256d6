package turn

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/journal"
	"github.com/halter-run/halter/kernel/stage"
)

// DeleteThread removes all that is kept of a thread, with its stage and undo data.
func (k *Kernel) DeleteThread(thread contracts.ThreadID) error {
	runs, err := k.store.Thread(thread)
	if err != nil {
		return err
	}
	if holder := stageHolder(runs); holder.ID != "" && k.HalfApplied(holder.ID) {
		return halfApplied(holder.ID)
	}
	roots, err := k.store.DeleteThread(thread)
	if len(roots) == 0 {
		return err
	}
	err = errors.Join(err, k.store.Uncite(forkCiter(thread)), stage.RemoveAll(k.stageDir(thread)))
	for _, run := range roots {
		err = errors.Join(err, stage.RemoveAll(k.undoDir(run.ID)))
	}
	return err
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
func (k *Kernel) Prune(since time.Time) (Pruned, error) {
	report := Pruned{Deleted: []OldThread{}}
	quiet, err := k.store.QuietThreads(since)
	if err != nil {
		return report, err
	}
	// A fork that goes lets go of its source, which may have been passed over already.
	for left, before := quiet, -1; len(report.Deleted) > before; {
		before, report.Kept = len(report.Deleted), []OldThread{}
		var kept []contracts.ThreadID
		for _, thread := range left {
			switch old, err := k.pruneThread(thread); {
			case errors.Is(err, journal.ErrNotFound): // another process was quicker
			case err != nil:
				return report, err
			case old.Reason == "":
				report.Deleted = append(report.Deleted, old)
			default:
				report.Kept, kept = append(report.Kept, old), append(kept, thread)
			}
		}
		left = kept
	}
	report.Caches, err = k.pruneCaches(since, report.Kept)
	if len(report.Deleted) > 0 {
		err = errors.Join(err, k.store.Shrink())
	}
	return report, err
}

func (k *Kernel) pruneThread(thread contracts.ThreadID) (OldThread, error) {
	old := OldThread{ID: thread}
	runs, err := k.store.Thread(thread)
	if err != nil {
		return old, err
	}
	for _, run := range runs {
		if old.Runs = append(old.Runs, run.ID); !run.Status.Final() {
			old.Reason = "run " + string(run.ID) + " is " + string(run.Status) + ": resume or cancel it"
			return old, nil
		}
	}
	if holder := stageHolder(runs); holder.Outcome.Fate == event.Staged {
		old.Reason = "run " + string(holder.ID) + " has changes staged: apply or discard them"
	} else if err = k.DeleteThread(thread); errors.Is(err, journal.ErrConflict) {
		old.Reason, err = err.Error(), nil
	}
	return old, err
}

// pruneCaches moves the idle caches aside while no run can start, so that none
// is taken from under a command, and only then spends the time to remove them.
func (k *Kernel) pruneCaches(since time.Time, quiet []OldThread) (removed int, err error) {
	caches, aside := filepath.Join(k.config.CacheDir, "workspaces"), filepath.Join(k.config.CacheDir, "pruned")
	entries, err := os.ReadDir(caches)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	if err = errors.Join(err, os.MkdirAll(aside, 0o700)); err != nil {
		return 0, err
	}
	err = k.store.WithRoots(func(roots []journal.Run) error {
		keep := map[string]bool{}
		for _, run := range roots {
			idle := slices.ContainsFunc(quiet, func(t OldThread) bool { return slices.Contains(t.Runs, run.ID) })
			if !idle || !run.Status.Final() {
				keep[k.sandboxConfig(event.Spec{Scope: run.Scope, Workspace: &event.Workspace{Dir: run.Dir}}).CacheDir] = true
			}
		}
		for _, entry := range entries {
			cache := filepath.Join(caches, entry.Name())
			if info, err := os.Lstat(cache); err != nil || keep[cache] || info.ModTime().After(since) {
				continue
			}
			if err := os.Rename(cache, filepath.Join(aside, event.NewID())); err != nil {
				return err
			}
			removed++
		}
		return nil
	})
	return removed, errors.Join(err, stage.RemoveAll(aside))
}
