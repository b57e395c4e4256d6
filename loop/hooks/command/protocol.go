// Package command runs the user's scripts as hooks, in Claude Code's protocol:
// JSON on standard input, and an exit status or JSON for the answer.
package command

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/loop/hooks"
)

// The protocol's events.
const (
	preToolUse  = "PreToolUse"
	postToolUse = "PostToolUse"
	stop        = "Stop"
)

func events() map[string]contracts.Point {
	return map[string]contracts.Point{preToolUse: contracts.BeforeTool, postToolUse: contracts.AfterTool, stop: contracts.BeforeExit}
}

// PointOf returns the point of one of the protocol's events, or "".
func PointOf(event string) contracts.Point { return events()[event] }

// EventAt returns the protocol's event at a point, or "".
func EventAt(point contracts.Point) string {
	for event, at := range events() {
		if at == point {
			return event
		}
	}
	return ""
}

// eventName tells a failed call and a child's exit apart, as the protocol does.
func eventName(e hooks.Event) string {
	switch {
	case e.Point == contracts.AfterTool && e.Status != contracts.CallCompleted:
		return "PostToolUseFailure"
	case e.Point == contracts.BeforeExit && e.Run.Parent != "":
		return "SubagentStop"
	}
	return EventAt(e.Point)
}

// alias returns the protocol's name for a tool, and its names for the tool's arguments.
func alias(tool string) (string, map[string]string) {
	switch tool {
	case "shell":
		return "Bash", nil
	case "read_file":
		return "Read", map[string]string{"path": "file_path"}
	case "write_file":
		return "Write", map[string]string{"path": "file_path"}
	case "edit_file":
		return "Edit", map[string]string{"path": "file_path", "old": "old_string", "new": "new_string"}
	case "search":
		return "Grep", nil
	case "fetch":
		return "WebFetch", nil
	case "spawn":
		return "Task", map[string]string{"task": "prompt", "agent": "subagent_type"}
	}
	if strings.Contains(tool, "__") {
		return "mcp__" + tool, nil
	}
	return tool, nil
}

// Matcher compiles a matcher, which is tried on both of a tool's names. Names
// joined by | must match whole, and anything else is a regular expression. It
// is nil for a matcher that takes every tool.
func Matcher(pattern string) (func(tool string) bool, error) {
	if pattern == "" || pattern == "*" {
		return nil, nil
	}
	if regexp.MustCompile(`(^|\|)(Bash|Read|Write|Edit|Grep|WebFetch|Task)\(.*\)($|\|)`).MatchString(pattern) {
		return nil, fmt.Errorf("matcher: %q would fit no call, since a matcher sees only a tool's name: test the arguments in when, or in the script", pattern)
	}
	if !strings.ContainsAny(pattern, `\.+*?()[]{}^$`) {
		pattern = "^(" + strings.NewReplacer(" ", "", ",", "|").Replace(pattern) + ")$"
	}
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("matcher: %w", err)
	}
	return func(tool string) bool {
		name, _ := alias(tool)
		return compiled.MatchString(tool) || compiled.MatchString(name) || tool == "spawn" && compiled.MatchString("Agent")
	}, nil
}

type input struct {
	SessionID      contracts.ThreadID `json:"session_id"`
	TranscriptPath string             `json:"transcript_path"`
	Cwd            string             `json:"cwd"`
	PermissionMode string             `json:"permission_mode"`
	Event          string             `json:"hook_event_name"`
	RunID          contracts.RunID    `json:"halter_run_id"`
	Scope          string             `json:"halter_scope"`

	ToolName     string         `json:"tool_name,omitempty"`
	ToolUseID    string         `json:"tool_use_id,omitempty"`
	ToolInput    map[string]any `json:"tool_input,omitzero"`
	ToolResponse *response      `json:"tool_response,omitempty"`
	Error        string         `json:"error,omitempty"`

	StopHookActive *bool   `json:"stop_hook_active,omitempty"`
	LastMessage    *string `json:"last_assistant_message,omitempty"`
}

// response has the fields that scripts read of any tool's. A shell's two streams are one.
type response struct {
	Success  bool   `json:"success"`
	Stdout   string `json:"stdout"`
	Stderr   string `json:"stderr"`
	FilePath string `json:"filePath,omitempty"`
}

