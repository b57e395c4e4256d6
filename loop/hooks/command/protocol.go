// Package command runs the user's scripts as hooks, in Claude Code's protocol:
// JSON on standard input, and an exit status or JSON for the answer.
package command

import (
	"fmt"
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
