package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	halter "github.com/halter-run/halter/app"
)

func init() { register((*console).modelsCommand) }

func (c *console) modelsCommand() *cobra.Command {
	var dir string
	var all bool
	command := &cobra.Command{
		Use: "models [TEXT]", Short: "List models, with their windows and prices", GroupID: groupSetup, Args: cobra.MaximumNArgs(1),
		Long: "List the models of the providers that are set up, and each other provider's default.\nWith TEXT, list every model whose name contains it. Prices are in US dollars per million tokens.",
		RunE: func(_ *cobra.Command, args []string) error {
			h, err := c.open(dir)
			if err != nil {
				return err
			}
			defer h.Close()
			models := slices.DeleteFunc(h.Models(), func(m halter.ModelInfo) bool {
				if len(args) > 0 {
					return !strings.Contains(strings.ToLower(m.ID), strings.ToLower(args[0]))
				}
				return !all && !m.Ready && !m.Default
			})
			return c.print(models, func() {
				if len(models) > 0 {
					c.out.table(modelRows(models))
				}
				c.err.say(dim, "%d listed; --all lists the whole catalogue, and a name that is not in it works too", len(models))
			})
		},
	}
	addDirFlag(command, &dir)
	command.Flags().BoolVar(&all, "all", false, "list the models of every provider")
	return command
}

func modelRows(models []halter.ModelInfo) [][]string {
	rows := [][]string{{"MODEL", "WINDOW", "$/M IN", "$/M OUT", "NOTE"}}
	for _, m := range models {
		row := []string{m.ID, "?", "?", "?", ""}
		if m.ContextWindow != nil {
			row[1] = humanize.Comma(int64(*m.ContextWindow))
		}
		if m.InputPrice != nil {
			row[2], row[3] = fmt.Sprintf("%.4g", *m.InputPrice), fmt.Sprintf("%.4g", *m.OutputPrice)
		}
		switch {
		case !m.Ready && m.KeyEnv != "":
			row[4] = "needs " + m.KeyEnv
		case m.Default:
			row[4] = "default"
		}
		rows = append(rows, row)
	}
	return rows
}
