package turn

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/journal"
	"github.com/halter-run/halter/kernel/stage"
)

func (k *Kernel) trashDir() string { return filepath.Join(k.config.StateDir, "trash") }

// moveToTrash takes a thread's files away while it is being deleted. So a new thread
// of the same name finds none of them, and a crash leaves them to the next emptyTrash.
func (k *Kernel) moveToTrash(d journal.Deletion) error {
	dirs := []string{k.stageDir(d.Thread)}
	for _, run := range d.Roots {
		dirs = append(dirs, k.undoDir(run.ID))
	}
	for _, dir := range dirs {
		if _, err := os.Lstat(dir); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := os.MkdirAll(k.trashDir(), 0o700); err != nil {
			return err
		}
		if err := os.Rename(dir, filepath.Join(k.trashDir(), event.NewID())); err != nil {
			return err
		}
	}
	return nil
}

// emptyTrash leaves the folder itself, which another process may be moving into.
func (k *Kernel) emptyTrash() error {
	entries, err := os.ReadDir(k.trashDir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		err = errors.Join(err, stage.RemoveAll(filepath.Join(k.trashDir(), entry.Name())))
	}
	return err
}
