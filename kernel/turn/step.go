package turn

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"slices"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
)

// CheckpointPort is the port name of the step that saves a checkpoint.
const CheckpointPort = "checkpoint"

// Step is the one way in which a port call happens. If the journal has this
// step, Step returns its recorded result; otherwise it calls do and records
// the result or *contracts.Failure. Any other error from do halts the run.
func Step[Request, Result any](r *Run, port string, request Request, do func() (Result, error)) (Result, error) {
	r.stepping.Lock()
	defer r.stepping.Unlock()
	var none Result
	if signal := r.Signal(); signal != "" {
		return none, signal
	}
	asked, err := encode(request)
	if err != nil {
		return none, r.Halt(contracts.Failf(contracts.LoopError, "the loop's request to the %s port is not valid: %v", port, err))
	}
	step := &event.Step{Port: port, Ask: crc32.ChecksumIEEE(asked)}
	if len(r.unserved) > 0 {
		return serve[Result](r, step)
	}
	if err := r.allowStep(); err != nil {
		return none, err
	}

	r.mu.Lock()
	step.Source = r.source
	r.mu.Unlock()
	result, err := do()
	if err == nil {
		step.Result, err = encode(result)
	}
	if err != nil {
		failure, ok := errors.AsType[*contracts.Failure](err)
		if !ok || r.Signal() != "" {
			return none, r.Halt(contracts.Failf(contracts.HostError, "%v", err))
		}
		step.Failure = r.cleanFailure(failure)
		step.Failure.Evidence = r.ref(r.seq + 1)
	}
	r.record(event.Event{Step: step})
	r.log.CommitSoon()
	if step.Failure != nil {
		return none, new(*step.Failure) // a copy, because the loop could change it
	}
	return result, nil
}

// encode gives nothing for an empty object, which is what most steps ask and many return.
func encode[T any](value T) (json.RawMessage, error) {
	encoded, err := json.Marshal(value)
	if string(encoded) == "{}" {
		return nil, err
	}
	return encoded, err
}

func serve[Result any](r *Run, asked *event.Step) (result Result, err error) {
	recorded, number := r.unserved[0], r.steps-len(r.unserved)+1
	switch {
	case recorded.Port != asked.Port:
		return result, r.Halt(contracts.Failf(contracts.Divergence, "at step %d the loop called the %s port, but the journal has a call to %s", number, asked.Port, recorded.Port))
	case recorded.Ask != asked.Ask:
		return result, r.Halt(contracts.Failf(contracts.Divergence, "at step %d the loop asked the %s port for something other than the journal has", number, asked.Port))
	}
	r.unserved[0], r.unserved = nil, r.unserved[1:]
	if recorded.Failure != nil {
		return result, new(*recorded.Failure)
	}
	if recorded.Result != nil && json.Unmarshal(recorded.Result, &result) != nil {
		return result, r.Halt(contracts.Failf(contracts.Divergence, "the result of step %d does not fit the %s port", number, asked.Port))
	}
	return result, nil
}

// allowStep stops a loop that calls ports for ever without using turns.
func (r *Run) allowStep() error {
	if r.lease == nil {
		return r.stop(contracts.Suspended) // a recording has come to its end
	}
	if r.accepted != nil {
		return r.Halt(contracts.Failf(contracts.LoopError, "the loop went on after its exit was accepted"))
	}
	if most := 10_000 + 50*min(r.limits.MaxTurns, math.MaxInt/100); r.steps >= most {
		return r.Halt(contracts.Failf(contracts.MaxSteps, "the loop took %d steps without finishing", most))
	}
	return nil
}

// Replaying reports whether the next step will be served from the journal.
func (r *Run) Replaying() bool {
	r.stepping.Lock()
	defer r.stepping.Unlock()
	return len(r.unserved) > 0
}

// SetSource names the place in the loop's program that causes the steps to come.
func (r *Run) SetSource(source string) {
	source = fmt.Sprintf("%.200s", r.Clean(source))
	r.mu.Lock()
	defer r.mu.Unlock()
	r.source = source
}

// SaveCheckpoint must be called in a step of CheckpointPort.
func (r *Run) SaveCheckpoint(checkpoint contracts.Checkpoint) error {
	const most = 4096
	if len(checkpoint.Counters)+len(checkpoint.Refs)+len(checkpoint.Fingerprints) > most {
		return r.Halt(contracts.Failf(contracts.LoopError, "a checkpoint holds at most %d values", most))
	}
	r.record(event.Event{Checkpoint: new(cloneCheckpoint(checkpoint))})
	return nil
}

// Checkpoint returns the state that the loop last saved, if it has saved any.
func (r *Run) Checkpoint() (contracts.Checkpoint, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.checkpoint == nil {
		return contracts.Checkpoint{}, false
	}
	return cloneCheckpoint(*r.checkpoint), true
}

func cloneCheckpoint(c contracts.Checkpoint) contracts.Checkpoint {
	return contracts.Checkpoint{Counters: slices.Clone(c.Counters), Refs: slices.Clone(c.Refs), Fingerprints: slices.Clone(c.Fingerprints)}
}
