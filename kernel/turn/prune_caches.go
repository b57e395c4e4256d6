package turn

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/journal"
	"github.com/halter-run/halter/kernel/stage"
)

// pruneCaches moves the idle caches aside while no run can start, so that none
// is taken from under a command, and only then spends the time to remove them.
func (k *Kernel) pruneCaches(since time.Time, idle []contracts.ThreadID) (removed int, err error) {
	caches, aside := filepath.Join(k.config.CacheDir, "workspaces"), filepath.Join(k.config.CacheDir, "pruned")
	entries, err := os.ReadDir(caches)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	if err = errors.Join(err, os.MkdirAll(aside, 0o700)); err != nil {
		return 0, err
	}
	err = k.store.WithWorkspaces(idle, func(used []journal.Workspace) error {
		keep := map[string]bool{}
		for _, w := range used {
			keep[k.sandboxConfig(event.Spec{Scope: w.Scope, Workspace: &event.Workspace{Dir: w.Dir}}).CacheDir] = true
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
