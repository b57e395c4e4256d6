package stage

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"runtime"
	"slices"
	"sync"
	"time"
)

// Copy returns the folder of a copied stage, making it first if need be. It may
// follow Overlay as long as nothing was written there.
func (s *Stage) Copy() (dir string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.reload(); err != nil {
		return "", err
	}
	if s.copied && s.state.Kind == Copy && s.state.Boot != "" {
		return s.filesDir(Copy), nil
	}
	keep, err := s.keepsCopy()
	if err == nil && !keep {
		err = s.makeCopy()
	}
	if err == nil {
		err = s.markInUse(Copy)
	}
	if err != nil {
		return "", fmt.Errorf("copying %s to its stage: %w", s.workspace, err)
	}
	s.copied = true
	return s.filesDir(Copy), nil
}

// keepsCopy reports whether there is a copy to go on with.
func (s *Stage) keepsCopy() (bool, error) {
	if s.state.Kind == Unused {
		return false, nil
	}
	staged, err := s.survey()
	if err != nil {
		return false, err
	}
	defer staged.close()
	if s.state.Kind == Overlay {
		if len(staged.touched) == 0 {
			return false, nil
		}
		return false, errors.New("it holds changes in an overlay that cannot be mounted here: apply or discard them first")
	}
	for name, e := range staged.base.Copy {
		if s.hider.hides(name, e.Type == folder) { // it was not when the copy was made
			if err := staged.root.RemoveAll(name); err != nil {
				return false, err
			}
		}
	}
	return true, nil
}

func (s *Stage) makeCopy() error {
	workspace, err := openTree(s.workspace)
	if err != nil {
		return err
	}
	defer workspace.close()
	top, err := workspace.stat(".")
	if err != nil {
		return err
	}
	if s.state.Kind == Unused {
		err = s.startAfresh()
	}
	if err := errors.Join(err, RemoveAll(s.path(copyDir)), os.MkdirAll(s.filesDir(Copy), 0o700)); err != nil {
		return err
	}
	files, err := openOwnTree(s.filesDir(Copy))
	if err != nil {
		return err
	}
	defer files.close()
	base, err := s.takeBaseline(workspace)
	if err != nil {
		return err
	}
	top.Mode |= 0o700
	skipped, err := copyListed(files, workspace, base.Workspace)
	if err := errors.Join(err, files.finishFolders(base.Workspace), files.finishFolder(".", top)); err != nil {
		return err
	}
	if base.Copy, err = files.scan(nil); err != nil {
		return err
	}
	// A file that a power cut left empty would pass for the run's work.
	if err := files.flush(slices.Collect(maps.Keys(base.Copy))); err != nil {
		return err
	}
	return s.saveBaseline(base, skipped)
}

// copyListed copies entries, keeping their times so that builds stay fresh. It
// skips the files that have vanished or may not be read, and leaves folders unfinished.
func copyListed(to, from *tree, entries listing) (skipped []string, err error) {
	var files []string
	for _, name := range entries.sorted() {
		if e := entries[name]; e.hasContent() {
			files = append(files, name)
		} else if e.Type == folder {
			if err := to.root.Mkdir(name, 0o700); err != nil {
				return nil, err
			}
		}
	}
	var mu sync.Mutex
	skipIfUnreadable := func(err error, names ...string) error {
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		skipped = append(skipped, names...)
		return nil
	}
	err = inBatches(files, 2*runtime.GOMAXPROCS(0), func(dir string, names []string) error {
		from, err := from.below(dir)
		if err != nil {
			return skipIfUnreadable(err, names...)
		}
		defer from.close()
		to, err := to.below(dir)
		if err != nil {
			return err
		}
		defer to.close()
		for _, name := range names {
			content, err := openForCommands(from, name, entries[name])
			if err != nil {
				err = skipIfUnreadable(err, name)
			} else {
				err = errors.Join(to.createCopy(path.Base(name), entries[name], content), content.Close())
			}
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
		return nil
	})
	return skipped, err
}

func (t *tree) createCopy(name string, e entry, content io.Reader) error {
	e.Mode = e.Mode.Perm()
	if err := t.create(name, e, content); err != nil || e.Type == symlink {
		return err
	}
	return t.root.Chtimes(name, time.Time{}, time.Unix(0, e.Mtime))
}

func touchedInCopy(files *tree, base baseline) (listing, error) {
	now, err := files.scan(nil)
	touched := listing{}
	for name, e := range now {
		if e != base.Copy[name] {
			touched[name] = e
		}
	}
	for name := range base.Copy {
		if now[name].Type == absent {
			touched[name] = entry{}
		}
	}
	return touched, err
}
