package stage

import (
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// What may cross from a staged .git folder. Anything else could tell the host's
// git to run a program or to look elsewhere, or is of no lasting value.
const (
	gitRefs    = "{HEAD,packed-refs,refs/**,reftable/**}"
	gitObjects = "{objects,objects/??/**,objects/pack,objects/pack/pack-*,lfs,lfs/objects/**}"
	gitRecords = "{index,sharedindex.*,shallow,logs/**,*_HEAD,MERGE_MSG,MERGE_MODE,AUTO_MERGE}"
	// These list commands to run, so they may only be deleted.
	gitSequences = "{rebase-merge,rebase-apply,sequencer}/**"
)

// gitControls are the names beside a HEAD through which git can be made to run programs.
var gitControls = []string{"config", "config.worktree", "commondir", "hooks", "rebase-merge", "sequencer"}

// disarmRepositories drops the edits that would put a HEAD beside a control, or
// a control beside a HEAD. Git can take such a folder for a repository even
// though it is not named .git. HEADs go first, so that one which will never
// arrive costs the files beside it nothing.
func (c *comparison) disarmRepositories() error {
	for _, arms := range []func(edit) (bool, error){c.addsHeadToControl, c.addsControlToHead} {
		for name, e := range c.edits {
			if gitDir, _ := splitGitPath(name); gitDir != "" || e.New.Type == absent {
				continue
			}
			if armed, err := arms(e); err != nil {
				return err
			} else if armed {
				delete(c.edits, name)
				c.disarmed = append(c.disarmed, e)
			}
		}
	}
	return nil
}

func (c *comparison) addsHeadToControl(e edit) (bool, error) {
	if e.Old.hasContent() || !e.New.hasContent() || !strings.EqualFold(path.Base(e.Path), "HEAD") {
		return false, nil
	}
	for _, control := range gitControls {
		if found, err := c.workspace.stat(path.Join(path.Dir(e.Path), control)); err != nil || found.Type != absent {
			return true, err
		}
	}
	return false, nil
}

func (c *comparison) addsControlToHead(e edit) (bool, error) {
	for p := range lineage(e.Path) {
		if !slices.Contains(gitControls, strings.ToLower(path.Base(p))) {
			continue
		}
		name := path.Join(path.Dir(p), "HEAD")
		head, err := c.workspace.stat(name)
		if edited, changes := c.edits[name]; changes {
			head = edited.New
		}
		if err != nil || head.hasContent() {
			return true, err
		}
	}
	return false, nil
}

// filterGit keeps, of each .git folder, the history and the index, and those
// only if a ref has moved.
func (c *comparison) filterGit() error {
	repositories := map[string][]edit{}
	for name, e := range c.edits {
		if gitDir, _ := splitGitPath(name); gitDir != "" {
			repositories[gitDir] = append(repositories[gitDir], e)
		}
	}
	for gitDir, edits := range repositories {
		top, topEdited := c.edits[gitDir]
		if topEdited && top.New.Type == absent {
			continue // deleted as a whole
		}
		for _, e := range edits {
			delete(c.edits, e.Path)
		}
		if top.New.hasContent() || top.Old.hasContent() {
			continue // a pointer to a repository elsewhere
		}
		fresh, moved := topEdited && top.Old.Type == absent, false
		edits = slices.DeleteFunc(edits, func(e edit) bool {
			inner := c.inRepository(e.Path)
			crosses := crossesIntoGit(inner, e)
			moved = moved || crosses && doublestar.MatchUnvalidated(gitRefs, inner) && (e.Old.hasContent() || e.New.hasContent())
			return !crosses
		})
		if !moved {
			continue
		}
		for _, e := range edits {
			e.Lasting = !fresh && doublestar.MatchUnvalidated(gitObjects, c.inRepository(e.Path))
			c.edits[e.Path] = e
		}
		if fresh {
			c.edits[gitDir] = top
			c.generateConfig(gitDir + "/config")
		}
	}
	return nil
}

// inRepository returns a path relative to its git folder, which may be that of
// a submodule that the workspace already had.
func (c *comparison) inRepository(name string) string {
	gitDir, inner := splitGitPath(name)
	known := c.staged.base.Workspace
	for dir := range lineage(path.Dir(name)) {
		if strings.HasPrefix(dir, gitDir+"/modules/") && known[dir+"/HEAD"].Type == regular && known[dir+"/objects"].Type == folder {
			return name[len(dir)+1:]
		}
	}
	return inner
}

func crossesIntoGit(inner string, e edit) bool {
	matches := func(glob string) bool { return doublestar.MatchUnvalidated(glob, inner) }
	switch {
	case e.New.Type == symlink, e.New.Type == folder && e.Old.Type == folder, strings.HasSuffix(inner, ".lock"):
		return false
	case matches(gitObjects):
		return e.Old.Type == absent // a ref that the user made meanwhile may need any object
	case matches(gitSequences):
		return e.New.Type == absent
	case inner == "HEAD":
		return e.New.Type == regular
	case inner == "refs":
		return e.New.Type == folder
	}
	return matches(gitRefs) || matches(gitRecords)
}

// generateConfig stands in for a new repository's configuration, keeping only
// the formats without which git cannot read it.
func (c *comparison) generateConfig(name string) {
	var staged []byte
	if f, err := c.staged.openFile(name); err == nil {
		staged, _ = io.ReadAll(io.LimitReader(f, 1<<20))
		f.Close()
	}
	version, extensions := 0, ""
	for _, format := range regexp.MustCompile(`(?i)objectformat = sha256|refstorage = reftable`).FindAll(staged, -1) {
		version, extensions = 1, extensions+"[extensions]\n\t"+string(format)+"\n"
	}
	text := fmt.Sprintf("[core]\n\trepositoryformatversion = %d\n\tbare = false\n%s", version, extensions)
	c.staged.generated[name] = text
	c.edits[name] = edit{Path: name, New: entry{Type: regular, Mode: 0o644, Size: int64(len(text))}}
}
