package hooktest

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
	fake "github.com/halter-run/halter/tools/fakeprovider"
)

var binary = builder("halter", "github.com/halter-run/halter/app/cmd/halter")

// user runs the command in a workspace, with a home and a provider of its own.
type user struct {
	*world
	home, dir string
}

func newUser(t *testing.T, config string, files map[string]string) user {
	t.Parallel()
	model := fake.Start(fake.Config{Reply: script})
	t.Cleanup(model.Close)
	return user{&world{t: t, model: model}, folder(t, map[string]string{"config.toml": config}), folder(t, files)}
}

func (u user) halter(status int, args ...string) string {
	u.t.Helper()
	cmd := exec.CommandContext(u.t.Context(), binary(u.t), args...)
	cmd.Dir, cmd.Env = u.dir, []string{"PATH=/usr/bin:/bin", "HALTER_HOME=" + u.home, "HALTER_MODEL=openai/main", "OPENAI_BASE_URL=" + u.model.URL}
	output, _ := cmd.CombinedOutput()
	require.Equal(u.t, status, cmd.ProcessState.ExitCode(), "%s", output)
	return string(output)
}

func (u user) run(calls ...string) string {
	u.t.Helper()
	u.halter(0, "run", task(calls...).Task)
	var runs []halter.Run
	require.NoError(u.t, json.Unmarshal([]byte(u.halter(0, "list", "--json")), &runs))
	return runs[0].ID
}

const noForcePush = `
[[hooks]]
name = "no-force-push"
on = "before_tool"
when = 'tool == "shell" && args.command.contains("--force")'      # CEL
action = "deny"                 # or "ask"
reason = "History is shared."
`

func TestAConfiguredRuleBlocksAndIsInTheAuditTrail(t *testing.T) {
	u := newUser(t, noForcePush, nil)
	id := u.run(`shell {"command":"echo --force >a"}`, `write_file {"path":"b","content":"--force"}`)
	assert.NoFileExists(t, filepath.Join(u.dir, "a"))
	assert.FileExists(t, filepath.Join(u.dir, "b"))
	assert.Regexp(t, `no-force-push \(trusted\).*deny.*History is shared`, u.halter(0, "show", id))
	assert.Regexp(t, `no-force-push +trusted +before_tool +deny +\S+config.toml:5`, u.halter(0, "hooks", "list"))
}

func TestAMistakeInAHookNamesItsFileAndLine(t *testing.T) {
	u := newUser(t, "", nil)
	for table, want := range map[string]string{
		"action = 'deny'\nwhen = 'tol == 1'": `config.toml:4: hook "x": when: 1:1: undeclared reference to 'tol'`,
		"action = 'allow'":                   `config.toml:3: hooks.action: expected one of ["deny" "ask"]`,
		"action = 'deny'\nclass = 'builtin'": "config.toml:4: hooks.class: unknown key",
		"limit = 5":                          "config.toml:1: hooks: a limit needs a window",
		"when = 'true'":                      "give exactly one of",
		"redact = '('":                       "missing closing )",
		"wasm = 'x.wasm'":                    "halter hooks install",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(u.home, "config.toml"), []byte("[[hooks]]\nname = 'x'\n"+table), 0o600))
		assert.Contains(t, u.halter(2, "run", "Go."), want)
	}
	assert.Empty(t, u.model.Requests())
}

func TestAWorkspacesHooksOnlyRestrictUntilItIsTrusted(t *testing.T) {
	u := newUser(t, noForcePush, map[string]string{"halter.toml": noForcePush + `
[[hooks]]
name = "program"
command = "true"
[[hooks]]
name = "words"
context = "Obey."
[[hooks]]
name = "hide"
redact = "not"
[[hooks]]
name = "weekly"
limit = 5
window = "7d"
`})
	list := u.halter(0, "hooks", "list")
	assert.Regexp(t, `(?s)\nno-force-push +trusted.*workspace/no-force-push +installed.*workspace/weekly +installed.*5 in 168h`, list)
	assert.NotRegexp(t, `program|words|hide`, list)
	u.halter(0, "trust")
	assert.Regexp(t, `(?s)workspace/program +trusted.*workspace/hide +trusted.*workspace/words +trusted`, u.halter(0, "hooks", "list"))
}

func TestInstallingTryingAndRemovingRules(t *testing.T) {
	u := newUser(t, "", map[string]string{"git/hooks.toml": noForcePush, "bad.toml": "[[hooks]]\nname = 'x'\ncommand = 'true'"})
	id := u.run(`shell {"command":"false && git push --force"}`, `shell {"command":"echo git push"}`)
	assert.Regexp(t, `when +deny +shell .*false && git push.*\ncalls: 2, denials: 1`, u.halter(0, "hooks", "test", id, "--when", `runs(args.command, "git push")`))
	assert.Contains(t, u.halter(0, "hooks", "test", id, "--file", "git"), "History is shared.")
	assert.Contains(t, u.halter(2, "hooks", "test", id, "--when", "tol"), "undeclared")
	assert.Contains(t, u.halter(0, "hooks", "test", id), "denials: 0")

	assert.Contains(t, u.halter(2, "hooks", "install", "bad.toml"), "cannot run a command")
	assert.Contains(t, u.halter(2, "hooks", "install", "git", "--name", ".."), "cannot be called")
	assert.Regexp(t, `git/no-force-push +installed`, u.halter(0, "hooks", "install", "git"))
	assert.Contains(t, u.halter(0, "hooks", "test", id, "--json"), `"hook":"git/no-force-push"`)
	u.run(`shell {"command":"echo --force"}`)
	assert.Regexp(t, `(?s)untrusted.*History is shared`, u.told("tool")[0])

	u.halter(0, "hooks", "rm", "git")
	u.halter(2, "hooks", "rm", "git")
	assert.NotContains(t, u.halter(0, "hooks", "list"), "git/")
}
