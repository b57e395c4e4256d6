package cli

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	halter "github.com/halter-run/halter/app"
)

// maxChangesShown keeps a run that touched thousands of files from burying its answer.
const maxChangesShown = 40

// report prints how a run came out and returns its exit status. Shown is the reply that progress ended with.
func (c *console) report(run halter.Run, shown string) error {
	c.err.endLine()
	var lost error
	if c.json {
		lost = c.print(run, nil)
	} else if answer := run.Answer; run.Status == halter.Completed && answer != "" && (answer != shown || !c.out.sharesFile(c.err)) {
		_, lost = io.WriteString(c.out, strings.TrimSuffix(answer, "\n")+"\n")
	}
	summarize(c.err, run)
	switch run.Status {
	case halter.Completed:
		if lost != nil {
			return fmt.Errorf("%w; `halter resume %s` prints the answer again", lost, run.ID)
		}
		return nil
	case halter.Failed:
		return exitFailed
	case halter.Cancelled:
		return exitCancelled
	}
	return exitWaiting
}

// summarize says what a run changed and used, where it stands, and what to type next.
func summarize(to *stream, run halter.Run) {
	listChanges(to, run)
	if run.Usage.InputTokens > 0 || run.Status == halter.Completed {
		to.say(dim, "%s", describeUsage(run.Usage))
	}
	switch run.Status {
	case halter.Failed:
		to.say(red, "%s", ending(string(run.Status), run.Error))
	case halter.Cancelled:
		to.say(yellow, "cancelled")
	}
	sayWhatNext(to, run)
}

func sayWhatNext(to *stream, run halter.Run) {
	for _, gate := range run.Gates {
		describeGate(to, gate)
		if isApproval(gate) {
			to.say(plain, "  halter approve %s\n  halter deny %[1]s --reason TEXT", gate.ID)
		}
	}
	where := whereToType(run)
	switch {
	case run.Parent != "", run.Status == halter.Running && !run.Interrupted:
	case !run.Status.Final():
		to.say(plain, "to go on%s:\n  halter resume %s", where, run.ID)
	case len(run.Changes) > 0 && run.Stage == "staged":
		to.say(plain, "next%s:\n  halter diff %s\n  halter apply %[2]s\n  halter discard %[2]s", where, run.ID)
	case run.Stage == "half-applied":
		to.say(plain, "to finish or to go back%s:\n  halter apply %s\n  halter undo %[2]s", where, run.ID)
	case run.Stage == "half-undone":
		to.say(plain, "to finish%s:\n  halter undo %s", where, run.ID)
	case len(run.Changes) > 0 && run.Applied:
		to.say(dim, "to review or revert%s:\n  halter diff %s\n  halter undo %[2]s", where, run.ID)
	}
}

// whereToType names the one machine of a fleet on which commands find the run's files.
func whereToType(run halter.Run) string {
	if run.Machine == "" {
		return ""
	}
	return ", on the machine " + run.Machine
}

func ending(status string, failure *halter.RunError) string {
	if failure == nil {
		return status
	}
	return fmt.Sprintf("%s (%s): %s", status, failure.Kind, excerpt(failure.Message, evidenceLines))
}

func listChanges(to *stream, run halter.Run) {
	if len(run.Changes) == 0 {
		return
	}
	files := english.Plural(len(run.Changes), "change", "")
	if run.Stage == "staged" {
		to.say(bold, "%s staged; your files are untouched:", files)
	} else {
		to.say(bold, "%s %s:", files, run.Stage)
	}
	for _, change := range run.Changes[:min(len(run.Changes), maxChangesShown)] {
		to.say(plain, "  %-8s  %s", change.Kind, strings.ReplaceAll(change.Path, "\n", `\n`))
	}
	if more := len(run.Changes) - maxChangesShown; more > 0 {
		to.say(plain, "  and %d more, which --json lists", more)
	}
}

func describeUsage(u halter.Usage) string {
	return fmt.Sprintf("%s, %s, %s tokens in, %s out, cost %s",
		english.Plural(u.ModelCalls, "model call", ""), english.Plural(u.ToolCalls, "tool call", ""),
		humanize.Comma(int64(u.InputTokens)), humanize.Comma(int64(u.OutputTokens)), dollars(u.CostUSD))
}

func dollars(amount *float64) string {
	switch {
	case amount == nil:
		return "unknown"
	case *amount > 0 && *amount < 0.1:
		return fmt.Sprintf("$%.4f", *amount)
	}
	return fmt.Sprintf("$%.2f", *amount)
}

// describeGate shows the exact call that waits, uncut.
func describeGate(to *stream, gate halter.Gate) {
	switch {
	case isApproval(gate):
		to.say(yellow, "%s needs approval: %s", gate.Tool, gate.Reason)
		to.say(plain, "%s", indent("    ", exactArguments(gate.Arguments)))
	case !gate.Until.IsZero():
		to.say(yellow, "waiting until %s: %s", gate.Until.Local().Format(time.DateTime), gate.Reason)
	default:
		to.say(yellow, "waiting: %s", gate.Reason)
	}
}
