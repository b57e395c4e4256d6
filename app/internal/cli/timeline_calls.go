package cli

import (
	"cmp"
	"encoding/json"
	"strings"

	halter "github.com/halter-run/halter/app"
	"github.com/halter-run/halter/contracts"
)

type openCall struct {
	halter.ToolCall
	started bool
}

func (t *timeline) callStarted(e halter.Event) {
	call := t.calls[e.Call]
	if call == nil {
		return
	}
	call.started = true
	t.say(bold, "→ %s", describeCall(call.Tool, call.Arguments))
	if t.full && e.Text != "" {
		t.say(dim, "  %s", e.Text)
	}
}

func (t *timeline) callEnded(h *host, e halter.Event) {
	call := t.calls[e.Call]
	if call == nil { // a fork's source asked for it
		call = &openCall{ToolCall: halter.ToolCall{Tool: e.Tool}}
	}
	delete(t.calls, e.Call)
	if !call.started {
		t.say(bold, "→ %s", describeCall(call.Tool, call.Arguments))
	}
	if call.Tool == "spawn" {
		t.catchUpChildren(h)
	}
	result := strings.TrimPrefix(e.Text, e.Status+": ")
	if execution := new(contracts.Execution); call.Tool == contracts.ExecuteTool && json.Unmarshal([]byte(result), execution) == nil {
		result = cmp.Or(execution.Error, execution.Output)
	}
	switch {
	case e.Status == "refused": // its text says so, and holds the fix
		t.say(yellow, "  %s", clip(e.Text, 4*lineWidth))
	case e.Status != "completed":
		t.say(yellow, "  %s: %s", e.Status, excerpt(strings.TrimPrefix(result, "error: "), 3))
	case t.full:
		t.say(dim, "  %s", strings.TrimSuffix("completed: "+clip(result, lineWidth), ": "))
	}
	if call.Tool == "shell" && e.Status == "completed" {
		t.losses(e.Text)
	}
}

// losses shows what a command did that will never reach the user's files, which the end of its result tells.
func (t *timeline) losses(result string) {
	for line := range strings.Lines(result) {
		if note, found := strings.CutPrefix(line, "[not kept: "); found {
			note, _, _ = strings.Cut(strings.TrimSuffix(strings.TrimSpace(note), "]"), ". ")
			t.say(yellow, "  not kept: %s", clip(note, 4*lineWidth))
		}
	}
}

// describeCall is a call on one line: a built-in tool with its main argument, and any other with all of them.
func describeCall(tool, arguments string) string {
	var main struct{ Command, Pattern, Path, URL, Task, Language string }
	switch tool {
	case "shell", "search", "read_file", "write_file", "edit_file", "fetch", "spawn", contracts.ExecuteTool:
		_ = json.Unmarshal([]byte(arguments), &main) // broken arguments are shown as they are
	}
	return clip(tool+" "+cmp.Or(main.Command, main.Pattern, main.Path, main.URL, main.Task, main.Language, arguments), lineWidth)
}
