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
)

// anywhere makes a glob without a slash match at any depth.
func anywhere(glob string) string {
	if strings.Contains(glob, "/") {
		return glob
	}
	return "**/" + glob
}

// tampered returns the paths that a glob covers. One that matches a folder covers all that is in it.
func tampered(globs []string, changes []contracts.Change) (paths []string) {
	for _, change := range changes {
		for _, glob := range globs {
			if glob = anywhere(glob); doublestar.MatchUnvalidated(glob, change.Path) || doublestar.MatchUnvalidated(glob+"/**", change.Path) {
				paths = append(paths, change.Path)
				break
			}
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
			if rel := relativeGlob(dir, target); rel != "" && target != filepath.Join(dir, literal) {
				globs = append(globs, path.Join(rel, rest))
			}
		}
	}
	return globs, nil
}

// relativeGlob returns "" for a glob outside dir.
func relativeGlob(dir, glob string) string {
	if filepath.IsAbs(glob) {
		glob, _ = filepath.Rel(dir, glob)
	}
	if !filepath.IsLocal(glob) {
		return ""
	}
	if glob = path.Clean(glob); glob == "." {
		return "**"
	}
	return glob
}

func matchesAFile(dir, glob string) (found bool) {
	_ = doublestar.GlobWalk(os.DirFS(dir), anywhere(glob), func(string, fs.DirEntry) error {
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
