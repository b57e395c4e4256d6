package turnrunner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/governance"
	"github.com/halter-run/halter/kernel/turn"
	loophost "github.com/halter-run/halter/loop/loop-host"
)

// Round is one try at a better loop.
type Round struct {
	// Run is the proposer's.
	Run string `json:"run"`
	// Refusal says why its reply did not become a proposal.
	Refusal  string               `json:"refusal,omitempty"`
	Proposal *governance.Proposal `json:"proposal,omitempty"`
}

// WaitsForPerson reports whether the round made a proposal that does.
func (r Round) WaitsForPerson() bool { return r.Proposal != nil && r.Proposal.WaitsForPerson() }

// Evolve has a model rewrite a loop until a proposal waits for a person, or the
// rounds are used up. It makes no round for a loop that fails no training task.
//
// The proposer learns nothing of the holdout but that it is asked again. So what
// it would try next is settled before any query, and the queries' levels add up.
func (e *Evaluator) Evolve(ctx context.Context, incumbent, proposer event.Spec, limit int) (rounds []Round, err error) {
	if err := errors.Join(e.Runner.Ready(incumbent), e.Runner.Ready(proposer)); err != nil {
		return nil, err
	}
	brief, err := e.brief(ctx, incumbent)
	if err != nil || brief.Failures == nil {
		return nil, err
	}
	proposer.System = loophost.EvolveSystem()
	proposer = governance.Task{}.Trial(proposer, loophost.SpawnTool)
	for len(rounds) < limit {
		e.Report(Progress{"proposing", len(rounds), limit})
		run, _, err := e.finish(ctx, proposer, brief.Text(), "")
		if err != nil {
			return rounds, err
		}
		round, earlier, err := e.try(ctx, incumbent, run)
		if rounds, brief.Earlier = append(rounds, round), append(brief.Earlier, earlier); err != nil || round.WaitsForPerson() {
			return rounds, err
		}
	}
	return rounds, nil
}

// brief gathers what the proposer is shown: the loop, and its failures on the training split.
func (e *Evaluator) brief(ctx context.Context, incumbent event.Spec) (b loophost.EvolveBrief, err error) {
	loop, err := e.Governor.Loop(incumbent.Loop)
	if err != nil {
		return b, err
	}
	if len(e.Suite.Training) == 0 {
		return b, turn.Invalid(errors.New(`the suite has nothing to learn from: give some tasks "split": "train"`))
	}
	if err := e.Governor.Begin(ctx, governance.Terms{}, e.Suite, true); err != nil {
		return b, err
	}
	scores, err := e.scores(ctx, "training", e.Suite.Training, incumbent)
	if err != nil {
		return b, err
	}
	b = loophost.EvolveBrief{Tasks: len(scores), MaxTurns: incumbent.Limits.MaxTurns, CostBound: loop.CostBound}
	for _, file := range slices.Sorted(maps.Keys(incumbent.Program.Sources)) {
		b.Modules = append(b.Modules, loophost.EvolveModule{File: file, Zone: string(loop.Zones.Of(file)), Source: incumbent.Program.Sources[file]})
	}
	for i, score := range scores {
		if score.Passed {
			continue
		}
		candidate, err := e.Governor.Submission(score.Run, reader())
		if err != nil {
			return b, err
		}
		b.Failures = append(b.Failures, loophost.EvolveFailure{Task: e.Suite.Training[i].Prompt, Program: candidate.Source, Why: score.Why})
	}
	return b, nil
}

// try takes a reply as far as it can go. Only a rewrite that gains on the training split is worth a query.
func (e *Evaluator) try(ctx context.Context, incumbent event.Spec, run governance.Run) (round Round, told loophost.EvolveAttempt, err error) {
	round.Run, told.Reply = string(run.ID), run.Outcome.Answer
	if f := run.Outcome.Failure; f != nil { // as an error it would come back each time, since no run is made twice
		round.Refusal, told.Refusal = fmt.Sprintf("the proposer's run %s failed: %v", run.ID, f), f.Message
		return round, told, nil
	}
	m := Match{Incumbent: incumbent, Proposed: incumbent}
	if m.Proposed.Program, err = rewriteIn(run.Outcome.Answer, incumbent.Program); err == nil {
		note, _, _ := strings.Cut(run.Outcome.Answer, "```")
		author := fmt.Sprintf("%s in run %s", run.Model, run.ID)
		round.Proposal, err = e.Governor.Propose(incumbent.Loop, DraftOf(incumbent.Program), DraftOf(m.Proposed.Program), author, fmt.Sprintf("%.500s", strings.TrimSpace(note)))
	}
	if governance.Refused(err) {
		round.Refusal, told.Refusal = err.Error(), err.Error()
		return round, told, nil
	}
	if err != nil || round.Proposal.Status != governance.Untested && round.Proposal.Status != governance.Failed {
		return round, told, err
	}
	m.Proposal = round.Proposal.ID
	report, err := e.Evaluate(ctx, m, false)
	if err != nil {
		return round, told, err
	}
	told.Tried, told.Won, told.Lost = true, report.Training.Won, report.Training.Lost
	for _, gate := range report.Objections() {
		told.Objections = append(told.Objections, gate.Name+": "+gate.Detail)
	}
	if told.Won > told.Lost && told.Objections == nil && round.Proposal.Status == governance.Untested {
		if _, err = e.Evaluate(ctx, m, true); err != nil {
			return round, told, err
		}
	}
	round.Proposal, err = e.Governor.Proposal(m.Proposal)
	return round, told, err
}

// rewriteIn reads each block of Zio in a reply as the file that its first line names, or else as the entry.
func rewriteIn(reply string, base *event.Program) (*event.Program, error) {
	files := map[string]string{}
	for _, block := range codeBlocks(reply) {
		if first, rest, _ := strings.Cut(block.Source, "\n"); strings.HasPrefix(first, loophost.FileMark) {
			files[strings.TrimSpace(strings.TrimPrefix(first, loophost.FileMark))] = rest + "\n"
		} else if strings.Contains(block.Source, "(defn agent-entry") {
			files[base.Entry] = block.Source + "\n"
		}
	}
	if len(files) == 0 {
		return nil, turn.Invalid(errors.New("the reply holds no module in a fenced code block"))
	}
	program, err := Rewrite(base, files)
	return program, turn.Invalid(err)
}
