package cli

import (
	"context"

	"github.com/spf13/cobra"

	halter "github.com/halter-run/halter/app"
)

func init() { register((*console).cancelCommand, (*console).steerCommand) }

func (c *console) cancelCommand() *cobra.Command {
	return &cobra.Command{
		Use: "cancel RUN", Short: "Stop a run, with its commands and subagents", GroupID: groupRuns, Args: takes("RUN"),
		RunE: func(_ *cobra.Command, args []string) error {
			h, _, err := c.openRun(args[0])
			if isUsage(err) { // a mistake in the configuration must not keep a run going
				h, err = c.openStore()
			}
			if err != nil {
				return err
			}
			defer h.Close()
			run, err := h.Cancel(context.Background(), args[0])
			if err != nil {
				return err
			}
			return c.print(run, func() {
				if run.Status != halter.Cancelled {
					c.err.say(plain, "run %s had already %s", run.ID, run.Status)
					return
				}
				summarize(c.err, run)
			})
		},
	}
}

func (c *console) steerCommand() *cobra.Command {
	return &cobra.Command{
		Use: "steer RUN TEXT", Short: "Send a message that the model reads before its next call", GroupID: groupRuns, Args: takes("RUN", "TEXT"),
		RunE: c.withRun(func(h *host, run halter.Run, rest []string) error {
			text, err := c.text(rest[0])
			if err == nil {
				err = h.Steer(run.ID, text)
			}
			if err != nil {
				return err
			}
			return c.print(run, func() { c.err.say(plain, "sent; the model reads it before its next call") })
		}),
	}
}
