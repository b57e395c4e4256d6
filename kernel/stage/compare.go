package stage

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"

	"github.com/halter-run/halter/contracts"
)

// Changes lists, by path, what applying the stage would do to the workspace.
// Nothing needs to be mounted.
func (s *Stage) Changes() (changes []contracts.Change, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	err = s.compare(func(c *comparison) error {
		changes = summarize(c.sorted())
		return nil
	})
	return changes, err
}

// Altered is Changes, together with those that an apply would leave out for fear of making a repository.
func (s *Stage) Altered() (changes []contracts.Change, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	err = s.compare(func(c *comparison) error {
		changes = summarize(append(c.sorted(), c.disarmed...))
		return nil
	})
	return changes, err
}

// comparison works out the edits that would make the workspace match the stage.
type comparison struct {
	staged    *staged
	workspace *tree
	hider     *hider
	originals map[string]original

	edits    map[string]edit
	disarmed []edit
	// conflicts are paths that the user changed, and the edits would destroy or depend on.
	conflicts map[string]bool
}

// compare calls use, unless the stage is unused.
func (s *Stage) compare(use func(*comparison) error) error {
	if err := s.reload(); err != nil || s.state.Kind == Unused {
		return err
	}
	staged, err := s.survey()
	if err != nil {
		return err
	}
	defer staged.close()
	workspace, err := openTree(s.workspace)
	if err != nil {
		return err
	}
	defer workspace.close()
	c := &comparison{
		staged: staged, workspace: workspace, hider: s.hider, originals: s.state.Originals,
		edits: map[string]edit{}, conflicts: map[string]bool{},
	}
	for _, step := range []func() error{c.findEdits, c.disarmRepositories, c.filterGit, c.findConflicts, c.spareFolders, c.fitIntoParents} {
		if err := step(); err != nil {
			return err
		}
	}
	return use(c)
}

func (c *comparison) sorted() []edit {
	edits := make([]edit, 0, len(c.edits))
	for _, name := range slices.Sorted(maps.Keys(c.edits)) {
		edits = append(edits, c.edits[name])
	}
	return edits
}

func (c *comparison) findEdits() error {
	for name, want := range c.staged.touched {
		if want.Type == special {
			want = entry{}
		}
		live, err := c.workspace.stat(name)
		if err != nil {
			return err
		}
		if c.leftAlone(name, live, want) || c.hides(name, want) || c.hides(name, live) || live.Type == special && want.Type == absent {
			continue
		}
		same, err := holds(c.workspace, name, live, c.staged, want)
		if err != nil {
			return err
		}
		if !same {
			c.edits[name] = edit{Path: name, Old: live, New: want}
		}
	}
	return nil
}

// leftAlone reports whether the run did not change a path, in the cases that
// comparing it with the workspace cannot settle. An overlay copies up folders on
// the way to a change, and files that are merely opened for writing.
func (c *comparison) leftAlone(name string, live, want entry) bool {
	was := c.staged.base.Workspace[name]
	if want.Type == absent || live == was || !want.resembles(was) {
		return false
	}
	if _, hashed := c.originals[name]; hashed {
		return c.isOriginal(c.staged, name, want)
	}
	return want.Mtime == was.Mtime
}

func (c *comparison) hides(name string, e entry) bool {
	return e.Type != absent && c.hider.hides(name, e.Type == folder)
}

func (c *comparison) findConflicts() error {
	for name, e := range c.edits {
		if e.New.Type == regular && isGitIndex(name) {
			c.guardHidden(e)
		}
		if e.Old == c.staged.base.Workspace[name] || c.isOriginal(c.workspace, name, e.Old) {
			continue
		}
		if index, ok := c.staged.base.Indexes[name]; !ok || !sameGitIndex(c.workspace, name, bytes.NewReader(index)) {
			c.conflicts[name] = true
		}
	}
	return nil
}

// spareFolders keeps the deleted folders that hold something which stays.
func (c *comparison) spareFolders() error {
	for _, e := range slices.Backward(c.sorted()) {
		if !e.removesFolder() {
			continue
		}
		children, err := c.workspace.list(e.Path)
		if err != nil {
			return err
		}
		for _, info := range children {
			name, child := path.Join(e.Path, info.Name()), entryOf(info)
			if _, goes := c.edits[name]; goes {
				continue
			}
			_, known := c.staged.base.Workspace[name]
			switch {
			case !known && child.Type != special && !c.hides(name, child):
				c.conflicts[name] = true
			case e.New.Type != absent:
				c.conflicts[e.Path] = true
			default:
				delete(c.edits, e.Path)
			}
		}
	}
	return nil
}

// fitIntoParents gives new entries the owners and modes that they would have
// got in place, and checks that each has a real folder to go into. A read-only
// folder gets an edit that changes nothing, so that it is opened and shut again.
func (c *comparison) fitIntoParents() error {
	for _, e := range c.sorted() {
		dir := path.Dir(e.Path)
		parent := c.edits[dir].New
		if _, edited := c.edits[dir]; !edited {
			var err error
			if parent, err = c.workspace.stat(dir); err != nil {
				return err
			}
			if parent.Type == folder && parent.Mode&0o700 != 0o700 {
				c.edits[dir] = edit{Path: dir, Old: parent, New: parent}
			}
		}
		if e.New.Type == absent {
			continue
		}
		if parent.Type != folder {
			c.conflicts[e.Path] = true
		}
		e.New.Mode, e.New.UID, e.New.GID = e.New.Mode.Perm(), -1, -1
		if e.Old.Type != absent {
			e.New.UID, e.New.GID = e.Old.UID, e.Old.GID
		} else if os.Geteuid() == 0 {
			e.New.UID, e.New.GID = parent.UID, parent.GID
		}
		if e.New.Type == folder && e.Old.Type == folder {
			e.New.Mode |= e.Old.Mode &^ fs.ModePerm
		} else if e.New.Type == folder {
			e.New.Mode |= parent.Mode & fs.ModeSetgid
		}
		c.edits[e.Path] = e
	}
	return nil
}
