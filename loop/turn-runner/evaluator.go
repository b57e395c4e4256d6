package turnrunner

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/governance"
	"github.com/halter-run/halter/kernel/turn"
)

// Progress is how far an evaluation has come. It tells no outcome.
type Progress struct {
	// Phase is "training", "holdout" or "proposing".
	Phase string `json:"phase"`
	Done  int    `json:"done"`
	Total int    `json:"total"`
}

// Evaluator drives the runs of evaluations on one suite, under one cap on cost.
// The kernel scores and judges them.
type Evaluator struct {
	Runner   *Runner
	Governor *governance.Governor
	Suite    *governance.Suite
	Parallel int
	// Report is called by one goroutine at a time.
	Report func(Progress)

	purse purse
	share event.Money
}

// Fund sets what the evaluator may spend. It comes before any other call.
func (e *Evaluator) Fund(maxCost event.Money) {
	e.purse.settled.L, e.purse.free, e.share = &e.purse.mu, maxCost, max(maxCost/event.Money(e.Parallel), 1)
}

// Match is two sides with the same limits.
type Match struct {
	// Proposal is empty for a mere comparison.
	Proposal            string
	Incumbent, Proposed event.Spec
}

func sideOf(spec event.Spec) governance.Side {
	side := governance.Side{Loop: spec.Loop, Model: spec.Models.Main}
	if spec.Program != nil {
		side.Version = governance.DigestOf(spec.Program)
	}
	return side
}

func (e *Evaluator) terms(m Match) (governance.Terms, error) {
	if err := cmp.Or(e.Runner.Ready(m.Incumbent), e.Runner.Ready(m.Proposed)); err != nil {
		return governance.Terms{}, err
	}
	incumbent, _ := e.fingerprint(m.Incumbent) // Ready has found both drivers
	proposed, _ := e.fingerprint(m.Proposed)
	if incumbent == proposed {
		return governance.Terms{}, turn.Invalid(errors.New("the two sides are the same loop on the same model"))
	}
	return governance.Terms{
		ID: string(governance.DigestOf([]event.Digest{e.Suite.Digest, incumbent, proposed})[:12]), Proposal: m.Proposal,
		Suite: e.Suite.Digest, Incumbent: sideOf(m.Incumbent), Proposed: sideOf(m.Proposed), MaxTurns: m.Incumbent.Limits.MaxTurns,
	}, nil
}

// Evaluate runs both sides on the training split and then, if asked, on the holdout.
func (e *Evaluator) Evaluate(ctx context.Context, m Match, withHoldout bool) (governance.Report, error) {
	terms, err := e.terms(m)
	if err == nil {
		err = e.Governor.Begin(ctx, terms, e.Suite, withHoldout)
	}
	if err != nil {
		return governance.Report{}, err
	}
	pairs, err := e.pairs(ctx, m, e.Suite.Training, false)
	if err == nil && withHoldout {
		if err = e.Governor.Query(terms, e.Suite); err == nil {
			var sealed []governance.Pair
			sealed, err = e.pairs(ctx, m, e.Suite.Holdout, true)
			pairs = append(pairs, sealed...)
		}
	}
	if err != nil {
		return governance.Report{}, err
	}
	return e.Governor.Conclude(terms, e.Suite, pairs)
}

func (e *Evaluator) pairs(ctx context.Context, m Match, tasks []governance.Task, holdout bool) ([]governance.Pair, error) {
	phase := "training"
	if holdout {
		phase = "holdout"
	}
	scores, err := e.scores(ctx, phase, tasks, m.Incumbent, m.Proposed)
	pairs := make([]governance.Pair, len(tasks))
	for i, task := range tasks {
		pairs[i] = governance.Pair{Task: task.ID, Holdout: holdout, MustPass: task.MustPass, Incumbent: scores[2*i], Proposed: scores[2*i+1]}
	}
	return pairs, err
}

// scores runs each task on every side in turn, so that the sides meet the same
// weather at the provider. After an error it lets the runs under way finish.
func (e *Evaluator) scores(ctx context.Context, phase string, tasks []governance.Task, sides ...event.Spec) ([]governance.Score, error) {
	scores := make([]governance.Score, len(tasks)*len(sides))
	progress := Progress{Phase: phase, Total: len(scores)}
	e.Report(progress)

	var workers sync.WaitGroup
	var mu sync.Mutex
	var failure error
	next := 0
	for range min(e.Parallel, len(scores)) {
		workers.Go(func() {
			mu.Lock()
			defer mu.Unlock()
			for failure == nil && next < len(scores) {
				i := next
				next++
				mu.Unlock()
				score, err := e.score(ctx, sides[i%len(sides)], tasks[i/len(sides)])
				mu.Lock()
				if scores[i], failure = score, cmp.Or(failure, err); err == nil {
					progress.Done++
					e.Report(progress)
				}
			}
		})
	}
	workers.Wait()
	return scores, failure
}
