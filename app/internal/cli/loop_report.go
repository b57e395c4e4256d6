package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	halter "github.com/halter-run/halter/app"
)

// short is as much of a digest as a person needs.
func short[Digest ~string](digest Digest) string { return fmt.Sprintf("%.12s", digest) }

func showLoop(to *stream, loop *halter.Loop) {
	rows := [][]string{{"loop", loop.Name}, {"version", short(loop.Active)}, {"cost bound", fmt.Sprintf("%g times the incumbent's", loop.CostBound)}}
	for _, file := range slices.Sorted(maps.Keys(loop.Zones)) {
		rows = append(rows, []string{string(loop.Zones[file]), file})
	}
	to.table(rows)
	if len(loop.Proposals) > 0 {
		rows = [][]string{{}, {"PROPOSAL", "STATUS", "AUTHOR", "NOTE"}}
		for _, p := range loop.Proposals {
			rows = append(rows, []string{p.ID, string(p.Status), p.Author, clip(p.Note, 60)})
		}
		to.table(rows)
	}
	rows = [][]string{{}, {"WHEN", "WHO", "WHAT", "VERSION", "PROPOSAL", "EVIDENCE", "NOTE"}}
	for _, e := range loop.History {
		rows = append(rows, []string{e.At.Local().Format(time.DateTime), e.By, string(e.Action), short(e.Version), cmp.Or(e.Proposal, "-"), cmp.Or(strings.Join(e.Evaluations, " "), "-"), clip(e.Note, 60)})
	}
	to.table(rows)
}

func showVersion(to *stream, version halter.LoopVersion) {
	to.say(dim, ";; version %s", version.ID)
	if version.Author != "" {
		to.say(dim, "%s", strings.TrimSuffix(";; by "+version.Author+", from "+short(version.Parent), ", from "))
	}
	for _, file := range slices.Sorted(maps.Keys(version.Sources)) {
		to.say(bold, "\n;; file: %s", file)
		to.write(plain, version.Sources[file])
	}
	to.endLine()
}

func showLoopDiff(to *stream, diff halter.LoopDiff) {
	if len(diff.Edits) == 0 {
		to.say(plain, "the code is the same")
	}
	for _, edit := range diff.Edits {
		at := edit.New
		if at == nil {
			at = edit.Old
		}
		to.say(bold, "%s", strings.TrimSpace(at.String()+"  "+strings.Join(edit.Path, " > ")))
		if edit.Old != nil {
			to.say(red, "%s", indent("- ", edit.Old.Text))
		}
		if edit.New != nil {
			to.say(green, "%s", indent("+ ", edit.New.Text))
		}
	}
	if len(diff.Gained) > 0 {
		to.say(yellow, "gains %s", strings.Join(diff.Gained, ", "))
	}
	if len(diff.Lost) > 0 {
		to.say(plain, "no longer uses %s", strings.Join(diff.Lost, ", "))
	}
}

func (c *console) showEvidence(p *halter.Proposal, diff halter.LoopDiff) {
	rows := [][]string{{"loop", p.Loop}, {"version", short(p.Version)}, {"replaces", short(p.Parent)}, {"author", p.Author}, {"note", p.Note}}
	for _, touch := range p.Touches {
		rows = append(rows, []string{string(touch.Zone), touch.What})
	}
	rows = append(rows, []string{"consent", p.ConsentedBy}, []string{"declined", p.Reason})
	c.out.table(slices.DeleteFunc(rows, func(row []string) bool { return row[1] == "" }))
	c.out.say(plain, "")
	showLoopDiff(c.out, diff)
	for _, report := range p.Evaluations {
		showEvaluation(c.out, report)
	}
	if p.Status != halter.Qualified {
		c.sayStanding(p)
		return
	}
	c.out.say(bold, "proposal %s: %s", p.ID, p.Status)
	c.err.say(dim, "next: halter loop approve %s, or halter loop decline %[1]s", p.ID)
}

func (c *console) sayStanding(p *halter.Proposal) {
	c.out.say(bold, "proposal %s: %s", p.ID, p.Status)
	switch p.Status {
	case halter.NeedsConsent:
		c.err.say(dim, "it %s. Read it with `halter loop show %s`; `halter loop consent %[2]s` lets it be tried", p.Touches[0].What, p.ID)
	case halter.NeedsEvaluation:
		c.err.say(dim, "next: halter loop eval %s --suite FILE", p.ID)
	case halter.Qualified:
		c.err.say(dim, "next: halter loop show %s, then approve or decline it", p.ID)
	}
}

func showEvaluation(to *stream, r halter.Evaluation) {
	old, next := r.Incumbent, r.Proposed
	to.say(plain, "\nevaluation %s: suite %s, %d turns a run", r.ID, short(r.Suite), r.MaxTurns)
	to.table([][]string{{"old", old.Loop, short(old.Version), old.Model}, {"new", next.Loop, short(next.Version), next.Model}})
	if strings.HasPrefix(old.Model, "script/") || strings.HasPrefix(next.Model, "script/") {
		to.say(yellow, "these figures come from a scripted model")
	}
	rows := [][]string{{}, {"SPLIT", "SIDE", "PASSED", "RATE (95%)", "FALSE CLAIMS", "TURNS", "COST"}}
	add := func(split string, tally *halter.EvaluationTally) {
		for i, t := range []halter.EvaluationTotals{tally.Incumbent, tally.Proposed} {
			rows = append(rows, []string{
				split, []string{"old", "new"}[i], fmt.Sprintf("%d/%d", t.Passed, tally.Tasks),
				fmt.Sprintf("%.0f%% (%.0f-%.0f%%)", 100*t.Rate, 100*t.Interval.Low, 100*t.Interval.High),
				strconv.Itoa(t.FalseClaims), strconv.Itoa(t.Turns), dollars(t.CostUSD),
			})
		}
	}
	if add("training", &r.Training); r.Holdout != nil {
		add("holdout", r.Holdout)
	}
	to.table(append(rows, nil))

	var won []string
	for _, task := range r.Cases {
		switch task.Outcome {
		case "won":
			won = append(won, task.Task)
		case "lost":
			to.say(red, "lost %s in run %s: %s", task.Task, task.ProposedRun, clip(task.Why, 120))
		}
	}
	if won != nil {
		to.say(green, "won in training: %s", strings.Join(won, ", "))
	}
	if r.Holdout != nil {
		to.say(plain, "this was query %d of the holdout's %d", r.Query, halter.HoldoutQueries)
	}
	for _, gate := range r.Gates {
		if gate.Passed {
			to.say(green, "pass  %-9s  %s", gate.Name, gate.Detail)
		} else {
			to.say(red, "FAIL  %-9s  %s", gate.Name, gate.Detail)
		}
	}
	to.say(plain, "")
}
