package hooktest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
)

func command(on halter.HookPoint, line string) halter.HookSpec {
	return halter.HookSpec{Name: "script", On: on, Command: line}
}

func inWorkspace(dir string, calls ...string) halter.Request {
	request := task(calls...)
	request.Tools, request.Workspace = []string{"*"}, &halter.Workspace{Dir: dir}
	return request
}

// jailedWorld skips the test on a machine that has no jail.
func jailedWorld(t *testing.T, specs ...halter.HookSpec) *world {
	w := newWorld(t)
	w.ends(halter.Completed, inWorkspace(t.TempDir(), `shell {"command":"echo jailed"}`))
	if result := w.told("tool")[0]; strings.Contains(result, "capability-denied") {
		t.Skip(result)
	}
	var hooks []halter.Hook
	for _, spec := range specs {
		hooks = append(hooks, halter.DeclareHook(spec))
	}
	w.restart(hooks...)
	return w
}

func TestAScriptsAnswerBeforeATool(t *testing.T) {
	w := jailedWorld(t)
	for line, want := range map[string]string{
		`true`: "paid a", `echo chatter`: "paid a", `echo '{"decision":"approve"}'`: "paid a",
		`echo not now >&2; exit 2`:                                                                           "not now",
		`echo '{"decision":"approve"}'; echo no >&2; exit 2`:                                                 "denies this: no",
		`echo '{"decision":"block","reason":"old style"}'`:                                                   "old style",
		`echo '{"continue":false,"stopReason":"all stop"}'`:                                                  "all stop",
		`echo '{"hookSpecificOutput":{"updatedInput":{"what":"b"}}}'`:                                        `only with this input: {"what":"b"}`,
		`echo '{"hookSpecificOutput":{"permissionDecision":"deny","permissionDecisionReason":"new style"}}'`: "new style",
		`echo '{"decision":'`: "starts like JSON", `echo '{"decision":"maybe"}'`: "maybe",
		`echo trace >&2; exit 1`: "status 1: trace", `./no-such-script`: "status 127",
	} {
		w.restart(halter.DeclareHook(command("PreToolUse", line)))
		w.completes(pay("a"))
		assert.Contains(t, w.told("tool")[0], want, line)
	}
}

func TestALenientScriptMayFailButNotHang(t *testing.T) {
	spec := command("PreToolUse", `grep -q hang && sleep 20`)
	spec.Lenient, spec.Timeout = true, 2*time.Second
	w := jailedWorld(t, spec)
	w.completes(pay("a"), pay("hang"), pay("b"))
	assert.Equal(t, []string{"a"}, w.ran)
}

func TestAScriptCanAskAndItsAllowWidensNothing(t *testing.T) {
	for decision, call := range map[string]string{"allow": refund, "ask": pay("a")} {
		w := jailedWorld(t, command("PreToolUse", `echo '{"hookSpecificOutput":{"permissionDecision":"`+decision+`"}}'`))
		run := w.ends(halter.Waiting, task(call))
		assert.Empty(t, w.ran)
		w.approve(run)
		assert.Len(t, w.ran, 1)
	}
}

func TestAScriptSeesToolsByClaudeCodesNames(t *testing.T) {
	spec := command("PreToolUse", `test "$CLAUDE_PROJECT_DIR" = "$PWD" && cat >&2; exit 2`)
	spec.Matcher = "Bash|Edit"
	w := jailedWorld(t, spec)
	w.ends(halter.Completed, inWorkspace(t.TempDir(), `shell {"command":"a \u0026\u0026 b"}`, `edit_file {"path":"./x/../a.go","old":"o","new":"n"}`, pay("a")))
	var inputs [2]struct {
		Cwd   string
		Event string            `json:"hook_event_name"`
		Tool  string            `json:"tool_name"`
		Input map[string]string `json:"tool_input"`
	}
	for i, result := range w.told("tool")[:2] {
		require.NoError(t, json.NewDecoder(strings.NewReader(result[strings.Index(result, "{"):])).Decode(&inputs[i]), result)
	}
	assert.Contains(t, w.told("tool")[0], `"command":"a && b"`)
	assert.Equal(t, []string{"PreToolUse", "Bash", "Edit"}, []string{inputs[0].Event, inputs[0].Tool, inputs[1].Tool})
	assert.Subset(t, inputs[1].Input, map[string]string{"file_path": inputs[1].Cwd + "/a.go", "old_string": "o", "new_string": "n"})
	assert.Equal(t, []string{"a"}, w.ran)
}

