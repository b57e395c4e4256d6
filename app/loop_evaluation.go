package halter

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/governance"
	"github.com/halter-run/halter/kernel/turn"
	turnrunner "github.com/halter-run/halter/loop/turn-runner"
)

type (
	// Evaluation is the report of a paired comparison. Of the holdout it has only totals.
	Evaluation = governance.Report
	// EvaluationTally sums up one split of a suite.
	EvaluationTally = governance.Tally
	// EvaluationTotals sum up one side's runs on a split.
	EvaluationTotals = governance.Totals
	// EvaluationProgress is how far an evaluation has come.
	EvaluationProgress = turnrunner.Progress
	// EvolveRound is one of a model's tries at a better loop.
	EvolveRound = turnrunner.Round
)

// HoldoutQueries is how many evaluations a holdout serves.
const HoldoutQueries = governance.Queries

// ErrPaused means that a budget stopped an evaluation. The same call goes on from there.
var ErrPaused = turnrunner.ErrPaused

// Experiment says how loops are tried. Only Suite is required. An experiment
// that is interrupted goes on when it is repeated, and pays for no run twice.
type Experiment struct {
	// Suite is a file of tasks, one JSON object a line.
	Suite         string
	Model, Effort string
	// MaxTurns and Timeout bound each run, on both sides alike. By default they
	// are the incumbent's own default-max-turns or else 30, and 10 minutes.
	MaxTurns int
	Timeout  time.Duration
	// MaxCost caps, in US dollars, what this call spends in all. Unset, it is 10 and binds only models with a known price.
	MaxCost float64
	// Parallel is how many runs go on at once: 4 by default.
	Parallel int
	// TrainingOnly spares the holdout a query, and so can qualify nothing. Evolve decides that for itself.
	TrainingOnly bool
	// CheckWorkspace, if set, may refuse the folder of one of the suite's tasks, before anything runs.
	CheckWorkspace func(dir string) error
	// Progress, if set, is called by one goroutine at a time.
	Progress func(EvaluationProgress)
}

const (
	defaultTrialTurns   = 30
	defaultTrialTimeout = 10 * time.Minute
	defaultParallel     = 4
	maxParallel         = 256
	defaultRounds       = 3
)

// EvaluateProposal runs a proposal and the version that it would replace, and adds the report to its evidence.
func (rt *Runtime) EvaluateProposal(ctx context.Context, id string, x Experiment) (Evaluation, error) {
	p, err := rt.Proposal(id)
	if err != nil {
		return Evaluation{}, err
	}
	m := turnrunner.Match{Proposal: id, Incumbent: event.Spec{Loop: p.Loop}, Proposed: event.Spec{Loop: p.Loop}}
	if m.Incumbent.Program, err = rt.governor().Program(p.Parent); err == nil {
		m.Proposed.Program, err = rt.governor().Program(p.Version)
	}
	if err != nil {
		return Evaluation{}, err
	}
	return rt.evaluate(ctx, m, x, x.Model)
}

// Contender is a loop, named as in a Request, on a model. An empty Model is the experiment's.
type Contender struct{ Loop, Model string }

// CompareLoops evaluates any two loops or models in the same way. No approval can rest on it.
func (rt *Runtime) CompareLoops(ctx context.Context, incumbent, proposed Contender, x Experiment) (Evaluation, error) {
	var m turnrunner.Match
	if err := cmp.Or(rt.setLoop(&m.Incumbent, incumbent.Loop), rt.setLoop(&m.Proposed, proposed.Loop)); err != nil {
		return Evaluation{}, err
	}
	proposedModel := cmp.Or(proposed.Model, x.Model)
	x.Model = cmp.Or(incumbent.Model, x.Model)
	return rt.evaluate(ctx, m, x, proposedModel)
}

func (rt *Runtime) evaluate(ctx context.Context, m turnrunner.Match, x Experiment, proposedModel string) (Evaluation, error) {
	evaluator, err := rt.evaluator(x, &m.Incumbent, &m.Proposed, proposedModel)
	if err != nil {
		return Evaluation{}, err
	}
	return evaluator.Evaluate(ctx, m, !x.TrainingOnly)
}

// Evolution says how a model is to improve a loop.
type Evolution struct {
	Experiment
	// Rounds bounds the proposer's tries: 3 by default.
	Rounds int
	// ProposerModel is the experiment's by default.
	ProposerModel string
}

// Evolve has a model rewrite a loop from its failures on the training split,
// and evaluates each rewrite, until one waits for a person. It never approves.
// It returns no rounds if the loop fails no training task.
func (rt *Runtime) Evolve(ctx context.Context, name string, v Evolution) ([]EvolveRound, error) {
	if v.Rounds < 0 {
		return nil, turn.Invalid(fmt.Errorf("there cannot be %d rounds", v.Rounds))
	}
	incumbent, proposer := event.Spec{}, event.Spec{Loop: "text"}
	_, err := rt.Loop(name)
	if err := cmp.Or(err, rt.setLoop(&incumbent, name)); err != nil {
		return nil, err
	}
	evaluator, err := rt.evaluator(v.Experiment, &incumbent, &proposer, cmp.Or(v.ProposerModel, v.Model))
	if err != nil {
		return nil, err
	}
	proposer.Limits.Timeout = defaultTrialTimeout
	return evaluator.Evolve(ctx, incumbent, proposer, cmp.Or(v.Rounds, defaultRounds))
}

// evaluator also gives the incumbent and the other spec their models, and the same limits.
func (rt *Runtime) evaluator(x Experiment, incumbent, other *event.Spec, otherModel string) (*turnrunner.Evaluator, error) {
	if x.Parallel < 0 || x.Parallel > maxParallel {
		return nil, turn.Invalid(fmt.Errorf("from 1 to %d runs can go on at once, not %d", maxParallel, x.Parallel))
	}
	suite, err := governance.ReadSuite(x.Suite)
	if err != nil {
		return nil, err
	}
	for _, task := range slices.Concat(suite.Training, suite.Holdout) {
		if task.Workspace != "" && x.CheckWorkspace != nil {
			if err := x.CheckWorkspace(task.Workspace); err != nil {
				return nil, err
			}
		}
	}
	if x.MaxTurns == 0 && incumbent.Program != nil {
		x.MaxTurns = turnrunner.DefaultMaxTurns(incumbent.Program)
	}
	limits, err := Limits{MaxTurns: x.MaxTurns, MaxCost: x.MaxCost, Timeout: x.Timeout}.or(Limits{MaxTurns: defaultTrialTurns, Timeout: defaultTrialTimeout}).stored()
	if err == nil {
		incumbent.Models, err = rt.models(Request{Model: x.Model, Effort: x.Effort})
	}
	if err == nil {
		other.Models, err = rt.models(Request{Model: otherModel, Effort: x.Effort})
	}
	if err != nil {
		return nil, turn.Invalid(err)
	}
	for _, spec := range []*event.Spec{incumbent, other} {
		// A fallback would make the sides differ by more than what is compared.
		spec.Limits, spec.Models = limits, event.Models{Main: spec.Models.Main, Effort: x.Effort}
	}
	e := &turnrunner.Evaluator{Runner: rt.runner, Governor: rt.governor(), Suite: suite, Parallel: cmp.Or(x.Parallel, defaultParallel), Report: x.Progress}
	if e.Report == nil {
		e.Report = func(EvaluationProgress) {}
	}
	e.Fund(cmp.Or(limits.MaxCost, event.Dollars(DefaultMaxCost)))
	return e, nil
}
