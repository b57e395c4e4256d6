package cli

import (
	"bufio"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	halter "github.com/halter-run/halter/app"
)

func init() { register((*console).listCommand, (*console).showCommand) }

func (c *console) listCommand() *cobra.Command {
	const screenful = 20
	var limit uint
	command := &cobra.Command{Use: "list", Short: "List runs, newest first", GroupID: groupRuns, Args: takes()}
	command.Flags().UintVarP(&limit, "limit", "n", 0, fmt.Sprintf("list at most `N` runs, or all with 0 (default %d at a terminal, and otherwise all)", screenful))
	command.RunE = c.withStore(func(h *host, _ []string) error {
		cut := c.out.terminal && !c.json && !command.Flags().Changed("limit")
		if cut {
			limit = screenful
		}
		runs := h.Runs(halter.ListOptions{Limit: int(limit)})
		if c.json {
			return c.printRuns(runs)
		}
		switch count, err := c.tabulateRuns(runs); {
		case err != nil:
			return err
		case count == 0:
			c.err.say(plain, "no runs yet; start one with `halter run TASK`")
		case cut && count == screenful:
			c.err.say(dim, "these are the latest %d; --limit 0 lists all", screenful)
		}
		return nil
	})
	return command
}

// tabulateRuns aligns a long table a part at a time, so that it starts at once and is never held whole.
func (c *console) tabulateRuns(runs iter.Seq2[halter.Run, error]) (count int, err error) {
	const part = 1000
	rows := [][]string{{"RUN", "STATUS", "STARTED", "COST", "TASK"}}
	for run, err := range runs {
		if err != nil {
			return count, err
		}
		rows = append(rows, []string{run.ID, standing(run), humanize.Time(run.CreatedAt), dollars(run.Usage.CostUSD), clip(run.Title, 60)})
		if count++; count%part == 0 {
			c.out.table(rows)
			rows = rows[:0]
		}
	}
	if count > 0 {
		c.out.table(rows)
	}
	return count, nil
}

// printRuns writes a JSON array as its runs are read. After an error it is left unclosed.
func (c *console) printRuns(runs iter.Seq2[halter.Run, error]) error {
	out, separator, indentation := bufio.NewWriterSize(c.out, 64<<10), "", ""
	if c.out.terminal {
		indentation = "  "
	}
	_ = out.WriteByte('[') // Flush reports the last writes' errors
	for run, err := range runs {
		if err != nil {
			return err
		}
		text, err := encode(run, indentation)
		if err == nil {
			_, err = out.WriteString(separator + printable(strings.TrimSuffix(text, "\n")))
		}
		if separator = ","; err != nil {
			return err
		}
	}
	_, _ = out.WriteString("]\n")
	return out.Flush()
}

func standing(run halter.Run) string {
	switch {
	case run.Interrupted:
		return "interrupted"
	case run.Status.Final() && run.Stage == "staged" && len(run.Changes) > 0:
		return string(run.Status) + ", staged"
	}
	return string(run.Status)
}

func (c *console) showCommand() *cobra.Command {
	return &cobra.Command{
		Use: "show RUN", Short: "Show a run and what happened in it", GroupID: groupRuns, Args: takes("RUN"),
		RunE: c.withStore(func(h *host, args []string) error {
			run, err := h.Get(args[0])
			if err != nil {
				return err
			}
			if c.json {
				return c.print(run, nil)
			}
			var facts [][]string
			for _, fact := range [][]string{
				{"run", run.ID}, {"status", standing(run)}, {"started", run.CreatedAt.Local().Format(time.DateTime)},
				{"thread", run.Thread}, {"parent", run.Parent}, {"folder", run.Dir},
				{"model", run.Model}, {"loop", run.Loop}, {"isolation", run.Isolation},
				{"machine", run.Machine}, {"waits for", run.WaitsFor},
			} {
				if fact[1] != "" {
					facts = append(facts, fact)
				}
			}
			c.out.table(facts)
			c.out.say(plain, "")

			t := c.newTimeline(run.ID)
			t.to, t.full = c.out, true
			err = t.catchUp(h)
			c.out.say(plain, "")
			if len(run.Result) > 0 {
				c.out.say(plain, "result: %s", run.Result)
			}
			summarize(c.out, run)
			return err
		}),
	}
}
