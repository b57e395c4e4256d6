package stage

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/halter-run/halter/contracts"
)

// ErrNothingToUndo says that no changes were applied, or that they were undone already.
var ErrNothingToUndo = errors.New("there is nothing to undo: no changes were applied, or they were undone already")

// Apply carries the stage's changes over to the workspace and empties the
// stage, which must not be mounted. It keeps what Undo needs in undoDir, a
// folder for this apply alone.
//
// After a crash at any moment, and after success too, a second call finishes the
// job and returns the same list. After Undo it applies the same changes again. A
// *ConflictError means that the call has changed nothing.
func (s *Stage) Apply(undoDir string) ([]contracts.Change, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := os.MkdirAll(undoDir, 0o700); err != nil {
		return nil, err
	}
	lock, err := lockFolder(undoDir)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	a, err := openArchive(undoDir)
	switch {
	case err != nil:
	case a == nil:
		if a, err = s.archive(undoDir); err == nil && a == nil {
			return nil, s.reset()
		} else if err == nil {
			err = a.write(a.Edits, applying, applied)
		}
	case a.phase != applied:
		err = a.replay(a.Edits, applying, applied)
	}
	if err == nil {
		err = s.reload()
	}
	if err == nil && (s.state.ID == a.Stage || s.state.Kind == Unused) {
		err = s.reset()
	}
	if err != nil {
		return nil, err
	}
	return summarize(a.Edits), nil
}

// archive saves the stage's edits in dir. It returns nil if there are none.
func (s *Stage) archive(dir string) (a *archive, err error) {
	err = s.compare(func(c *comparison) error {
		if len(c.edits) == 0 || len(c.conflicts) > 0 {
			return conflictAt(slices.Collect(maps.Keys(c.conflicts)))
		}
		if err := c.checkPermissions(); err != nil {
			return err
		}
		a = &archive{Workspace: s.workspace, Stage: s.state.ID, StageDir: s.dir, Edits: c.sorted(), dir: dir}
		err := a.fill(c.workspace, c.staged)
		// Saving large files takes long enough for the user to change one.
		var changed []string
		for name, e := range c.edits {
			if live, err := c.workspace.stat(name); err == nil && live != e.Old {
				changed = append(changed, name)
			}
		}
		if err = errors.Join(conflictAt(changed), err); err != nil {
			_ = os.Remove(filepath.Join(dir, contentFile)) // a retry would overwrite it anyway
		}
		return err
	})
	return a, err
}

// checkPermissions finds folders of other users before they can stop an apply
// halfway. One's own can always be opened up.
func (c *comparison) checkPermissions() error {
	checked := map[string]bool{}
	for name := range c.edits {
		dir := path.Dir(name)
		if checked[dir] {
			continue
		}
		checked[dir] = true
		parent, err := c.workspace.stat(dir)
		if err == nil && parent.Type == folder && parent.UID != os.Geteuid() {
			err = unix.Access(filepath.Join(c.workspace.root.Name(), dir), unix.W_OK)
		}
		if err != nil {
			return fmt.Errorf("nothing was written, because %q cannot be (%w): make its folder writable and apply again", name, err)
		}
	}
	return nil
}

// Applying reports whether an apply began in undoDir, and was neither finished
// nor wholly taken back. Apply finishes it and Undo takes it back.
func Applying(undoDir string) bool {
	if _, err := os.Stat(filepath.Join(undoDir, string(applying))); err == nil {
		return true
	}
	a, err := load[*archive](filepath.Join(undoDir, string(undoing)))
	return err == nil && a.Stage == ""
}

// UndoBegan reports whether an undo has begun, whether or not it has finished.
func UndoBegan(undoDir string) bool {
	_, going := os.Stat(filepath.Join(undoDir, string(undoing)))
	_, gone := os.Stat(filepath.Join(undoDir, string(undone)))
	return going == nil || gone == nil
}

// Undo restores every byte and mode that the apply in undoDir changed, and
// returns what it did to the workspace. If one of those paths has changed since,
// it does nothing and returns a *ConflictError. After a crash, a second call
// finishes the job.
func Undo(undoDir string) ([]contracts.Change, error) {
	lock, err := lockFolder(undoDir)
	if errors.Is(err, os.ErrNotExist) {
		return nil, ErrNothingToUndo
	} else if err != nil {
		return nil, err
	}
	defer lock.Close()
	a, err := openArchive(undoDir)
	if err != nil {
		return nil, err
	}
	if a == nil || a.phase == undone {
		return nil, ErrNothingToUndo
	}
	if a.phase == applying {
		if err := a.returnOriginals(); err != nil {
			return nil, err
		}
		// The stage was never emptied and may be worked in again, so it is no
		// longer this archive's to empty.
		a.Stage = ""
		if err := save(filepath.Join(undoDir, string(applying)), a); err != nil {
			return nil, err
		}
	}
	var reversed []edit
	for _, e := range a.Edits {
		if !e.Lasting {
			reversed = append(reversed, edit{Path: e.Path, Old: e.New, New: e.Old})
		}
	}
	if err := a.replay(reversed, undoing, undone); err != nil {
		return nil, err
	}
	return summarize(reversed), nil
}

// lockFolder waits for other processes that work on an archive. Closing the
// result, or dying, lets the next one in.
func lockFolder(dir string) (*os.File, error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(f.Fd()), unix.LOCK_EX); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}
