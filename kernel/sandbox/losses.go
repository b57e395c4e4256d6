package sandbox

import (
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// losses remembers which work that no apply will carry over has been pointed out.
type losses struct {
	sync.Mutex
	files map[string]int64
	// size is how many paths the last search looked at.
	size int
}

// Losses tells, once each, of the things that commands have done and that will
// not reach the user. Call it after a script that ran for so long.
func (s *Sandbox) Losses(script string, took time.Duration) (notes []string) {
	s.losses.Lock()
	defer s.losses.Unlock()
	if r := s.latest(); r != nil && r.repository != nil && r.repository.moved() {
		notes = append(notes, "this workspace's git folder lies outside it, so commits, branches, tags and git settings stay in the sandbox. "+
			"Only changes to files reach the user, uncommitted: say so in your answer.")
	}

	// A large stage is searched only where that adds little to the command's time, or is likely to find something.
	const free, perPath = 200, 50 * time.Microsecond
	likely := slices.ContainsFunc([]string{".env", ".git/", "git config", "git remote"}, func(word string) bool { return strings.Contains(script, word) })
	st, err := s.stage()
	if err != nil || !likely && s.losses.size > free+int(took/perPath) {
		return notes
	}
	told := s.losses.files
	s.losses.files, s.losses.size = st.LeftOut()
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(s.losses.files)), func(name string) bool { return told[name] == s.losses.files[name] })
	if len(names) > 0 {
		notes = append(notes, fmt.Sprintf("what was written to %.300s stays in the sandbox, since hidden files and git's settings and hooks "+
			"never reach the user. If the user needs it, say so in your answer.", strings.Join(names, ", ")))
	}
	return notes
}

// repositoryWatch notices work in the copy of a git folder.
type repositoryWatch struct {
	paths []string
	seen  map[string]int64
}

func watchRepository(dir, own string) *repositoryWatch {
	w := &repositoryWatch{}
	for _, name := range []string{filepath.Join(own, "HEAD"), "refs/heads", "refs/tags", "reftable", "config", "hooks"} {
		w.paths = append(w.paths, filepath.Join(dir, name))
	}
	w.moved()
	return w
}

// moved reports whether a ref or a setting has changed since the last call.
func (w *repositoryWatch) moved() bool {
	before := w.seen
	w.seen = map[string]int64{}
	for _, top := range w.paths {
		_ = filepath.Walk(top, func(path string, info fs.FileInfo, err error) error {
			if err == nil && !info.IsDir() {
				w.seen[path] = info.ModTime().UnixNano()
			}
			return nil
		})
	}
	return !maps.Equal(before, w.seen)
}
