package config

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/grant"
	"github.com/halter-run/halter/kernel/mcp"
	"github.com/halter-run/halter/kernel/tool"
)

func environment(pairs ...string) func(string) string {
	env := map[string]string{"HOME": "/home/user"}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		env[name] = value
	}
	return func(name string) string { return env[name] }
}

// files writes a config.toml and a halter.toml, unless they are empty.
func files(t *testing.T, user, workspace string) Options {
	options := Options{
		Folders:   Folders{Config: t.TempDir(), State: t.TempDir()},
		Workspace: t.TempDir(),
		Getenv:    environment(),
		Defaults:  Defaults{MaxTurns: 200, MaxCost: 10, Memory: 8 << 30, FileSize: 1 << 30, Processes: 1000, CommandTimeout: time.Hour},
	}
	for path, text := range map[string]string{options.Folders.ConfigFile(): user, filepath.Join(options.Workspace, "halter.toml"): workspace} {
		if text != "" {
			require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		}
	}
	return options
}

func load(t require.TestingT, options Options) *Config {
	c, err := Load(options)
	require.NoError(t, err)
	return c
}

func everyKey(t *testing.T) string {
	text, err := os.ReadFile("testdata/every-key.toml")
	require.NoError(t, err)
	return string(text)
}

func TestEveryKeyIsReadHoweverTheFileWasSaved(t *testing.T) {
	want := &Config{
		Model: "local/coder", Fallbacks: []string{"openai/small"}, Slots: Slots{"local/tiny", "local/coder"},
		MaxTurns: 500, MaxCost: 25, MaxTokens: 2_000_000, DailyCost: 99.5, DailyTokens: 50_000_000, Timeout: 90 * time.Minute, Disclosure: new(false),
		Providers: map[string]Provider{"local": {"chat", "http://localhost:8000/v1", "LOCAL_KEY"}},
		Models: map[string]Model{"local/coder": {32768, 4096, &contracts.Prices{Output: 1.5, CacheRead: 0.1, CacheWrite: 2}, map[string]json.RawMessage{
			"temperature": []byte(`0.2`), "thinking": []byte(`{"type":"enabled"}`),
		}}},
		Sandbox: Sandbox{"landlock", 16 << 30, 1000, 64, 10 * time.Minute, []string{"*.pem"}, []string{"/home/user/data", "/opt/sdk"}, []string{"CI"}},
		MCP: map[string]mcp.Server{
			"files":   {Name: "files", Command: []string{"file-server", "."}, Env: map[string]string{"LOG": "1"}, Sandbox: true, TrustHints: true, Timeout: 30 * time.Second},
			"tickets": {Name: "tickets", URL: "https://tickets.example.com/mcp"},
		},
		Grants: []grant.Rule{
			{Action: grant.Allow, Tool: "fetch", Host: "docs.example.com", Expires: time.Date(2030, 1, 31, 0, 0, 0, 0, time.Local), Uses: 3, Source: "config.toml:51"},
			{Action: grant.Deny, Path: "deploy/**", Source: "config.toml:58"},
			{Action: grant.Allow, Host: "*.example.com", Source: "config.toml:39"},
		},
	}
	clean := everyKey(t)
	for _, text := range []string{clean, "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"), strings.TrimSpace(clean)} {
		assert.Equal(t, want, load(t, files(t, text, "")))
	}
}

func TestNoFilesSetNothing(t *testing.T) {
	c := load(t, files(t, "", ""))
	assert.Nil(t, c.Workspace)
	assert.Zero(t, c.MaxCost, "a default is not a setting")
}

