package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/halter-run/halter/kernel/jail"
	"github.com/halter-run/halter/kernel/stage"
)

func (c Config) repositoryCopy() string { return filepath.Join(c.StageDir, "repository") }

// addRepository serves a worktree, a submodule or a repository's subfolder, whose git folder
// lies outside the workspace. Commands get a copy, kept in dir, that borrows the real one's objects.
func (v *view) addRepository(dir string) error {
	repo, found := v.findRepository()
	if !found {
		return nil
	}
	index, subfolder := []byte(nil), repo.top != v.workspace
	fresh := !exists(dir)
	if subfolder && fresh {
		if index = indexOfSubfolder(repo, v.workspace, dir+".index"); index == nil {
			return nil
		}
	}
	// top is where commands find the top of the working tree.
	top := strings.TrimSuffix(v.dir, strings.TrimPrefix(v.workspace, repo.top))
	borrowed := v.readable(filepath.Join(repo.common, "objects"), "/run/halter/objects")
	if fresh {
		err := copyRepository(repo, top, borrowed, dir)
		if err == nil && subfolder {
			err = os.WriteFile(filepath.Join(dir, repo.own, "index"), index, 0o600)
		}
		if err != nil {
			return fmt.Errorf("copy the git folder %s: %w", repo.common, errors.Join(err, os.RemoveAll(dir)))
		}
	}
	if subfolder {
		v.env = append(v.env, "GIT_DISCOVERY_ACROSS_FILESYSTEM=1")
	}
	v.repository = watchRepository(dir, repo.own)
	dir, err := v.writable(dir, repo.common)
	switch pointer := filepath.Join(top, ".git"); {
	case err != nil:
	case v.tier != Namespaces:
		// The copy cannot take the real folder's place, so the stage points at it. No apply carries that over.
		if subfolder {
			v.readable(top, "")
		}
		if err := os.Remove(pointer); err == nil || errors.Is(err, fs.ErrNotExist) { // or a command has made a repository there
			return os.WriteFile(pointer, []byte("gitdir: "+filepath.Join(dir, repo.own)+"\n"), 0o600)
		}
	case subfolder && pointer != repo.common:
		v.show(pointer, true)
	}
	return err
}

// repository is the top of a working tree, its git folder, and a worktree's own part of that.
type repository struct{ top, common, own string }

// findRepository looks no higher than below the home folder: a repository of dotfiles would give away what is hidden there.
func (v *view) findRepository() (repo repository, found bool) {
	for top := v.workspace; top != "/" && !jail.Within(top, v.home); top = filepath.Dir(top) {
		info, err := os.Lstat(filepath.Join(top, ".git"))
		if err != nil {
			continue
		}
		repo = repository{top: top, common: filepath.Join(top, ".git")}
		if !info.IsDir() {
			repo.common, repo.own = outsideRepository(top)
		}
		return repo, repo.common != "" && !v.isPrivate(repo.common)
	}
	return repo, false
}

// indexOfSubfolder returns the repository's index with the files outside the
// workspace marked as not checked out, or else git would take them for deleted.
// It returns nil if git tracks nothing in the workspace, or cannot say.
func indexOfSubfolder(repo repository, workspace, scratch string) []byte {
	defer os.Remove(scratch)
	index, err := os.ReadFile(filepath.Join(repo.common, repo.own, "index"))
	if err != nil || os.WriteFile(scratch, index, 0o600) != nil {
		return nil
	}
	names, err := stage.IndexCommand(repo.top, scratch, "ls-files", "-z", "--stage").Output()
	if err != nil {
		return nil
	}
	var outside strings.Builder
	inside, tracked := strings.TrimPrefix(workspace, repo.top+"/")+"/", false
	for line := range strings.SplitSeq(string(names), "\x00") {
		details, name, _ := strings.Cut(line, "\t")
		if strings.HasPrefix(name, inside) {
			tracked = true
		} else if strings.HasSuffix(details, " 0") { // A file with a merge conflict cannot be marked.
			outside.WriteString(name + "\x00")
		}
	}
	mark := stage.IndexCommand(repo.top, scratch, "update-index", "--no-split-index", "--skip-worktree", "-z", "--stdin")
	mark.Stdin = strings.NewReader(outside.String())
	if !tracked || mark.Run() != nil {
		return nil
	}
	index, _ = os.ReadFile(scratch)
	return index
}

func copyRepository(repo repository, top, objects, dir string) error {
	common, own := repo.common, repo.own
	if err := os.MkdirAll(filepath.Join(dir, "objects", "info"), 0o700); err != nil {
		return err
	}
	names := []string{"HEAD", "config", "index", "packed-refs", "refs", "reftable", "shallow", "info", "hooks"}
	if own != "" {
		names = append(names, own, filepath.Join(own, "config.worktree"))
	}
	for _, name := range names {
		from, to := filepath.Join(common, name), filepath.Join(dir, name)
		info, err := os.Stat(from)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		var content []byte
		if err == nil && info.IsDir() {
			err = os.CopyFS(to, os.DirFS(from))
		} else if content, err = os.ReadFile(from); err == nil {
			if strings.HasPrefix(filepath.Base(name), "config") {
				content = stage.WithoutCredentials(content)
			}
			if name == "config" && own == "" { // A submodule's names its files by a relative path.
				content = append(content, "\n[core]\nworktree = "+strconv.Quote(top)+"\n"...)
			}
			err = os.WriteFile(to, content, 0o600)
		}
		if err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(dir, "objects", "info", "alternates"), []byte(objects+"\n"), 0o600)
}

// outsideRepository returns the git folder of a worktree or a submodule, and a
// worktree's own part of it. A .git file can name any folder, so it counts only
// if that folder names the workspace in return.
func outsideRepository(workspace string) (common, own string) {
	pointer := filepath.Join(workspace, ".git")
	gitDir := pathIn(pointer, "gitdir: ")
	switch {
	case gitDir == "" || jail.Within(workspace, gitDir):
	case pathIn(filepath.Join(gitDir, "gitdir"), "") == pointer:
		return pathIn(filepath.Join(gitDir, "commondir"), ""), filepath.Join("worktrees", filepath.Base(gitDir))
	case pathIn(filepath.Join(gitDir, "config"), "worktree = ") == workspace:
		return gitDir, ""
	}
	return "", ""
}

// pathIn returns the path that follows label in one of git's files, or "".
func pathIn(file, label string) string {
	text, err := os.ReadFile(file)
	_, rest, found := strings.Cut(string(text), label)
	if err != nil || !found {
		return ""
	}
	path, _, _ := strings.Cut(rest, "\n")
	if path = strings.TrimSpace(path); !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(file), path)
	}
	return realPath(path)
}
