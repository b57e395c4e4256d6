package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/halter-run/halter/kernel/jail"
)

// addGit lets commands commit as the user, without seeing the user's git
// configuration, which may hold tokens.
func (v *view) addGit(stageDir string, overlay bool) error {
	config := filepath.Join(realPath(stageDir), "gitconfig")
	if err := os.WriteFile(config, v.gitConfig(), 0o600); err != nil {
		return err
	}
	path := config
	if v.tier == Namespaces {
		path = "/run/halter/gitconfig"
	}
	v.mounts = append(v.mounts, jail.Mount{Kind: jail.ReadOnly, Path: path, Source: config, Personal: true})
	// At the system's level, any setting that a command makes wins.
	v.env = append(v.env, "GIT_CONFIG_SYSTEM="+path)
	v.pass("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL")

	repository := outsideRepository(v.workspace)
	if repository == "" {
		return nil
	}
	if !overlay {
		v.show(repository, true)
		return nil
	}
	layers, err := repositoryLayers(repository, filepath.Join(stageDir, "repository"))
	v.mounts = append(v.mounts, jail.Mount{Kind: jail.Overlay, Path: repository, Layers: layers})
	return err
}

func (v *view) gitConfig() []byte {
	// A detached gc would be killed with the jail, holding its locks.
	config := []byte("[user]\nname = Halter\nemail = halter@localhost\n[safe]\ndirectory = *\n[gc]\nauto = 0\n[maintenance]\nauto = false\n")
	git := exec.Command("git", "config", "--null", "--get-regexp", `^(user\.(name|email)|init\.defaultbranch|core\.autocrlf)$`)
	git.Dir, git.Env = v.workspace, append([]string{"HOME=" + v.home}, v.environ...)
	settings, _ := git.Output() // Without git or the settings, the defaults stand.
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	for setting := range strings.SplitSeq(string(settings), "\x00") {
		if key, value, ok := strings.Cut(setting, "\n"); ok {
			section, name, _ := strings.Cut(key, ".")
			config = fmt.Appendf(config, "[%s]\n%s = \"%s\"\n", section, name, quote.Replace(value))
		}
	}
	return config
}

// outsideRepository returns the git folder of a worktree or a submodule. A .git
// file can name any folder, so it counts only if that folder names the workspace in return.
func outsideRepository(workspace string) string {
	pointer := filepath.Join(workspace, ".git")
	gitDir := pathIn(pointer, "gitdir: ")
	if gitDir == "" || jail.Within(workspace, gitDir) {
		return ""
	}
	if pathIn(filepath.Join(gitDir, "gitdir"), "") == pointer {
		return pathIn(filepath.Join(gitDir, "commondir"), "")
	}
	if pathIn(filepath.Join(gitDir, "config"), "worktree = ") == workspace {
		return gitDir
	}
	return ""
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

// repositoryLayers keeps in dir what commands write to a repository outside the workspace.
func repositoryLayers(repository, dir string) (jail.Layers, error) {
	layers := jail.Layers{Lower: []string{repository}, Upper: filepath.Join(dir, "upper"), Work: filepath.Join(dir, "work")}
	// A volatile mount leaves a closed folder that forbids the next mount.
	_ = os.Chmod(filepath.Join(layers.Work, "work"), 0o700)
	return layers, errors.Join(os.RemoveAll(layers.Work), os.MkdirAll(layers.Upper, 0o700), os.Mkdir(layers.Work, 0o700))
}