func TestAMistakeNamesItsLineAndTheFix(t *testing.T) {
	for text, want := range map[string]string{
		"# max_trns = 1\n\nmax_trns = 5":                                 `3: max_trns: unknown key; did you mean "max_turns"?`,
		"\ufeffModel = 'a/b'":                                            `1: Model: unknown key; did you mean "model"?`,
		"timeout = '1s'\n[sandbx]\ntimeout = '1s'":                       `2: sandbx: unknown key; did you mean "sandbox"?`,
		"\nprovider.x.api = 'chat'":                                      `2: provider: unknown key; did you mean "providers"?`,
		"[providers.x]\napi_key = 'k'":                                   `2: providers.x.api_key: unknown key; the nearest is "api", and the keys here are api, api_key_env, base_url`,
		"[providers.x]\napi_key_env = 'sk-123'":                          `2: providers.x.api_key_env: expected the name of an environment variable`,
		"[providers.x]\napi = 'openai'":                                  `2: providers.x.api: expected one of ["chat" "responses" "anthropic"], not "openai"`,
		"[providers.x]\nbase_url = 'localhost:80'":                       `2: providers.x.base_url: expected a URL`,
		"timeout = '1s'\n[sandbox]\ntimeout = 30":                        `3: sandbox.timeout: expected a duration with its unit`,
		"[sandbox]\nmemory = '1,5GiB'":                                   `2: sandbox.memory: expected a size`,
		"[sandbox]\nhide = '.env'":                                       `2: sandbox.hide: expected a list`,
		"[sandbox]\nallow_hosts = [\n'https://example.com']":             `2: sandbox.allow_hosts: "https://example.com" is not a host`,
		"sandbox = true":                                                 `1: sandbox: expected a table, not true`,
		"max_turns = '5'":                                                `1: max_turns: expected a whole number above 0, not "5"`,
		"max_cost = nan":                                                 `1: max_cost: expected a number of US dollars`,
		"max_cost = 0":                                                   `1: max_cost: expected a number of US dollars above 0`,
		"model = 'gpt'":                                                  `1: model: expected a model as "PROVIDER/NAME", not "gpt"`,
		"\n[models.gpt]":                                                 `2: models.gpt: expected a table named as in [models."PROVIDER/NAME"]`,
		"[models.'a/b.1']\ninput_price = -1":                             `2: models."a/b.1".input_price: expected a number`,
		"[mcp.a]\ncommand = ['x']\n[mcp.b]":                              `3: mcp.b: give either command`,
		"[mcp.a__b]\ncommand = ['x']":                                    `1: mcp.a__b: expected a name`,
		"[grants]\ntool = 'x'":                                           `1: grants: write each one under [[grants]]`,
		"[[grants]]\nuses = 0\n[[grants]]\ntool = 'x'\nuses = 1":         `2: grants.uses: expected a whole number`,
		"[[grants]]\ntool = 'x'\n[[grants]]\n[[grants]]\ntool = 'x'":     `3: grants: a grant needs a tool, a host or a path`,
		"[[grants]]\ntool = 'x'\nhost = ''":                              `3: grants.host: "" is not a host`,
		"[[grants]]\ntool = 'x'\nexpires = '01/02/2030'":                 `3: grants.expires: expected a date`,
		"\ngrants = [{tool = 'x'}, {tol = 'y'}]":                         `2: grants.tol: unknown key; did you mean "tool"?`,
		"max_turns = 1\r\nmodel = a/b\r\n":                               `2: expected value`,
		"[mcp.a]\ncommand = ['x', 'url']\nenv = {a = 'b'}\nurl = 'nope'": `4: mcp.a.url: expected a URL`,
	} {
		_, err := Load(files(t, text, ""))
		assert.ErrorContains(t, err, "config.toml:"+want, text)
		_, err = Load(files(t, "", text))
		assert.ErrorContains(t, err, "halter.toml:"+want, "an untrusted file is checked too")
	}
}

func TestAllMistakesAreListedInOrder(t *testing.T) {
	_, err := Load(files(t, "timeout = 1\nmodel = 2", ""))
	assert.Regexp(t, `^\S+:1: timeout: .*\n\S+:2: model: .*$`, err.Error())
}

func TestAFileThatWouldHangOrFloodIsRefused(t *testing.T) {
	options := files(t, "", "")
	require.NoError(t, syscall.Mkfifo(filepath.Join(options.Workspace, "halter.toml"), 0o600))
	_, err := Load(options)
	assert.ErrorContains(t, err, "is not a regular file")
	_, err = Load(files(t, strings.Repeat("\n", maxFileSize+1), ""))
	assert.ErrorContains(t, err, "over the limit of 1 MiB")
}

func TestAnUntrustedWorkspaceOnlyRestricts(t *testing.T) {
	c := load(t, files(t, "daily_cost = 5\ntimeout = '2h'\n[sandbox]\nhide = ['keys']", everyKey(t)))
	var leftOut []string
	for _, setting := range c.Workspace.LeftOut {
		leftOut = append(leftOut, setting.Key)
	}
	assert.Equal(t, []string{
		"model", "fallbacks", "max_turns", "max_cost", "daily_cost", "slots.compaction", "slots.subagent", "providers.local", `models."local/coder"`,
		"sandbox.isolation", "sandbox.memory", "sandbox.read", "sandbox.env", "sandbox.allow_hosts", "mcp.files", "mcp.tickets", "grants",
	}, leftOut)
	assert.Equal(t, &Config{
		MaxTokens: 2_000_000, DailyCost: 5, DailyTokens: 50_000_000, Timeout: 90 * time.Minute, Disclosure: new(false),
		Providers: map[string]Provider{}, Models: map[string]Model{}, MCP: map[string]mcp.Server{},
		Sandbox:   Sandbox{FileSize: 1000, Processes: 64, Timeout: 10 * time.Minute, Hide: []string{"keys", "*.pem"}},
		Grants:    []grant.Rule{{Action: grant.Deny, Path: "deploy/**", Source: "halter.toml:58"}},
		Workspace: c.Workspace,
	}, c)
}

