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
	ID   string `json:"id"`
	Loop string `json:"loop"`
	// OtherLoop is true unless that is exactly the loop that was recorded: it is another, or has been upgraded.
	OtherLoop bool `json:"other_loop"`
	// Runs and Events count what was verified, of the run and its descendants.
	Runs   int    `json:"runs"`
	Events int    `json:"events"`
	Steps  []Step `json:"steps"`
	// Superseded counts the steps of an earlier loop, before the run began afresh. They are not replayed.
	Superseded int `json:"superseded,omitempty"`
	// Difference is nil if the loop took every step as it was recorded.
	Difference *Difference `json:"difference"`
}

// Difference is the first step at which a loop does not do what was recorded.
type Difference = turnrunner.Difference

// Step is one recorded port call.
type Step struct {
	Number int    `json:"number"`
	Port   string `json:"port"`
	// Run took the step. A fork's first steps are its source's.
	Run string `json:"run"`
	// Source is the place in a Zio program that caused it.
	Source string    `json:"source,omitempty"`
	Error  *RunError `json:"error,omitempty"`
	// Events are the messages, replies, results and verdicts that it led to.
	Events []Event `json:"events,omitempty"`
}

// Replay verifies the hash chains of a run and its descendants, and drives its
// loop again on the journal alone: no model, tool or network is used. With
// another loop, it finds the first step at which that one would have differed.
func (rt *Runtime) Replay(ctx context.Context, id, loop string) (replay Replay, err error) {
	if replay.Runs, replay.Events, err = rt.kernel.Verify(contracts.RunID(id)); err != nil {
		return Replay{}, err
	}
	recording, err := rt.kernel.OpenRecording(ctx, contracts.RunID(id))
	if err != nil {
		return Replay{}, err
	}
	defer recording.Abandon()
	spec := recording.Spec
	if err := rt.setLoop(&spec, loop); err != nil {
		return Replay{}, err
	}
	digest, difference, err := rt.runner.Replay(ctx, recording, spec)
	if err != nil {
		return Replay{}, err
	}
	replay.ID, replay.Loop, replay.OtherLoop = id, spec.Loop, recording.Loop() != "" && digest != recording.Loop()
	replay.Steps, replay.Superseded, replay.Difference = stepViews(recording.Steps), recording.Superseded, difference
	return replay, nil
}

func stepViews(steps []turn.RecordedStep) []Step {
	views := make([]Step, len(steps))
	for i, step := range steps {
		views[i] = Step{Number: i + 1, Port: step.Port, Run: string(step.Run), Source: step.Source, Error: errorView(step.Failure)}
		for _, e := range step.Caused {
			views[i].Events = append(views[i].Events, eventView(step.Run, step.RefSpace, e))
		}
	}
	return views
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
// now, not as they were at that step. A loop that would not have taken the
// shared steps starts from its beginning, on the conversation that they led to.
func (rt *Runtime) Fork(id string, request ForkRequest) (Run, error) {
	ctx := context.Background()
	source, err := rt.kernel.OpenRecording(ctx, contracts.RunID(id))
	if err != nil {
		return Run{}, err
	}
	defer source.Abandon()
	spec, err := source.ForkSpec(request.Step)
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

	digest, difference, err := rt.runner.Replay(ctx, source, spec)
	if err != nil {
		return Run{}, err
	}
	if difference == nil || difference.Step >= request.Step {
		spec.Fork.Loop = digest
	}
	return rt.admit(spec, source.Task(), "")
}
