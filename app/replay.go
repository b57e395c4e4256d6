package halter

import (
	"cmp"
	"context"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/turn"
	turnrunner "github.com/halter-run/halter/loop/turn-runner"
)

// Replay is the result of running a loop on a run's journal.
type Replay struct {
	ID    string `json:"id"`
	Loop  string `json:"loop"`
	Steps []Step `json:"steps"`
	// Difference is nil if the loop took every step as it was recorded.
	Difference *turnrunner.Difference `json:"difference"`
}

// Step is one recorded port call.
type Step struct {
	Number int    `json:"number"`
	Port   string `json:"port"`
	// Source is the place in a Zio program that caused it.
	Source string    `json:"source,omitempty"`
	Error  *RunError `json:"error,omitempty"`
	// Events are the messages, replies, results and verdicts that it led to.
	Events []Event `json:"events,omitempty"`
}

// Replay verifies a run's hash chain, and drives its loop again on the journal
// alone: no model, tool or network is used. With another loop, it finds the
// first step at which that one would have differed.
func (rt *Runtime) Replay(ctx context.Context, id, loop string) (Replay, error) {
	recording, err := rt.kernel.OpenRecording(ctx, contracts.RunID(id))
	if err != nil {
		return Replay{}, err
	}
	defer recording.Abandon()
	spec := recording.Spec
	if err := rt.setLoop(&spec, loop); err != nil {
		return Replay{}, err
	}
	replay := Replay{ID: id, Loop: spec.Loop, Steps: make([]Step, len(recording.Steps))}
	for i, step := range recording.Steps {
		replay.Steps[i] = Step{Number: i + 1, Port: step.Port, Source: step.Source, Error: errorView(step.Failure)}
		for _, e := range step.Caused {
			replay.Steps[i].Events = append(replay.Steps[i].Events, eventView(recording.ID, spec.RefSpace, e))
		}
	}
	replay.Difference, err = rt.runner.Replay(ctx, recording, spec)
	return replay, err
}

// ForkRequest says where a fork leaves its source, and how it differs.
type ForkRequest struct {
	// Step is the first that the fork takes afresh. It shares those before.
	Step int
	// Model and Loop, unless empty, replace the source's.
	Model, Loop string
}

// Fork starts a new run, in a new thread and with a fresh budget, that goes on
// from one of another run's steps. Its files are the workspace's as they are
// now, not as they were at that step.
func (rt *Runtime) Fork(id string, request ForkRequest) (Run, error) {
	spec, task, err := rt.kernel.ForkSpec(contracts.RunID(id), request.Step)
	if err == nil {
		err = rt.setLoop(&spec, request.Loop)
	}
	if err != nil {
		return Run{}, err
	}
	route, err := rt.hosts.Gateway.Route(cmp.Or(request.Model, spec.Models.Main))
	if err != nil {
		return Run{}, turn.Invalid(err)
	}
	spec.Models.Main = route.ID()
	return rt.admit(spec, task, "")
}
