package cli

import (
	"errors"

	"github.com/spf13/cobra"

	halter "github.com/halter-run/halter/app"
)

func init() { register((*console).runCommand, (*console).resumeCommand) }

func (c *console) runCommand() *cobra.Command {
	var flags requestFlags
	command := &cobra.Command{
		Use: "run [flags] TASK", Short: "Do a task in a sandbox", GroupID: groupRuns, Args: takes("TASK"),
		Long: `Do a task in a sandbox. The changes reach your files only when the run completes.
TASK "-" reads standard input. The answer goes to standard output, and progress to standard error.

Exit status: 0 completed, 1 failed, 2 bad usage or configuration, 3 waiting, 130 cancelled.`,
		Example: `  halter run --check "go test ./..." --protect "*_test.go" "Fix the failing test"`,
		RunE: func(_ *cobra.Command, args []string) error {
			task, err := c.text(args[0])
			if err != nil {
				return err
			}
			request, err := flags.request(task)
			if err != nil {
				return err
			}
			h, err := c.open(request.Workspace.Dir)
			if err != nil {
				return err
			}
			defer h.Close()
			return c.start(h, request)
		},
	}
	flags.addTo(command)
	return command
}

func (c *console) start(h *host, request halter.Request) error {
	signals := catchSignals()
	run, err := h.Start(request)
	if err != nil {
		return err
	}
	c.err.say(dim, "run %s", run.ID)
	if request.Model == "" && h.options.Model == "" {
		c.err.say(dim, "using %s, the default for the one key that is set; --model names another", run.Model)
	}
	return c.follow(signals, h, c.newTimeline(run.ID))
}

func (c *console) resumeCommand() *cobra.Command {
	var limits halter.Limits
	command := &cobra.Command{
		Use: "resume RUN", Short: "Go on with a run that waits or was interrupted", GroupID: groupRuns, Args: takes("RUN"),
		RunE: c.withRun(func(h *host, run halter.Run, _ []string) error { return c.resume(h, run.ID, limits) }),
	}
	addLimitFlags(command, &limits)
	return command
}

// resume drives a run on from where it stands, and reports on it as run does.
func (c *console) resume(h *host, id string, limits halter.Limits) error {
	signals, t := catchSignals(), c.newTimeline(id)
	_ = t.skipHistory(h) // a damaged journal shows in the run's own error
	err := h.Resume(id, limits)
	if errors.Is(err, halter.ErrConflict) {
		run, _ := h.Get(id)
		_ = c.print(run, func() {})
	}
	if err != nil {
		return err
	}
	return c.follow(signals, h, t)
}
