package builtin

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/sandbox"
	"github.com/halter-run/halter/kernel/tool"
)

const shellDescription = "Run a bash command in the workspace and return its output. " +
	"Each call starts a new shell in the workspace's root, with no terminal and empty input. " +
	"Processes started in the background keep running."

// longestCommand bounds timeout_s.
const longestCommand = 24 * time.Hour

type shellArguments struct {
	Command  string  `json:"command"`
	TimeoutS float64 `json:"timeout_s,omitempty" jsonschema:"seconds after which the command is killed"`
}

// Shell returns the tool that runs commands in box. Unconfined commands each need a person's approval.
func Shell(box *sandbox.Sandbox) tool.Tool {
	shell := tool.Typed("shell", shellDescription, tool.Mutating, func(ctx context.Context, _ tool.Call, in shellArguments) (tool.Result, error) {
		if in.TimeoutS < 0 || in.TimeoutS > longestCommand.Seconds() {
			return tool.Result{}, contracts.Failf(contracts.InvalidCall, "timeout_s is in seconds, from 0 to %.0f", longestCommand.Seconds())
		}
		began := time.Now()
		result, err := box.Exec(ctx, sandbox.Command{Script: in.Command, Timeout: time.Duration(in.TimeoutS * float64(time.Second))})
		if err != nil && result.Output != "" {
			err = fmt.Errorf("%w, after this output:\n%s", err, result.Output)
		}
		if err != nil {
			return tool.Result{}, err
		}
		return describeExit(result, box.Losses(in.Command, time.Since(began))), nil
	})
	if shell.Asks = box.Isolation() == sandbox.None; shell.Asks {
		shell.Description += " Name the workspace's files by relative paths: an absolute one would bypass the stage."
	}
	return shell
}

func describeExit(result sandbox.Result, losses []string) tool.Result {
	text := result.Output
	note := func(line string) {
		if text != "" && !strings.HasSuffix(text, "\n") {
			text += "\n"
		}
		text += "[" + line + "]"
	}
	switch {
	case result.TimedOut:
		note("timed out and was killed; give a larger timeout_s, or run it in the background")
	case result.ExitCode != 0:
		note(fmt.Sprintf("exit status %d", result.ExitCode))
	case text == "":
		note("no output")
	}
	if result.Hint != "" {
		note(result.Hint)
	}
	for _, loss := range losses {
		note("not kept: " + loss)
	}
	return tool.Result{Text: text, Failed: result.TimedOut || result.ExitCode != 0}
}