// encode writes an event for a script whose working folder is cwd. It escapes no
// more than it must, since scripts grep their input for text such as && and >.
func encode(e hooks.Event, cwd string) ([]byte, error) {
	in := input{
		SessionID: e.Run.Thread, TranscriptPath: "/dev/null", Cwd: cwd, PermissionMode: "default",
		Event: eventName(e), RunID: e.Run.ID, Scope: e.Run.Scope, ToolUseID: e.Key,
	}
	var file string
	if e.Point == contracts.BeforeExit {
		in.StopHookActive, in.LastMessage = &e.DeniedBefore, &e.Text
	} else {
		args, err := e.Args()
		if err != nil {
			return nil, err
		}
		in.ToolName, in.ToolInput, file = translate(e.Tool, args, cwd)
	}
	if e.Point == contracts.AfterTool {
		in.ToolResponse = &response{Success: e.Status == contracts.CallCompleted, Stdout: e.Text, FilePath: file}
		if !in.ToolResponse.Success {
			in.Error = e.Text
		}
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(in)
	return []byte(out.String()), err
}

// translate adds the protocol's arguments to a call's own, and returns the file that it names.
func translate(tool string, args map[string]any, cwd string) (name string, _ map[string]any, file string) {
	name, renamed := alias(tool)
	for ours, theirs := range renamed {
		if value, given := args[ours]; given {
			args[theirs] = value
		}
	}
	if given, ok := args["path"].(string); ok && renamed["path"] != "" {
		if file = path.Clean(given); !path.IsAbs(file) {
			file = path.Join(cwd, file)
		}
		args["file_path"] = file
	}
	return name, args, file
}

type output struct {
	Continue      *bool  `json:"continue"`
	StopReason    string `json:"stopReason"`
	SystemMessage string `json:"systemMessage"`
	Decision      string `json:"decision"`
	Reason        string `json:"reason"`
	Specific      struct {
		Decision     string          `json:"permissionDecision"`
		Reason       string          `json:"permissionDecisionReason"`
		Context      string          `json:"additionalContext"`
		UpdatedInput json.RawMessage `json:"updatedInput"`
	} `json:"hookSpecificOutput"`
}

// The exit statuses that mean something.
const (
	statusBlock = 2
	// From this one up, the shell could not run the script, or a signal ended it.
	statusNotRun = 126
)

// answer carries a script's answer to its sink. An "allow" is no more than a pass.
func answer(point contracts.Point, ended contracts.HookOutput, lenient bool, sink hooks.TrustedSink) error {
	block := sink.Deny
	if point == contracts.AfterTool {
		block = sink.AddContext // the tool has run, and the protocol shows the model the objection
	}
	var out output
	var malformed error
	if text := strings.TrimSpace(ended.Stdout); strings.HasPrefix(text, "{") {
		malformed = json.Unmarshal([]byte(text), &out)
	} else if _, rest, found := strings.Cut(text, "\n{"); found {
		// A warning that comes before a denial must not lose it. Text that is not JSON sets nothing.
		_ = json.Unmarshal([]byte("{"+rest), &out)
	}
	stderr := strings.TrimSpace(ended.Stderr)
	reason := cmp.Or(out.Specific.Reason, out.Reason, out.StopReason, stderr, "the hook's command objected")
	switch {
	case ended.ExitCode == statusBlock:
		block(cmp.Or(stderr, reason))
		return nil
	case ended.ExitCode != 0:
		failure := exitError(ended)
		// After a tool a script guards nothing, and formatters and linters fail as a matter of course.
		if ended.ExitCode < 0 || ended.ExitCode >= statusNotRun || !lenient && point != contracts.AfterTool {
			return failure
		}
		sink.Note(failure.Error())
	case malformed != nil:
		return fmt.Errorf("its output starts like JSON and is not: %w", malformed)
	case out.SystemMessage != "":
		sink.Note(out.SystemMessage)
	}

	if out.Continue != nil && !*out.Continue {
		if point != contracts.BeforeExit { // there, stopping is what the run is about to do
			block(reason)
		}
		return nil
	}
	for _, decision := range []string{out.Decision, out.Specific.Decision} {
		switch decision {
		case "", "allow", "approve":
		case "deny", "block":
			block(reason)
		case "ask", "defer":
			sink.Ask(reason)
		default:
			return fmt.Errorf("it decided %q, which is none of allow, ask, deny and block", decision)
		}
	}
	if updated := string(out.Specific.UpdatedInput); point == contracts.BeforeTool && updated != "" && updated != "null" {
		sink.Deny("the hook accepts this call only with this input: " + updated)
	}
	if out.Specific.Context != "" && point == contracts.AfterTool {
		sink.AddContext(out.Specific.Context)
	}
	return nil
}

func exitError(ended contracts.HookOutput) error {
	return fmt.Errorf("its command exited with status %d: %s", ended.ExitCode, cmp.Or(strings.TrimSpace(ended.Stderr), "no message"))
}
