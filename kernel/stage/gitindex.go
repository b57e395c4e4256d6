package stage

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

func isGitIndex(name string) bool {
	return strings.HasSuffix(name, "/index") && strings.Contains("/"+name, "/.git/")
}

// IndexCommand prepares git ls-files or update-index in dir, on the given index file or
// else on the repository's own. Those start other programs only for a hook, a file
// system monitor or to fetch missing objects, and all are turned off whatever the
// repository's configuration says, which makes any owner's repository safe.
func IndexCommand(dir, index string, args ...string) *exec.Cmd {
	git := exec.Command("git", append([]string{"-c", "core.fsmonitor=", "-c", "core.hooksPath=" + os.DevNull, "-c", "safe.directory=*"}, args...)...)
	git.Dir = dir
	git.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none"}
	if index != "" {
		git.Env = append(git.Env, "GIT_INDEX_FILE="+index)
	}
	return git
}

func listGitIndex(dir, index string, flags ...string) (string, error) {
	out, err := IndexCommand(dir, index, append([]string{"ls-files", "-z"}, flags...)...).Output()
	return string(out), err
}

// listSavedIndex lists an index that is not in a repository's folder.
func listSavedIndex(gitDir string, index io.Reader, flags ...string) (string, error) {
	scratch, err := os.CreateTemp("", "halter-index-")
	if err != nil {
		return "", err
	}
	defer os.Remove(scratch.Name())
	_, err = io.Copy(scratch, index)
	if err := errors.Join(err, scratch.Close()); err != nil {
		return "", err
	}
	return listGitIndex(gitDir, scratch.Name(), flags...)
}

// sameGitIndex reports whether an index in the workspace stages the same files
// as an earlier version of it. Even git status rewrites the index, to refresh
// the file times in it, and editors run that all day.
func sameGitIndex(workspace *tree, name string, earlier io.Reader) bool {
	gitDir := filepath.Join(workspace.root.Name(), path.Dir(name))
	before, errBefore := listSavedIndex(gitDir, earlier, "--stage")
	now, errNow := listGitIndex(gitDir, "", "--stage")
	return errBefore == nil && errNow == nil && before == now
}

// guardHidden makes a conflict of each hidden path that a staged index would
// start to track. The run can only have added a stand-in, but the next run would
// see the real file, and the user's next commit would publish it.
func (c *comparison) guardHidden(index edit) {
	gitDir, inner := splitGitPath(index.Path)
	top := strings.TrimPrefix(path.Dir(gitDir)+"/", "./")
	hidden := slices.DeleteFunc(slices.Clone(c.staged.base.Hidden), func(name string) bool { return !strings.HasPrefix(name, top) })
	if len(hidden) == 0 {
		return
	}
	added, err := c.newlyTracked(index)
	if err != nil {
		c.conflicts[index.Path] = true
	}
	for _, name := range hidden {
		// A submodule's index does not say where its files are.
		for rest, more := name[len(top):], true; more; more = more && inner != "index" {
			if added[rest] {
				c.conflicts[name] = true
			}
			_, rest, more = strings.Cut(rest, "/")
		}
	}
}

// newlyTracked returns the files that only the staged index has, and their folders.
func (c *comparison) newlyTracked(index edit) (map[string]bool, error) {
	gitDir := filepath.Join(c.workspace.root.Name(), path.Dir(index.Path))
	if config, fresh := c.staged.generated[path.Dir(index.Path)+"/config"]; fresh {
		// An empty repository stands in, so that git never reads the run's configuration.
		var err error
		if gitDir, err = os.MkdirTemp("", "halter-git-"); err != nil {
			return nil, err
		}
		defer os.RemoveAll(gitDir)
		if err := errors.Join(
			os.Mkdir(gitDir+"/objects", 0o700), os.Mkdir(gitDir+"/refs", 0o700),
			os.WriteFile(gitDir+"/HEAD", []byte("ref: refs/heads/main\n"), 0o600), os.WriteFile(gitDir+"/config", []byte(config), 0o600),
		); err != nil {
			return nil, err
		}
	}
	content, err := c.staged.open(index.Path, index.New)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	before, errBefore := listGitIndex(gitDir, "")
	after, errAfter := listSavedIndex(gitDir, content)
	added := pathsIn(after)
	for name := range pathsIn(before) {
		delete(added, name)
	}
	return added, errors.Join(errBefore, errAfter)
}

// pathsIn returns the files that git listed, and the folders above them.
func pathsIn(list string) map[string]bool {
	paths := map[string]bool{}
	for file := range strings.SplitSeq(list, "\x00") {
		for p := range lineage(file) {
			if paths[p] {
				break
			}
			paths[p] = true
		}
	}
	return paths
}
