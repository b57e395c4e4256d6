package cli

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	halter "github.com/halter-run/halter/app"
)

func init() { register((*console).replayCommand) }

func (c *console) replayCommand() *cobra.Command {
	var loop string
	var steps bool
	command := &cobra.Command{
		Use: "replay RUN", Short: "Verify a run, and drive its loop again on the journal alone", GroupID: groupRuns, Args: takes("RUN"),
		Long: `Verify a run's journal, and drive its loop again on it. No model, tool or network is used.

Exit status: 0 the loop does what was recorded, 1 it differs or the journal is damaged, 2 bad usage.`,
	}
	command.Flags().StringVar(&loop, "loop", "", "find the first step at which this `loop` differs: a name or FILE.zio")
	command.Flags().BoolVar(&steps, "steps", false, "list the steps, by the numbers that fork takes")
	command.RunE = c.withStore(func(h *host, args []string) error {
		replay, err := h.Replay(command.Context(), args[0], loop)
		if err != nil {
			return err
		}
		err = c.print(replay, func() {
			if steps {
				c.out.table(stepRows(replay))
				c.out.say(plain, "")
			}
			c.reportReplay(replay, loop == "")
		})
		if err == nil && replay.Difference != nil {
			return exitFailed
		}
		return err
	})
	return command
}

func (c *console) reportReplay(replay halter.Replay, ownLoop bool) {
	verified := "the run"
	if replay.Runs > 1 {
		verified += " and " + english.Plural(replay.Runs-1, "subagent", "")
	}
	c.out.say(green, "✓ the journal is intact: %d events of %s", replay.Events, verified)
	if ownLoop && replay.OtherLoop {
		c.out.say(yellow, "· the loop %s has changed since the run was recorded; this is today's", replay.Loop)
	}
	if replay.Superseded > 0 {
		c.out.say(yellow, "· not replayed: %s under an earlier loop, before the run began afresh", english.Plural(replay.Superseded, "step", ""))
	}
	d := replay.Difference
	if d == nil {
		c.out.say(green, "✓ %s takes %s as recorded", replay.Loop, english.Plural(len(replay.Steps), "step", ""))
		return
	}
	c.out.say(red, "✗ %s differs: %s", replay.Loop, excerpt(d.Reason, evidenceLines))
	if d.Step <= len(replay.Steps) && replay.Steps[d.Step-1].Source != "" {
		c.out.say(plain, "  the recorded step came from %s", replay.Steps[d.Step-1].Source)
	}
}

// stepRows gives each step a row, and a further one for each further thing that it led to.
func stepRows(replay halter.Replay) [][]string {
	rows, sourced := [][]string{{"STEP", "PORT", "SOURCE", "WHAT HAPPENED"}}, false
	tools := map[string]string{}
	for _, step := range replay.Steps {
		row := []string{strconv.Itoa(step.Number), step.Port, step.Source, "-"}
		sourced = sourced || step.Source != ""
		happened := describeStep(step, tools)
		if len(happened) == 0 {
			rows = append(rows, row)
		}
		for _, line := range happened {
			row[3] = clip(line, 100)
			rows, row = append(rows, row), make([]string, len(row))
		}
	}
	if !sourced {
		for i, row := range rows {
			rows[i] = append(row[:2], row[3])
		}
	}
	return rows
}

// describeStep keeps the tools of the calls that it sees, by their ids, for the step that has their results.
func describeStep(step halter.Step, tools map[string]string) (lines []string) {
	for _, e := range step.Events {
		switch e.Kind {
		case halter.EventMessage:
			lines = append(lines, e.From+": "+e.Text)
		case halter.EventCallEnded:
			lines = append(lines, fmt.Sprintf("%s %s: %s", tools[e.Call], e.Status, strings.TrimPrefix(e.Text, e.Status+": ")))
		case halter.EventVerdict:
			lines = append(lines, ending(e.Status, e.Error))
		default:
			if strings.TrimSpace(e.Text) != "" {
				lines = append(lines, e.Text)
			}
		}
		for _, call := range e.Calls {
			tools[call.ID] = call.Tool
			lines = append(lines, "→ "+describeCall(call.Tool, call.Arguments))
		}
	}
	if step.Error != nil {
		lines = append(lines, ending("failed", step.Error))
	}
	return lines
}