func TestAnUntrustedWorkspaceMayOnlyTightenIsolation(t *testing.T) {
	isolation := func(user, workspace string) string {
		return load(t, files(t, "sandbox.isolation = '"+user+"'", "sandbox.isolation = '"+workspace+"'")).Sandbox.Isolation
	}
	assert.Equal(t, "namespaces", isolation("none", "namespaces"))
	assert.Equal(t, "namespaces", isolation("namespaces", "auto"))
	assert.Equal(t, "auto", isolation("auto", "none"))
}

func TestTrustIsBoundToThePathAndTheContent(t *testing.T) {
	const text = "model = 'work/space'\nsandbox.read = ['../vendor']"
	options := files(t, "model = 'user/own'", text)
	c := load(t, options)
	assert.Equal(t, "user/own", c.Model)
	require.NoError(t, Trust(options.Folders, c.Workspace))

	c = load(t, options)
	assert.Equal(t, "work/space", c.Model)
	assert.Equal(t, []string{filepath.Join(c.Workspace.Path, "../../vendor")}, c.Sandbox.Read)
	assert.Empty(t, c.Workspace.LeftOut)

	elsewhere := options
	elsewhere.Workspace = files(t, "", text).Workspace
	assert.False(t, load(t, elsewhere).Workspace.Trusted)

	require.NoError(t, os.WriteFile(c.Workspace.Path, []byte(text+"\nmax_cost = 99"), 0o600))
	require.NoError(t, Trust(options.Folders, c.Workspace), "this trusts what was read, not what is there now")
	assert.Equal(t, "user/own", load(t, options).Model)
}

func TestTheEnvironmentBeatsTheFiles(t *testing.T) {
	options := files(t, "model = 'a/b'", "")
	options.Getenv = environment("HALTER_MODEL=c/d")
	assert.Equal(t, "c/d", load(t, options).Model)
}

func TestLocate(t *testing.T) {
	for want, getenv := range map[Folders]func(string) string{
		{"/h", "/h", "/h/cache"}: environment("HALTER_HOME=/h/", "XDG_STATE_HOME=/s"),
		{"/home/user/.config/halter", "/s/halter", "/home/user/.cache/halter"}: environment("XDG_STATE_HOME=/s", "XDG_CACHE_HOME=relative"),
	} {
		got, err := Locate(getenv)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	_, err := Locate(environment("HOME="))
	assert.ErrorContains(t, err, "set HALTER_HOME")
}

func TestAnAddedGrantReadsBackTheSame(t *testing.T) {
	options := files(t, "", "")
	rapid.Check(t, func(t *rapid.T) {
		const before = "\ufeff# mine\r\n[sandbox]\r\nprocesses = 5"
		require.NoError(t, os.WriteFile(options.Folders.ConfigFile(), []byte(before), 0o600))
		rule := grant.Narrowest(grant.Request{Tool: rapid.StringN(1, 9, -1).Draw(t, "tool"), Target: tool.Target{Path: "a" + rapid.String().Draw(t, "path")}})
		if rapid.Bool().Draw(t, "bounded") {
			rule.Uses, rule.Expires = 2, time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
		}
		require.NoError(t, AddGrant(options.Folders, rule))
		require.NoError(t, AddGrant(options.Folders, rule))
		grants := load(t, options).Grants
		require.Len(t, grants, 1)
		assert.Equal(t, rule.ID(), grants[0].ID())
		after, _ := os.ReadFile(options.Folders.ConfigFile())
		assert.True(t, strings.HasPrefix(string(after), before))
		assert.NotRegexp(t, "[^\r]\n", string(after))
	})
}

func TestConcurrentGrantsAreAllKept(t *testing.T) {
	options := files(t, "", "")
	options.Folders.Config = filepath.Join(options.Folders.Config, "new")
	var group sync.WaitGroup
	for i := range 10 {
		group.Go(func() {
			assert.NoError(t, AddGrant(options.Folders, grant.Rule{Action: grant.Allow, Tool: fmt.Sprint("t", i)}))
		})
	}
	group.Wait()
	assert.Len(t, load(t, options).Grants, 10)
}

func TestAddGrantNeverBreaksTheFile(t *testing.T) {
	options := files(t, "grants = [{tool = 'x'}]", "")
	assert.ErrorContains(t, AddGrant(options.Folders, grant.Rule{Action: grant.Allow, Tool: "y"}), "add the grant by hand")
	assert.Len(t, load(t, options).Grants, 1)
}

func TestTheManualsExamplesLoad(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/configuration.md")
	require.NoError(t, err)
	examples := strings.Split(string(manual), "```toml\n")[1:]
	require.NotEmpty(t, examples)
	for _, example := range examples {
		example, _, _ = strings.Cut(example, "```")
		load(t, files(t, example, ""))
	}
}
