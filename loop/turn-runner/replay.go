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
// tool or hook, and returns nil if it takes every step as it was recorded.
func (r *Runner) Replay(ctx context.Context, recording *turn.Recording, spec event.Spec) (*Difference, error) {
	driver, err := r.Drivers.Driver(spec)
	if err != nil {
		return nil, turn.Invalid(err)
	}
	recorded := len(recording.Steps)
	exit := contain(recording.Run, func() contracts.Exit {
		return play(driver, &guard{next: loophost.Replayer(recording)}, func() bool { return recording.Served() == recorded })
	})
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}

	next := recording.Served() + 1
	switch _, failure := recording.Ending(exit); {
	case recording.Signal() == contracts.Halted:
		return &Difference{next, failure.Message}, nil
	case next <= recorded:
		return &Difference{next, fmt.Sprintf("at step %d the loop ends, but the journal has a call to %s", next, recording.Steps[next-1].Port)}, nil
	case recording.Signal() != "" && recording.Completed:
		return &Difference{next, fmt.Sprintf("at step %d the loop goes on, though the run had completed", next)}, nil
	}
	return nil, nil
}
