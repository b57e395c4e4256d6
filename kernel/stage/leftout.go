package stage

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
)

// IsGitSetting reports whether a path is a repository's configuration, hook or local ignore list, which no apply carries over.
func IsGitSetting(rel string) bool {
	_, inner := splitGitPath(rel)
	return inner != "" && !strings.HasSuffix(inner, ".sample") && doublestar.MatchUnvalidated("{,modules/**/,worktrees/*/}{config,config.worktree,hooks/*,info/exclude}", inner)
}

// LeftOut returns the hidden files and git settings that have been written, and
// that an apply will leave out, each with the time of its last change. It only
// reads, so commands may be running. Looked counts the paths that it had to look at.
func (s *Stage) LeftOut() (changed map[string]int64, looked int) {
	files, err := openTree(s.filesDir(s.Kind()))
	if err != nil {
		return nil, 0
	}
	defer files.close()
	workspace, err := openTree(s.workspace)
	if err != nil {
		return nil, 0
	}
	defer workspace.close()

	// A copy's settings also differ from the workspace's when it is the user who has changed them.
	asCopied := sync.OnceValue(func() listing {
		base, _ := s.loadBaseline()
		return base.Copy
	})
	var mu sync.Mutex
	changed = map[string]int64{}
	found, _ := files.scan(func(name string, e entry) bool { // what a command removes meanwhile is not left out
		if e.hasContent() && (s.hider.hides(name, false) || IsGitSetting(name) && isNews(files, workspace, name) && e != asCopied()[name]) {
			mu.Lock()
			defer mu.Unlock()
			changed[name] = e.Ctime
		}
		_, inner := splitGitPath(name)
		return !slices.Contains([]string{"objects", "refs", "logs", "lfs"}, inner)
	})
	return changed, len(found)
}

// isNews reports whether a git setting says something that the workspace's does not.
func isNews(files, workspace *tree, name string) bool {
	settings := func(t *tree) (lines [][]byte) {
		f, err := t.openFile(name)
		if err != nil {
			return nil
		}
		defer f.Close()
		if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
			return nil
		}
		text, _ := io.ReadAll(io.LimitReader(f, 1<<20))
		return slices.DeleteFunc(slices.Collect(bytes.Lines(WithoutCredentials(text))), isRoutine)
	}
	return !slices.EqualFunc(settings(files), settings(workspace), bytes.Equal)
}

// isRoutine reports whether a line is a comment, or one that git init writes by itself.
func isRoutine(line []byte) bool {
	word, _, _ := strings.Cut(strings.TrimSpace(string(line)), " ")
	return slices.Contains([]string{"#", "[core]", "repositoryformatversion", "filemode", "bare", "logallrefupdates"}, word)
}
