package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// addGit lets commands commit as the user, without seeing the user's git
// configuration, which may hold tokens.
func (v *view) addGit(stageDir string, settings []byte) error {
	config := filepath.Join(realPath(stageDir), "gitconfig")
	if err := os.WriteFile(config, settings, 0o600); err != nil {
		return err
	}
	// At the system's level, any setting that a command makes wins.
	v.env = append(v.env, "GIT_CONFIG_SYSTEM="+v.readable(config, "/run/halter/gitconfig"))
	v.pass("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL")
	return nil
}

// gitConfig returns the few of the user's settings that commands get.
func (c Config) gitConfig() []byte {
	// A detached gc would be killed with the jail, holding its locks.
	config := []byte("[user]\nname = Halter\nemail = halter@localhost\n[safe]\ndirectory = *\n[gc]\nauto = 0\n[maintenance]\nauto = false\n")
	git := exec.Command("git", "config", "--null", "--get-regexp", `^(user\.(name|email)|init\.defaultbranch|core\.autocrlf)$`)
	git.Dir, git.Env = c.Workspace, append([]string{"HOME=" + homeOf(c.Environ)}, c.Environ...)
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
