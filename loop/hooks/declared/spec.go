// Package declared turns hooks that are written down, in a [[hooks]] table or
// in Go, into rules, commands and WASM guests of the class that their origin has.
package declared

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/loop/hooks"
	"github.com/halter-run/halter/loop/hooks/command"
)

// Spec is a hook as it is written down. It has one of Action, Limit, Context,
// Redact, Command and WASM. It cannot name its class.
type Spec struct {
	Name string
	// On is a point, or one of Claude Code's PreToolUse, PostToolUse and Stop.
	// It is after_tool for Redact, before_prompt for Context, and otherwise before_tool, unless set.
	On contracts.Point
	// Matcher keeps the hook to some tools, as Claude Code's does: "Edit|Write", "github__.*".
	Matcher string
	// When is a CEL condition for a rule. Empty is true.
	When string

	// Action is "deny" or "ask".
	Action contracts.Action
	Reason string

	// Limit caps the calls within a sliding Window or, with the CEL number Amount, their sum.
	Limit  float64
	Window time.Duration
	Amount string
	// Counter, if set, keys the cap in place of its class and name.
	Counter string

	// Context is added to what the model reads.
	Context string
	// Redact is a regular expression. Its matches are taken out of results.
	Redact string

	// Command is a shell line that speaks Claude Code's hook protocol.
	Command string
	// Unjailed runs it on the host, with the user's own authority.
	Unjailed bool
	// Lenient lets the call through when the command exits with a status of its own other than 2.
	Lenient bool
	// WASM is the path of a guest, within Dir.
	WASM string
	// Observe makes a command or a guest an observer.
	Observe bool
	Timeout time.Duration

	// Dir is the folder that holds the hook's scripts or guest, if that is not the workspace.
	Dir string
	// Source is where the hook is written, as FILE:LINE, for errors.
	Source string
}

// Kind is what a Spec declares.
type Kind string

// The kinds.
const (
	Gate      Kind = "gate"
	Cap       Kind = "cap"
	Context   Kind = "context"
	Redaction Kind = "redact"
	Command   Kind = "command"
	WASM      Kind = "wasm"
)

// Kind is empty unless the spec is of exactly one.
func (s Spec) Kind() (kind Kind) {
	for k, set := range map[Kind]bool{
		Gate: s.Action != "" && s.Limit == 0, Cap: s.Limit != 0, Context: s.Context != "",
		Redaction: s.Redact != "", Command: s.Command != "", WASM: s.WASM != "",
	} {
		if set && kind != "" {
			return ""
		} else if set {
			kind = k
		}
	}
	return kind
}

// Point is where the hook attaches.
func (s Spec) Point() contracts.Point {
	usual := contracts.BeforeTool
	if s.Redact != "" {
		usual = contracts.AfterTool
	} else if s.Context != "" {
		usual = contracts.BeforePrompt
	}
	return cmp.Or(command.PointOf(string(s.On)), s.On, usual)
}

// Validate finds the mistakes that need no compiling.
func (s Spec) Validate() error {
	kind, point := s.Kind(), s.Point()
	program := kind == Command || kind == WASM
	for _, rule := range []struct {
		broken  bool
		message string
	}{
		{s.Name == "", "give it a name"},
		{kind == "", "give exactly one of action, limit, context, redact, command and wasm"},
		{s.Action != "" && s.Action != contracts.Deny && s.Action != contracts.Ask, `the action is "deny" or "ask": a hook cannot allow`},
		{s.Action == contracts.Ask && (kind != Gate || point != contracts.BeforeTool), "only a rule at before_tool, with no limit, can ask"},
		{kind == Cap && point != contracts.BeforeTool, "a limit counts calls, so it belongs at before_tool"},
		{kind == Cap && !(s.Limit > 0 && s.Limit <= hooks.MaxLimit), fmt.Sprintf("a limit is above 0 and at most %g", hooks.MaxLimit)},
		{kind == Cap && s.Window <= 0, `a limit needs a window, such as "1h"`},
		{kind != Cap && (s.Window != 0 || s.Amount != ""), "window and amount go with a limit"},
		{s.Amount != "" && s.When == "" && s.Matcher == "", "say which calls have the amount, with when or matcher"},
		{kind == Context && point != contracts.BeforePrompt && point != contracts.AfterTool, "context is added at before_prompt or after_tool"},
		{len(s.Context) > hooks.MaxContext, fmt.Sprintf("its context is over the limit of %d KiB", hooks.MaxContext>>10)},
		{kind == Redaction && point != contracts.AfterTool, "only a result can be redacted, at after_tool"},
		{kind == Command && command.EventAt(point) == "", "a command runs at before_tool, after_tool or before_exit"},
		{kind != Command && (s.Unjailed || s.Lenient), "sandbox and lenient go with a command"},
		{program && (s.When != "" || s.Reason != ""), "a command or a guest decides for itself: use matcher, not when and reason"},
		{!program && (s.Observe || s.Timeout != 0), "observe and timeout go with a command or a guest"},
		{s.Timeout < 0, "its timeout is negative"},
	} {
		if rule.broken {
			return errors.New(rule.message)
		}
	}
	return nil
}
