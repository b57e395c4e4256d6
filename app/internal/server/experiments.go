package server

import (
	"cmp"
	"context"
	"errors"

	"github.com/danielgtaylor/huma/v2"

	halter "github.com/halter-run/halter/app"
)

func (s *Server) experimentRoutes() {
	handle(s, s.operation("evaluate-proposal", "POST /v1/proposals/{id}/evaluate", "Run a proposal and the incumbent on a suite, and hold until that is done"), s.evaluate)
	handle(s, s.operation("evolve-loop", "POST /v1/loops/{id}/evolve", "Have a model rewrite a loop, and hold until a proposal waits for a person"), s.evolve)
}

// Experiment says how loops are tried. One that is interrupted goes on when it is sent again.
type Experiment struct {
	Suite    string  `json:"suite" minLength:"1" doc:"A file of tasks under the roots"`
	Model    string  `json:"model,omitempty"`
	Effort   string  `json:"effort,omitempty"`
	MaxTurns int     `json:"max_turns,omitempty" minimum:"1" doc:"For each run"`
	Timeout  string  `json:"timeout,omitempty" example:"10m" doc:"For each run"`
	MaxCost  float64 `json:"max_cost,omitempty" exclusiveMinimum:"0" doc:"US dollars, for the whole request"`
	Parallel int     `json:"parallel,omitempty" minimum:"1" doc:"Runs at once: 4 by default, and no more than the server's concurrency"`
}

// experiment does one at a time, so that trials at most double the server's runs.
func (s *Server) experiment(ctx context.Context, in Experiment, work func(*halter.Runtime, halter.Experiment) error) error {
	if s.draining.Load() {
		return errDraining()
	}
	suite, suiteErr := s.roots.file("suite", s.roots.dirs[0], in.Suite)
	model, modelErr := s.model("", in.Model)
	limits, limitsErr := Limits{Timeout: in.Timeout}.parse()
	if err := cmp.Or(suiteErr, modelErr, limitsErr); err != nil {
		return err
	}
	if !s.experimenting.TryLock() {
		return huma.Error429TooManyRequests("another evaluation is under way: try again when it has ended")
	}
	defer s.experimenting.Unlock()
	w, err := s.workspaces.open("")
	if err != nil {
		return err
	}
	defer w.release()

	err = work(w.Runtime, halter.Experiment{
		Suite: suite, Model: model, Effort: in.Effort, MaxTurns: in.MaxTurns, Timeout: limits.Timeout, MaxCost: in.MaxCost,
		Parallel: min(cmp.Or(in.Parallel, 4), s.config.Concurrency),
		CheckWorkspace: func(dir string) error {
			_, err := s.roots.resolve("a task's workspace", dir, "")
			return err
		},
	})
	switch {
	case errors.Is(err, halter.ErrPaused):
		return huma.Error409Conflict(err.Error())
	case err != nil && ctx.Err() != nil:
		return context.Cause(ctx)
	}
	return err
}

// Trial is an experiment on one proposal.
type Trial struct {
	Experiment
	TrainingOnly bool `json:"training_only,omitempty" doc:"Leave the holdout, and its few queries, alone"`
}

func (s *Server) evaluate(ctx context.Context, in *struct {
	ProposalPath
	Body Trial
}) (report halter.Evaluation, err error) {
	err = s.experiment(ctx, in.Body.Experiment, func(rt *halter.Runtime, x halter.Experiment) error {
		x.TrainingOnly = in.Body.TrainingOnly
		report, err = rt.EvaluateProposal(ctx, in.ID, x)
		return err
	})
	return report, err
}

// Evolution is an experiment in which a model makes the proposals.
type Evolution struct {
	Experiment
	Rounds        int    `json:"rounds,omitempty" minimum:"1" doc:"At most this many rewrites: 3 by default"`
	ProposerModel string `json:"proposer_model,omitempty"`
}

func (s *Server) evolve(ctx context.Context, in *struct {
	LoopPath
	Body Evolution
}) ([]halter.EvolveRound, error) {
	proposer, err := s.model("", in.Body.ProposerModel)
	if err != nil {
		return nil, err
	}
	var rounds []halter.EvolveRound
	err = s.experiment(ctx, in.Body.Experiment, func(rt *halter.Runtime, x halter.Experiment) error {
		rounds, err = rt.Evolve(ctx, in.ID, halter.Evolution{Experiment: x, Rounds: in.Body.Rounds, ProposerModel: proposer})
		return err
	})
	return append([]halter.EvolveRound{}, rounds...), err
}
