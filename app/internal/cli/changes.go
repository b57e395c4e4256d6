package cli

import (
	"strings"

	"github.com/spf13/cobra"

	halter "github.com/halter-run/halter/app"
)

func init() {
	register(
		(*console).diffCommand,
		reviewCommand("apply", "Carry a run's staged changes over to your files", (*halter.Runtime).Apply),
		reviewCommand("discard", "Throw a run's staged changes away", (*halter.Runtime).Discard),
		reviewCommand("undo", "Put back the files that a run changed", (*halter.Runtime).Undo),
	)
}

func (c *console) diffCommand() *cobra.Command {
	return &cobra.Command{
		Use: "diff RUN", Short: "Print a run's changes as a unified diff", GroupID: groupChanges, Args: takes("RUN"),
		RunE: c.withRun(func(h *host, run halter.Run, _ []string) error {
			if !c.json && !c.out.terminal {
				return h.Diff(run.ID, c.out)
			}
			var diff strings.Builder
			if err := h.Diff(run.ID, &diff); err != nil {
				return err
			}
			data := struct {
				ID      string          `json:"id"`
				Changes []halter.Change `json:"changes"`
				Diff    string          `json:"diff"`
			}{run.ID, run.Changes, diff.String()}
			return c.print(data, func() { showDiff(c.out, "", data.Diff) })
		}),
	}
}

func showDiff(to *stream, margin, diff string) {
	styles := map[byte]style{'+': green, '-': red, '@': dim, '\\': dim, 'd': bold}
	for line := range strings.Lines(diff) {
		to.write(styles[line[0]], margin+line)
	}
}

func reviewCommand(name, short string, act func(*halter.Runtime, string) (halter.Run, error)) func(*console) *cobra.Command {
	return func(c *console) *cobra.Command {
		return &cobra.Command{
			Use: name + " RUN", Short: short, GroupID: groupChanges, Args: takes("RUN"),
			RunE: c.withRun(func(h *host, run halter.Run, _ []string) error {
				run, err := act(h.Runtime, run.ID)
				if err != nil {
					return err
				}
				return c.print(run, func() {
					if listChanges(c.err, run); len(run.Changes) == 0 {
						c.err.say(plain, "the run changed nothing")
					}
				})
			}),
		}
	}
}