func TestAScriptAfterAToolWorksOnTheStageAndSpeaksToTheModel(t *testing.T) {
	spec := command("PostToolUse", `f=$(sed 's/.*"file_path":"\([^"]*\)".*/\1/'); grep -q skip "$f" && exit 1; echo formatted >>"$f"; echo line too long >&2; exit 2`)
	spec.Matcher = "Write"
	w, dir := jailedWorld(t, spec), t.TempDir()
	w.ends(halter.Completed, inWorkspace(dir, `write_file {"path":"b","content":"skip"}`, `write_file {"path":"a","content":"text\n"}`))
	assert.Equal(t, "text\nformatted\n", read(t, filepath.Join(dir, "a")))
	assert.NotContains(t, w.told("tool")[0], "hook")
	assert.Contains(t, w.told("tool")[1], "line too long")
}

func TestAStopScriptSendsTheRunBackOnce(t *testing.T) {
	w := jailedWorld(t, command("Stop", `grep -q '"stop_hook_active":true' || { echo run the tests >&2; exit 2; }`))
	run := w.ends(halter.Completed, inWorkspace(t.TempDir(), spawn("Nothing.")))
	assert.Contains(t, w.told("user")[1], "run the tests")
	assert.Equal(t, 4, run.Usage.ModelCalls, "a child's exit is not a Stop")
}

func TestTheUsersScriptsAreCarriedIntoTheJailAndNothingElseIs(t *testing.T) {
	home := folder(t, map[string]string{
		"config/it's.sh": "\ufeff#!/bin/sh\r\necho beside >&2\r\n", ".claude/hooks/guard": "#!/bin/sh\necho home >&2; cat \"$1\" >&2; exit 2", "token": "hunter2",
	})
	spec := command("PreToolUse", `"./it's.sh" && sh ~/.claude/hooks/guard `+home+"/token")
	spec.Dir = filepath.Join(home, "config")
	w := jailedWorld(t)
	w.options.Environ = append(w.options.Environ, "HOME="+home)
	w.restart(halter.DeclareHook(spec))
	w.completes(pay("a"))
	assert.Contains(t, w.told("tool")[0], "beside\nhome\n")
	assert.NotContains(t, w.told("tool")[0], "hunter2")
}

func TestAScriptLeavesTheJailOnlyIfTheUserSaysSo(t *testing.T) {
	log := filepath.Join(t.TempDir(), "log")
	spec := command("PostToolUse", "cat >>"+log)
	spec.Observe = true
	w := jailedWorld(t, spec)
	w.completes(pay("a"))
	_, err := os.Stat(log)
	assert.ErrorIs(t, err, os.ErrNotExist)

	spec.Unjailed = true
	w.restart(halter.DeclareHook(spec))
	w.completes(pay("b"))
	assert.Contains(t, read(t, log), `"stdout":"paid b"`)
}

func TestAScriptsDenialCountsAfterOtherOutput(t *testing.T) {
	w := jailedWorld(t, command("PreToolUse", `echo warning; grep -q '"what":"a"' && echo '{"decision":"block"}' || echo '{ not JSON'`))
	w.completes(pay("a"), pay("b"))
	assert.Equal(t, []string{"b"}, w.ran)
}

func TestAMatcherThatIsAPermissionPatternIsRefused(t *testing.T) {
	for _, matcher := range []string{"Bash(git push:*)", "Write|Read(./.env)"} {
		_, err := halter.Open(halter.Options{Home: t.TempDir(), Hooks: []halter.Hook{halter.DeclareHook(halter.HookSpec{Name: "x", Matcher: matcher, Action: "deny"})}})
		assert.ErrorContains(t, err, "sees only a tool's name")
	}
}
