package stage

import (
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// SplitGlob returns a glob's pattern, and whether that starts at the top of the
// workspace. It does if the glob has a slash anywhere but at its end.
func SplitGlob(glob string) (pattern string, anchored bool) {
	return path.Clean(strings.TrimLeft(glob, "/")), strings.Contains(strings.TrimRight(glob, "/"), "/")
}

// Covers reports whether one of the globs matches a path of the workspace or a
// folder above it. A glob that is not anchored matches at any depth.
func Covers(globs []string, name string) bool {
	for _, glob := range globs {
		pattern, anchored := SplitGlob(glob)
		for p := range lineage(name) {
			if !anchored {
				p = path.Base(p)
			}
			if doublestar.MatchUnvalidated(pattern, p) {
				return true
			}
		}
	}
	return false
}
