package stage

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func isGitIndex(name string) bool {
	return strings.HasSuffix(name, "/index") && strings.Contains("/"+name, "/.git/")
}

// listGitIndex runs git ls-files in dir, on the given index file or else on the
// repository's own. That command starts other programs only for a file system
// monitor or to fetch missing objects, and both are turned off whatever the
// repository's configuration says, which makes any owner's repository safe.
func listGitIndex(dir, index string, flags ...string) (string, error) {
	git := exec.Command("git", append([]string{"-c", "core.fsmonitor=", "-c", "safe.directory=*", "ls-files", "-z"}, flags...)...)
	git.Dir = dir
	git.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none"}
	if index != "" {
		git.Env = append(git.Env, "GIT_INDEX_FILE="+index)
	}
	out, err := git.Output()
	return string(out), err
}

// sameGitIndex reports whether an index in the workspace stages the same files
// as an earlier version of it. Even git status rewrites the index, to refresh
// the file times in it, and editors run that all day.
func sameGitIndex(workspace *tree, name string, earlier io.Reader) bool {
	scratch, err := os.CreateTemp("", "halter-index-")
	if err != nil {
		return false
	}
	defer os.Remove(scratch.Name())
	_, err = io.Copy(scratch, earlier)
	index := filepath.Join(workspace.root.Name(), name)
	before, errBefore := listGitIndex(filepath.Dir(index), scratch.Name(), "--stage")
	now, errNow := listGitIndex(filepath.Dir(index), index, "--stage")
	return errors.Join(err, scratch.Close(), errBefore, errNow) == nil && before == now
}
