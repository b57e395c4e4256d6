package stage

import (
	"bytes"
	"io"
	"path"
	"regexp"
	"strings"
	"sync"
)

// credentials matches what is to go, after a group that is to stay: the user and
// password in a URL, or a whole setting with its continuation lines.
var credentials = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?im)((?:https?|ftps?)://)[^/\s"]*@|` +
		`(^|\])[ \t#;]*(?:extraheader|helper|proxy|[\w-]*(?:pass|password|token|secret))[ \t]*=(?:.*\\\r?\n)*.*`)
})

// WithoutCredentials returns a git configuration as commands may see it.
func WithoutCredentials(config []byte) []byte {
	return credentials().ReplaceAll(config, []byte("$1$2"))
}

// isGitConfig covers the configurations of submodules and worktrees too.
func isGitConfig(name string) bool {
	return (strings.HasSuffix(name, "/config") || strings.HasSuffix(name, "/config.worktree")) && IsGitSetting(name)
}

// openForCommands opens a path, given the folder that it is in, less the credentials
// in git's configuration. No apply carries that file back, so the user's keeps them.
func openForCommands(parent *tree, name string, e entry) (io.ReadCloser, error) {
	content, err := parent.open(path.Base(name), e)
	if err != nil || e.Type != regular || !isGitConfig(name) {
		return content, err
	}
	defer content.Close()
	config, err := io.ReadAll(content)
	return io.NopCloser(bytes.NewReader(WithoutCredentials(config))), err
}
