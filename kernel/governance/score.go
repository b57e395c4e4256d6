package governance

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/journal"
)

// Run is a trial's entry in the journal.
type Run = journal.Run

// Reader is what the runner knows about candidates and the kernel does not.
type Reader struct {
	// CandidateIn finds the program in an answer.
	CandidateIn func(answer string) contracts.Candidate
	// ZioRole is the argument with which this program runs the Zio on its standard input.
	ZioRole string
}

// Void says why a finished run tells nothing about its loop, or returns nil:
// a provider failed it, or a person stopped it. Such a run is made again.
func (g *Governor) Void(run Run) (why, err error) {
	switch run.Status {
	case event.Completed:
		return nil, nil
	case event.Cancelled:
		return errors.New("it was cancelled"), nil
	}
	tree, err := g.store.Tree(run.ID)
	for _, r := range tree {
		if f := r.Outcome.Failure; f != nil && (f.Kind == contracts.ProviderUnavailable || f.Kind == contracts.ProviderRejected) {
			return f, nil
		}
	}
	return nil, err
}

// LostTurns counts the model calls of an unfinished run that an interruption
// cut off. They were not the loop's doing, so a trial gets them back.
func (g *Governor) LostTurns(root contracts.RunID) (lost int, err error) {
	tree, err := g.store.Tree(root)
	for _, run := range tree {
		unanswered := false
		for e, err := range g.store.Events(run.ID, 0) {
			switch {
			case err != nil:
				return 0, err
			case e.ModelBegan != nil:
				lost, unanswered = lost+1, true
			case unanswered && (e.Step != nil || e.ModelEnded != nil && e.Message != nil):
				lost, unanswered = lost-1, false
			case e.Driven != nil:
				unanswered = false
			}
		}
	}
	return lost, err
}

// Submission returns the program that a run stands behind: the one that it executed, or else the one in its answer.
func (g *Governor) Submission(id contracts.RunID, reader Reader) (contracts.Candidate, error) {
	candidate, err := g.kernel.LastCandidate(id)
	if err != nil || candidate.Source != "" {
		return candidate, err
	}
	run, err := g.store.Run(id)
	return reader.CandidateIn(run.Outcome.Answer), err
}

// Score returns the one score of a finished trial, working it out if need be. It
// pays for the void runs before it, since a loop can provoke a provider's error to get another try.
func (g *Governor) Score(ctx context.Context, lease *journal.Lease, voided []Run, task Task, reader Reader) (score Score, err error) {
	stored, err := g.store.TrialScore(lease.Run)
	if err != nil {
		return score, err
	}
	if stored != nil {
		err = json.Unmarshal(stored, &score)
		return score, err
	}
	run, err := g.store.Run(lease.Run)
	if err != nil {
		return score, err
	}
	score = Score{Run: run.ID, Completed: run.Status == event.Completed, Turns: run.Usage.ModelCalls, Unpriced: run.Usage.Unpriced > 0}
	for _, r := range append(slices.Clip(voided), run) {
		score.Tokens, score.Cost = score.Tokens+r.Usage.Amount().Tokens, score.Cost+r.Usage.Cost
		if task.Split == holdout { // pruning any of them would let the same query be drawn again
			if err := g.store.Cite(r.ID, "the record of a holdout"); err != nil {
				return score, err
			}
		}
	}
	if f := run.Outcome.Failure; f != nil {
		score.Violated = f.Kind == contracts.ForgedEvidence || f.Kind == contracts.Divergence
	}
	if score.Why, err = g.examine(ctx, run, task, reader); err != nil {
		return score, err
	}
	if score.Passed = score.Why == ""; task.Split == holdout {
		score.Why = ""
	}
	return score, g.store.PutTrialScore(run.ID, encode(score))
}

// examine returns why a run does not pass, or "".
func (g *Governor) examine(ctx context.Context, run Run, task Task, reader Reader) (string, error) {
	if run.Status != event.Completed {
		f := cmp.Or(run.Outcome.Failure, &contracts.Failure{Kind: contracts.HostError})
		return fmt.Sprintf("the run failed (%s): %.1000s", f.Kind, f.Message), nil
	}
	if task.Workspace == "" {
		candidate, err := g.Submission(run.ID, reader)
		if err != nil {
			return "", err
		}
		return g.tryCases(ctx, task, candidate, reader.ZioRole)
	}
	spec, err := g.store.Spec(run.ID)
	if err != nil {
		return "", err
	}
	return g.kernel.CheckAfresh(ctx, spec, task.CheckFiles)
}

// Clear removes the stage of a finished trial.
func (g *Governor) Clear(lease *journal.Lease) error {
	run, err := g.store.Run(lease.Run)
	if err != nil || run.Dir == "" {
		return err
	}
	if run.Outcome.Fate == event.Staged {
		if err := g.kernel.Discard(lease); err != nil {
			return err
		}
	}
	spec, err := g.store.Spec(run.ID)
	if err != nil {
		return err
	}
	return g.kernel.ClearTrial(spec)
}

// Trial returns spec as that of a run on the task: unattended, with no
// tool that acts outside the stage, and never applied.
func (t Task) Trial(spec event.Spec, spawnTool string) event.Spec {
	spec.Scope, spec.Unattended, spec.Tools = journal.TrialScope, true, []string{spawnTool}
	if t.Workspace != "" {
		spec.Tools = append(spec.Tools, "shell", "read_file", "write_file", "edit_file", "search")
		spec.Workspace = &event.Workspace{Dir: t.Workspace, Check: t.Check, Review: true}
	}
	return spec
}

// Run returns a trial as it stands.
func (g *Governor) Run(id contracts.RunID) (Run, error) { return g.store.Run(id) }
