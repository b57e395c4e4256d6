package stage

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"syscall"
)

// replay writes those edits that the workspace does not show yet, provided that
// every path is found on one side of its edit or the other.
func (a *archive) replay(edits []edit, during, after phase) error {
	remaining, err := a.remaining(edits)
	if err != nil {
		return err
	}
	return a.write(remaining, during, after)
}

// remaining returns the edits that are still to do, with Old as it is now.
func (a *archive) remaining(edits []edit) ([]edit, error) {
	workspace, err := openOwnTree(a.Workspace)
	if err != nil {
		return nil, err
	}
	defer workspace.close()
	var (
		interrupted = a.phase == applying || a.phase == undoing
		planned     = listing{}
		remaining   []edit
		conflicts   []string
	)
	for _, e := range edits {
		planned[e.Path] = e.New
		if interrupted {
			_ = workspace.root.Remove(temporaryName(e.Path)) // few of them exist
		}
	}
	for _, e := range edits {
		live, err := workspace.stat(e.Path)
		if err != nil {
			return nil, err
		}
		done, err := holds(workspace, e.Path, live, a, e.New)
		if err != nil {
			return nil, err
		}
		if done && live.Type != folder {
			continue
		}
		// An interruption can leave a path missing, a file empty or a folder
		// opened up, and none of those holds anything to lose.
		expected := done || interrupted && (live.Type == absent || live.Type == regular && live.Size == 0 ||
			live.Type == folder && (e.Old.Type == folder || e.New.Type == folder))
		if !expected {
			if expected, err = a.stillHolds(workspace, e, live); err != nil {
				return nil, err
			}
		}
		e.Old = live
		blocked, err := obstructed(workspace, e, planned)
		if err != nil {
			return nil, err
		}
		if !expected || blocked {
			conflicts = append(conflicts, e.Path)
		}
		remaining = append(remaining, e)
	}
	return remaining, conflictAt(conflicts)
}

// stillHolds reports whether a path is on the old side of its edit.
func (a *archive) stillHolds(workspace *tree, e edit, live entry) (bool, error) {
	same, err := holds(workspace, e.Path, live, a, e.Old)
	if same || err != nil || !isGitIndex(e.Path) || live.Type != regular {
		return same, err
	}
	saved, err := a.open(e.Path, e.Old)
	if err != nil {
		return false, err
	}
	defer saved.Close()
	return sameGitIndex(workspace, e.Path, saved), nil
}

// obstructed reports whether an edit has no folder to go into, or must remove
// one that has gained files. An ordinary folder that would merely be deleted
// can stay instead.
func obstructed(workspace *tree, e edit, planned listing) (bool, error) {
	if dir := path.Dir(e.Path); e.New.Type != absent && planned[dir].Type != folder {
		if found, err := workspace.isFolder(dir); !found {
			return true, err
		}
	}
	if gitDir, _ := splitGitPath(e.Path); !e.removesFolder() || e.New.Type == absent && gitDir == "" {
		return false, nil
	}
	children, err := workspace.list(e.Path)
	return slices.ContainsFunc(children, func(child fs.FileInfo) bool {
		_, goes := planned[path.Join(e.Path, child.Name())]
		return !goes
	}), err
}

// write carries out edits, durably. Each file appears whole or not at all.
func (a *archive) write(edits []edit, during, after phase) error {
	workspace, err := openTree(a.Workspace)
	if err != nil {
		return err
	}
	defer workspace.close()
	if err := a.enter(during); err != nil {
		return err
	}
	for _, step := range []func(*tree, []edit) error{clearWay, a.writeFiles, finishFolders, a.flush} {
		if err := step(workspace, edits); err != nil {
			return fmt.Errorf("%s is partly changed; cure this and try again: %w", a.Workspace, err)
		}
	}
	return a.enter(after)
}

// clearWay deletes what goes, and leaves every folder in place and writable.
func clearWay(workspace *tree, edits []edit) error {
	for _, e := range edits {
		if e.Old.Type == folder && e.Old.Mode&0o700 != 0o700 {
			if err := workspace.root.Chmod(e.Path, e.Old.Mode|0o700); err != nil {
				return err
			}
		}
	}
	for _, e := range slices.Backward(edits) {
		if e.Old.Type == absent || e.Old.Type == e.New.Type || e.Old.hasContent() && e.New.hasContent() {
			continue
		}
		if err := workspace.root.Remove(e.Path); err != nil && !errors.Is(err, syscall.ENOTEMPTY) {
			return err
		}
	}
	for _, e := range edits {
		if e.New.Type == folder && e.Old.Type != folder {
			if err := workspace.root.Mkdir(e.Path, 0o700); err != nil {
				return err
			}
		}
	}
	return nil
}

// writeFiles writes git's objects before the rest, so that no ref ever dangles.
func (a *archive) writeFiles(workspace *tree, edits []edit) error {
	for _, lasting := range []bool{true, false} {
		files := listing{}
		for _, e := range edits {
			if e.New.hasContent() && e.Lasting == lasting {
				files[e.Path] = e.New
			}
		}
		// Replacing a file can wait for the disk, so many are under way at once.
		err := inBatches(files.sorted(), 32, func(dir string, names []string) error {
			parent, err := workspace.below(dir)
			if err != nil {
				return err
			}
			defer parent.close()
			for _, name := range names {
				if err := a.writeFile(parent, name, files[name]); err != nil {
					return fmt.Errorf("writing %s: %w", name, err)
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// writeFile writes a path, given the folder that it is in.
func (a *archive) writeFile(parent *tree, name string, e entry) error {
	content, err := a.open(name, e)
	if err != nil {
		return err
	}
	defer content.Close()
	temporary := path.Base(temporaryName(name))
	if err = parent.create(temporary, e, content); err == nil {
		err = parent.root.Rename(temporary, path.Base(name))
	}
	if err != nil {
		_ = parent.root.Remove(temporary) // it may not have been made
	}
	return err
}

// temporaryName is the same in every attempt, so that the next can clean up.
// Git ignores it among refs because of its dot.
func temporaryName(name string) string {
	sum := sha256.Sum256([]byte(name))
	return path.Join(path.Dir(name), fmt.Sprintf(".halter-%x", sum[:10]))
}

func finishFolders(workspace *tree, edits []edit) error {
	for _, e := range slices.Backward(edits) {
		if e.New.Type == folder {
			if err := workspace.finishFolder(e.Path, e.New); err != nil {
				return err
			}
		}
	}
	return nil
}

// flush covers what an interrupted attempt wrote, too.
func (a *archive) flush(workspace *tree, _ []edit) error {
	var names []string
	for _, e := range a.Edits {
		names = append(names, e.Path)
	}
	return workspace.flush(names)
}
