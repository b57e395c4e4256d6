package turnrunner

import (
	"context"
	"fmt"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/turn"
	loophost "github.com/halter-run/halter/loop/loop-host"
)

// Difference is the first step at which a loop does not do what was recorded.
type Difference struct {
	Step   int    `json:"step"`
	Reason string `json:"reason"`
}

// Replay drives the loop that spec names through a recording, with no model,
// tool or hook. It returns the loop's digest, and no difference if the loop
// takes every step as it was recorded and ends as the run did.
func (r *Runner) Replay(ctx context.Context, recording *turn.Recording, spec event.Spec) (event.Digest, *Difference, error) {
	driver, err := r.Drivers.Driver(spec)
	if err != nil {
		return "", nil, turn.Invalid(err)
	}
	accepted := func() bool { return recording.Completed && !recording.Replaying() }
	exit := contain(recording.Run, func() contracts.Exit {
		return play(driver, &guard{next: loophost.Replayer(recording)}, accepted)
	})
	if ctx.Err() != nil {
		return "", nil, context.Cause(ctx)
	}
	if reason := differs(recording, exit); reason != "" {
		return digest(driver), &Difference{recording.Served() + 1, reason}, nil
	}
	return digest(driver), nil, nil
}

// differs says how a loop that has stopped departs from the recording, or returns "".
func differs(r *turn.Recording, exit contracts.Exit) string {
	_, failure := r.Ending(exit)
	step, ended := r.Served()+1, r.Ended
	failed := ended != nil && ended.Status == event.Failed && !r.Completed
	at := func(format string, args ...any) string {
		return fmt.Sprintf("at step %d the loop ", step) + fmt.Sprintf(format, args...)
	}

	// The loop has asked for a step past the journal's end.
	if failure == nil {
		switch {
		case r.Completed:
			return at("goes on, though the run had completed")
		case failed && !ended.Halted:
			return at("goes on, though the run's own loop gave up there (%s)", ended.Failure.Kind)
		}
		return ""
	}

	ends := at("ends (%s: %s)", failure.Kind, failure.Message)
	switch {
	case r.Signal() == contracts.Halted && failure.Kind == contracts.Divergence:
		return failure.Message
	case step <= len(r.Steps):
		return ends + ", but the journal has a call to " + r.Steps[step-1].Port
	case r.Parked:
		return ends + ", but the run went on to wait at a gate"
	case failed && ended.Failure.Kind != failure.Kind && ended.Failure.Kind != contracts.Timeout:
		return ends + ", but the run failed with " + string(ended.Failure.Kind)
	}
	// A cancellation, a timeout or a crash can come at any moment, so what would have followed is unknown.
	return ""
}
