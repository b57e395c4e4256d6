package cli

import (
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	halter "github.com/halter-run/halter/app"
)

func init() { register((*console).forkCommand) }

func (c *console) forkCommand() *cobra.Command {
	var request halter.ForkRequest
	command := &cobra.Command{
		Use: "fork RUN --at STEP", Short: "Go on from one of a run's steps, as a new run", GroupID: groupRuns, Args: takes("RUN"),
		Long: `Go on from one of a run's steps, as a new run with a thread and a budget of its own.
It works on your files as they are now, not as they were at that step.`,
		Example: "  halter replay RUN --steps\n  halter fork RUN --at 9 --model PROVIDER/NAME",
	}
	f := command.Flags()
	f.IntVar(&request.Step, "at", 0, "the first `step` to take afresh, as replay --steps numbers them")
	f.StringVarP(&request.Model, "model", "m", "", "another `model`, as PROVIDER/NAME")
	f.StringVar(&request.Loop, "loop", "", "another `loop`: a name or FILE.zio")
	command.RunE = c.withRun(func(h *host, source halter.Run, _ []string) error {
		if !f.Changed("at") {
			return usagef("--at is missing: `halter replay %s --steps` lists the steps", source.ID)
		}
		replay, err := h.Replay(command.Context(), source.ID, request.Loop)
		if err != nil {
			return err
		}
		signals := catchSignals()
		fork, err := h.Fork(source.ID, request)
		if err != nil {
			return err
		}
		c.err.say(dim, "run %s, a fork of %s at step %d", fork.ID, source.ID, request.Step)
		if fork.Dir != "" {
			c.err.say(plain, "it starts from %s as it is now; %s", fork.Dir, sourceChanges(source))
		}
		if d := replay.Difference; d != nil && d.Step < request.Step {
			c.err.say(yellow, "%s starts from its beginning, on the conversation so far: %s", fork.Loop, clip(d.Reason, lineWidth))
		}
		t := c.newTimeline(fork.ID)
		for _, step := range replay.Steps { // the fork may run calls that its source asked for
			for _, e := range step.Events {
				for _, call := range e.Calls {
					t.calls[call.ID] = &openCall{ToolCall: call}
				}
			}
		}
		return c.follow(signals, h, t)
	})
	return command
}

// sourceChanges says whether what a fork's source did to the files is in the workspace.
func sourceChanges(source halter.Run) string {
	changes := "the source's changes to " + english.Plural(len(source.Changes), "path", "")
	switch {
	case source.Status == halter.Running:
		return "the source is still running, and none of its changes are in it"
	case len(source.Changes) == 0:
		return "the source left no changes"
	case source.Applied:
		return changes + " were applied, those of its later steps too"
	case source.Stage == "staged":
		return changes + " were left staged, and the fork does not get that stage"
	}
	return changes + " were " + source.Stage + ", so they are not in it"
}
