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
		if err := copyRepository(repo, top, borrowed, dir, index); err != nil {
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
		objects, err := os.Lstat(filepath.Join(repo.common, "objects")) // commands are shown wherever a link would lead
		return repo, repo.common != "" && !v.isPrivate(repo.common) && err == nil && objects.IsDir()
	}
	return repo, false
}

// indexOfSubfolder returns the repository's index with the files outside the
// workspace marked as not checked out, or else git would take them for deleted.
// It returns nil if git tracks nothing in the workspace, or cannot say.
func indexOfSubfolder(repo repository, workspace, scratch string) []byte {
	defer os.Remove(scratch)
	common, err := os.OpenRoot(repo.common)
	if err != nil {
		return nil
	}
	defer common.Close()
	index, err := common.ReadFile(filepath.Join(repo.own, "index"))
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

// copyRepository follows no link out of the git folder or out of the copy, since
// a project may come with any. An index that is not nil replaces the repository's.
func copyRepository(repo repository, top, objects, dir string, index []byte) error {
	if err := os.MkdirAll(filepath.Join(dir, "objects", "info"), 0o700); err != nil {
		return err
	}
	from, err := os.OpenRoot(repo.common)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer to.Close()

	names := []string{"HEAD", "config", "index", "packed-refs", "refs", "reftable", "shallow", "info", "hooks"}
	if repo.own != "" {
		names = append(names, repo.own, filepath.Join(repo.own, "config.worktree"))
	}
	for _, name := range names {
		var content []byte
		switch info, missing := from.Stat(name); {
		case missing != nil:
		case info.IsDir():
			folder, _ := fs.Sub(from.FS(), name) // the name is valid
			err = os.CopyFS(filepath.Join(dir, name), folder)
		case info.Mode().IsRegular():
			if content, err = from.ReadFile(name); err == nil {
				err = to.WriteFile(name, repo.forCopy(name, content, top), 0o600)
			}
		}
		if err != nil {
			return err
		}
	}
	if index != nil {
		err = to.WriteFile(filepath.Join(repo.own, "index"), index, 0o600)
	}
	return errors.Join(err, to.WriteFile("objects/info/alternates", []byte(objects+"\n"), 0o600))
}

func (repo repository) forCopy(name string, content []byte, top string) []byte {
	if strings.HasPrefix(filepath.Base(name), "config") {
		content = stage.WithoutCredentials(content)
	}
	if name == "config" && repo.own == "" { // A submodule's names its files by a relative path.
		content = append(content, "\n[core]\nworktree = "+strconv.Quote(top)+"\n"...)
	}
	return content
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
		if common, own = pathIn(filepath.Join(gitDir, "commondir"), ""), filepath.Join("worktrees", filepath.Base(gitDir)); filepath.Join(common, own) == gitDir {
			return common, own
		}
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
