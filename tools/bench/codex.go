package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/halter-run/halter/tools/bench/contestant"
)

// codexConfig keeps Codex's sandbox and its session files, and switches off all that would leave the machine.
const codexConfig = `model = %q
model_provider = "fake"
approval_policy = "never"
sandbox_mode = "workspace-write"
check_for_update_on_startup = false
web_search = "disabled"

[sandbox_workspace_write]
exclude_slash_tmp = true # fewer mounts for each command, and none in the machine's /tmp

[model_providers.fake]
name = "fake"
base_url = %q
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0

[analytics]
enabled = false

[feedback]
enabled = false

[otel]
exporter = "none"
trace_exporter = "none"
metrics_exporter = "none"

[features]
api_key_model_discovery = false
apps = false
daemon_auto_start = false
daemon_updates = false
plugins = false
remote_plugin = false
unbounded_connection_retries = false
`

// enterCodex runs the native program, which spares Codex the time and memory of its Node.js launcher.
func enterCodex(_ context.Context, l lane) (player, error) {
	found, _ := filepath.Glob(filepath.Join(l.codex, "node_modules/@openai/codex-*/vendor/*/bin/codex"))
	if len(found) != 1 {
		return nil, fmt.Errorf("%s holds %d builds of Codex, not 1; `make bench` installs it", l.codex, len(found))
	}
	c := &command{
		lane:   l,
		script: l.script("exec_command", fmt.Sprintf(`{"cmd":%q,"login":false}`, l.shellLine())),
		argv:   []string{found[0], "exec", "--strict-config", "--skip-git-repo-check", contestant.Task},
		env:    []string{"CODEX_HOME=" + l.state()},
	}
	if err := c.furnish(); err != nil {
		return nil, err
	}
	return c, os.WriteFile(filepath.Join(l.state(), "config.toml"), fmt.Appendf(nil, codexConfig, contestant.Model, l.provider.URL), 0o644)
}
