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
)

func (c Config) repositoryCopy() string { return filepath.Join(c.StageDir, "repository") }

// addRepository serves a worktree or a submodule, whose git folder lies outside
// the workspace. Commands get a copy, kept in dir, that borrows the real one's objects.
func (v *view) addRepository(dir string) error {
	common, own := outsideRepository(v.workspace)
	if common == "" {
		return nil
	}
	objects := filepath.Join(common, "objects")
	borrowed := v.readable(objects, "/run/halter/objects")
	if !exists(dir) {
		if err := v.copyRepository(common, own, borrowed, dir); err != nil {
			return fmt.Errorf("copy the git folder %s: %w", common, errors.Join(err, os.RemoveAll(dir)))
		}
	}
	_, err := v.writable(dir, common)
	return err
}

func (v *view) copyRepository(common, own, objects, dir string) error {
	if err := os.MkdirAll(filepath.Join(dir, "objects", "info"), 0o700); err != nil {
		return err
	}
	names := []string{"HEAD", "config", "index", "packed-refs", "refs", "reftable", "shallow", "info", "hooks"}
	if own != "" {
		names = append(names, own)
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
			if name == "config" && own == "" { // A submodule's names its files by a relative path.
				content = append(content, "\n[core]\nworktree = "+strconv.Quote(v.dir)+"\n"...)
			}
			err = os.WriteFile(to, content, 0o600)
		}
		if err != nil {
			return err
		}
	}
	err := os.WriteFile(filepath.Join(dir, "objects", "info", "alternates"), []byte(objects+"\n"), 0o600)
	if err != nil || v.tier == Namespaces {
		return err
	}
	// The copy cannot take the real folder's place, so the stage points at it. No apply carries that over.
	pointer := filepath.Join(v.dir, ".git")
	return errors.Join(os.RemoveAll(pointer), os.WriteFile(pointer, []byte("gitdir: "+filepath.Join(realPath(dir), own)+"\n"), 0o600))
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
