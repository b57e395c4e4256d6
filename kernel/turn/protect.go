package turn

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/feed"
	"github.com/halter-run/halter/kernel/stage"
)

// tampered returns the paths that a glob covers.
func tampered(globs []string, changes []contracts.Change) (paths []string) {
	for _, change := range changes {
		if stage.Covers(globs, change.Path) {
			paths = append(paths, change.Path)
		}
	}
	return paths
}

// protectedGlobs spells globs as tampered expects them. One that leads through
// a symlink covers the link and the place that it leads to.
func protectedGlobs(dir string, given []string) (globs []string, err error) {
	for _, written := range given {
		glob := relativeGlob(dir, written)
		if glob == "" || !doublestar.ValidatePattern(glob) {
			return nil, fmt.Errorf("cannot protect %q: give a glob inside the workspace, such as 'tests/**'", written)
		}
		if strings.Contains(glob, ",") && !strings.Contains(glob, "{") && !matchesAFile(dir, glob) {
			return nil, fmt.Errorf("cannot protect %q, which matches nothing: give --protect once for each glob", written)
		}
		globs = append(globs, glob)
		literal, rest := glob, ""
		if strings.ContainsAny(glob, `*?[{\`) {
			literal, rest = doublestar.SplitPattern(glob)
		}
		if target, err := filepath.EvalSymlinks(filepath.Join(dir, literal)); err == nil {
			if rel, _ := filepath.Rel(dir, target); filepath.IsLocal(rel) && target != filepath.Join(dir, literal) {
				globs = append(globs, relativeGlob(dir, "./"+path.Join(rel, rest)))
			}
		}
	}
	return globs, nil
}

// relativeGlob returns "" for a glob outside dir. A leading slash stands for the
// top of the workspace, unless the glob is a path of the host: one inside dir,
// or one that starts at a folder of the host's and matches nothing in dir.
func relativeGlob(dir, glob string) string {
	if filepath.IsAbs(glob) {
		first, _, _ := strings.Cut(glob[1:], "/")
		if rel, _ := filepath.Rel(dir, glob); filepath.IsLocal(rel) {
			glob = "./" + rel
		} else if _, err := os.Lstat("/" + first); err == nil && !matchesAFile(dir, glob) {
			return ""
		}
	}
	switch pattern, anchored := stage.SplitGlob(glob); {
	case glob == "" || !filepath.IsLocal(pattern):
		return ""
	case pattern == ".":
		return "**"
	case anchored && !strings.Contains(pattern, "/"):
		return "./" + pattern
	default:
		return pattern
	}
}

func matchesAFile(dir, glob string) (found bool) {
	pattern, anchored := stage.SplitGlob(glob)
	if !anchored {
		pattern = "**/" + pattern
	}
	_ = doublestar.GlobWalk(os.DirFS(dir), pattern, func(string, fs.DirEntry) error {
		found = true
		return fs.SkipAll // any error ends the walk
	}, doublestar.WithNoFollow())
	return found
}

// noteIdleGlobs warns of what may be a typo. It is no error, since a glob also keeps files from being added.
func (r *Run) noteIdleGlobs() {
	for _, glob := range r.Spec.Workspace.Protect {
		if !matchesAFile(r.Spec.Workspace.Dir, glob) {
			r.Show(feed.Note, fmt.Sprintf("--protect %q matches no file that exists now", glob))
		}
	}
}
