package governance

import (
	"context"
	"fmt"
	"slices"

	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/journal"
	"github.com/halter-run/halter/kernel/turn"
)

// evaluator signs the entries that the host makes of its own measurements.
const evaluator = "halter"

// exposure notes the tasks that have been put to use. The count is kept by
// task, so renaming, reordering or extending a suite does not renew its holdout.
type exposure struct {
	// Query is the evaluation that was run on the tasks as a holdout. Without one they were trained on.
	Query string         `json:"query,omitempty"`
	Tasks []event.Digest `json:"tasks"`
}

func identities(tasks []Task) (all []event.Digest) {
	for _, task := range tasks {
		all = append(all, task.identity)
	}
	return all
}

// uses returns which tasks have been trained on, and how often each was queried before the given evaluation.
func (s *state) uses(evaluation string) (trained map[event.Digest]bool, queried map[event.Digest]int) {
	trained, queried = map[event.Digest]bool{}, map[event.Digest]int{}
	for _, e := range s.exposures {
		if e.Query == evaluation && e.Query != "" {
			break
		}
		for _, task := range e.Tasks {
			trained[task] = trained[task] || e.Query == ""
			queried[task] += count(e.Query != "")
		}
	}
	return trained, queried
}

func (s *state) checkHoldout(suite *Suite, evaluation string) error {
	if need := smallestHoldout(); len(suite.Holdout) < need {
		return turn.Invalid(fmt.Errorf("the holdout is too small ever to show a gain: it has %d tasks, and even a loop that won them all would need %d; add tasks, or use --training-only", len(suite.Holdout), need))
	}
	trained, queried := s.uses(evaluation)
	for _, task := range suite.Holdout {
		if trained[task.identity] {
			return journal.Conflictf("the task %q has been trained on, so it cannot be in a holdout", task.ID)
		}
		if queried[task.identity] >= Queries {
			return journal.Conflictf("this holdout has had all %d of its queries: move its tasks to the training split and write new ones", Queries)
		}
	}
	return nil
}

// Begin says, before anything is spent, why an evaluation cannot be made or
// could never pass. With withHoldout it does not yet use a query up.
func (g *Governor) Begin(ctx context.Context, terms Terms, suite *Suite, withHoldout bool) error {
	var workspace string
	var python bool
	for _, task := range slices.Concat(suite.Training, suite.Holdout) {
		workspace, python = max(workspace, task.Workspace), python || task.Language == "python"
	}
	if err := g.kernel.CheckScoring(ctx, suite.File, workspace, python); err != nil {
		return err
	}
	return g.decide(evaluator, func(s *state) (r *record, err error) {
		if terms.Proposal != "" {
			_, err = s.proposalIn(terms.Proposal, Untested, Failed, Qualified)
		}
		if err == nil && withHoldout {
			err = s.checkHoldout(suite, terms.ID)
		}
		trained, _ := s.uses("")
		if fresh := slices.DeleteFunc(identities(suite.Training), func(task event.Digest) bool { return trained[task] }); len(fresh) > 0 {
			r = &record{Entry: Entry{Action: exposed}, Exposure: &exposure{Tasks: fresh}}
		}
		return r, err
	})
}

// Query uses up one of a holdout's queries, before any of its tasks is run. An
// evaluation that is resumed or repeated is charged once.
func (g *Governor) Query(terms Terms, suite *Suite) error {
	return g.decide(evaluator, func(s *state) (*record, error) {
		if s.query(terms.ID) != 0 {
			return nil, nil
		}
		return &record{Entry: Entry{Action: exposed}, Exposure: &exposure{terms.ID, identities(suite.Holdout)}}, s.checkHoldout(suite, terms.ID)
	})
}

// query returns which of its holdout's queries an evaluation was, or 0.
func (s *state) query(evaluation string) (number int) {
	if i := slices.IndexFunc(s.exposures, func(e exposure) bool { return e.Query == evaluation }); i >= 0 {
		_, queried := s.uses(evaluation)
		for _, task := range s.exposures[i].Tasks {
			number = max(number, queried[task]+1)
		}
	}
	return number
}

func (s *state) report(terms Terms, pairs []Pair) Report {
	bound := DefaultCostBound
	if p := s.proposals[terms.Proposal]; p != nil {
		bound = s.loops[p.Loop].CostBound
	}
	r := Judge(terms, pairs, bound)
	if r.Holdout != nil {
		r.Query = s.query(terms.ID)
	}
	return r
}

// Conclude judges an evaluation and, if it is a proposal's, adds it to that proposal's evidence.
func (g *Governor) Conclude(terms Terms, suite *Suite, pairs []Pair) (report Report, err error) {
	if now, err := ReadSuite(suite.File); err != nil || now.Digest != suite.Digest {
		return report, journal.Conflictf("%s or one of its workspaces changed during the evaluation, so it does not count", suite.File)
	}
	err = g.decide(evaluator, func(s *state) (*record, error) {
		if report = s.report(terms, pairs); report.Holdout != nil && report.Query == 0 {
			return nil, journal.Conflictf("evaluation %s used a holdout without a query", terms.ID)
		}
		if terms.Proposal == "" {
			return nil, nil
		}
		p, err := s.proposalIn(terms.Proposal, Untested, Failed, Qualified)
		if err != nil {
			return nil, err
		}
		if terms.Incumbent.Version != p.Parent || terms.Proposed.Version != p.Version || terms.Incumbent.Model != terms.Proposed.Model {
			return nil, journal.Conflictf("evaluation %s does not compare proposal %s with its parent on one model", terms.ID, p.ID)
		}
		if slices.ContainsFunc(p.Evaluations, func(e Report) bool { return e.ID == terms.ID && (e.Holdout != nil || report.Holdout == nil) }) {
			return nil, nil
		}
		r := p.record(Evaluated, "on the training split")
		if report.Holdout != nil {
			r.Note = "on the holdout too"
		}
		r.Evaluations, r.Terms, r.Pairs = []string{terms.ID}, &terms, pairs
		return r, nil
	})
	return report, err
}
