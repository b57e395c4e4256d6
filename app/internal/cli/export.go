package cli

import (
	"github.com/spf13/cobra"

	halter "github.com/halter-run/halter/app"
)

func init() { register((*console).exportCommand) }

func (c *console) exportCommand() *cobra.Command {
	return &cobra.Command{
		Use: "export RUN", Short: "Print the events of a run and its subagents as JSON Lines", GroupID: groupRuns, Args: takes("RUN"),
		// The configuration names the providers' keys, which must be known to be kept out.
		RunE: c.withRun(func(h *host, run halter.Run, _ []string) error { return h.Export(run.ID, c.out) }),
	}
}
