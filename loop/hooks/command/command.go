package command

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/loop/hooks"
)

// DefaultTimeout is longer than a Go hook's, since scripts run formatters and tests.
const DefaultTimeout = time.Minute

// Command is a hook's shell line.
type Command struct {
	Line string
	// Dir is the folder of the file that declares the hook, or empty. Scripts in it can be named by relative paths.
	Dir string
	// Event, if it is the protocol's name for the point, keeps the hook to that very event.
	Event string
	// Environ is the user's environment. A jailed command gets none of it.
	Environ           []string
	Unjailed, Lenient bool
	Timeout           time.Duration

	script string
	env    []string
}

// Load reads the scripts that the line names. It returns all that defines the command, for a version.
func (c *Command) Load() (definition string, err error) {
	if c.script, c.env, err = c.prepare(); err != nil {
		return "", err
	}
	return c.script + strings.Join(c.env, "\x00"), nil
}

// Check runs the command as a gate or a mutator.
func (c *Command) Check(ctx context.Context, e hooks.Event, sink hooks.TrustedSink) error {
	ended, err := c.run(ctx, e, sink.Jail)
	if err != nil {
		return err
	}
	return answer(e.Point, ended, c.Lenient, sink)
}

// Observe runs the command as an observer.
func (c *Command) Observe(ctx context.Context, e hooks.Event, jail hooks.Jail) error {
	ended, err := c.run(ctx, e, jail)
	if err == nil && ended.ExitCode != 0 && !c.Lenient {
		err = exitError(ended)
	}
	return err
}

func (c *Command) run(ctx context.Context, e hooks.Event, jail hooks.Jail) (none contracts.HookOutput, err error) {
	if PointOf(c.Event) != "" && eventName(e) != c.Event {
		return none, nil
	}
	run := jail.RunJailed
	if c.Unjailed {
		run = func(ctx context.Context, command contracts.HookCommand) (contracts.HookOutput, error) {
			return runOnHost(ctx, command, e.Run.Dir, c.Environ)
		}
	}
	cwd := cmp.Or(e.Run.Dir, ".")
	if e.Run.Dir != "" && !c.Unjailed {
		// The stage is at the workspace's path in some tiers only, and scripts open the paths that they are given.
		here, err := run(ctx, contracts.HookCommand{Script: "pwd", Timeout: c.Timeout})
		if err != nil {
			return none, err
		} else if here.ExitCode != 0 {
			return none, exitError(here)
		}
		cwd = strings.TrimSuffix(here.Stdout, "\n")
	}
	stdin, err := encode(e, cwd)
	if err != nil {
		return none, err
	}
	env := append([]string{"CLAUDE_PROJECT_DIR=" + cwd}, c.env...)
	return run(ctx, contracts.HookCommand{Script: c.script, Stdin: stdin, Env: env, Timeout: c.Timeout})
}
