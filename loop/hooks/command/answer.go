package command

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/loop/hooks"
)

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
