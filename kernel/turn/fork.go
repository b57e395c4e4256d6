package turn

import (
	"context"
	"fmt"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/journal"
)

// ForkSpec returns the spec of a run that shares another's steps before the
// given one, and takes that step afresh. The caller may change its model and loop.
func (k *Kernel) ForkSpec(id contracts.RunID, step int) (event.Spec, *contracts.Message, error) {
	source, err := k.OpenRecording(context.Background(), id)
	if err != nil {
		return event.Spec{}, nil, err
	}
	defer source.Abandon()
	spec, last := source.Spec, len(source.Steps)+1
	if source.Completed {
		last-- // after the accepted claim there is nothing to go on with
	}
	switch {
	case spec.Parent != "":
		return spec, nil, journal.Conflictf("run %s is a subagent: fork its root", id)
	case step < 1 || step > last:
		return spec, nil, Invalid(fmt.Errorf("run %s can be forked at steps 1 to %d, which `halter replay %[1]s --steps` lists", id, last))
	}
	spec.Thread, spec.Fork = "", &source.start
	if step > 1 {
		spec.Fork = &source.Steps[step-2].end
	}
	return spec, source.task, nil
}

// forkCiter is the name under which a fork's thread cites its source.
func forkCiter(thread contracts.ThreadID) string { return "the fork in thread " + string(thread) }

// ancestor is a run whose events, up to seq, a fork may name by that run's refs.
type ancestor struct {
	run   contracts.RunID
	space string
	seq   int
}

// inherit returns the state in which a fork begins: its source's, after the steps that they share.
func (k *Kernel) inherit(fork *event.Fork, fold func(*state, *event.Event)) (state, error) {
	s, err := k.foldRun(fork.Run, fork.Seq, fold)
	s.ancestors = append(s.ancestors, ancestor{fork.Run, s.Spec.RefSpace, s.seq})
	s.elapsed, s.forkUntold = 0, true
	clear(s.recent[:])
	return s, err
}

// ForkUntold reports whether the model has yet to learn that it is in a fork with other files.
func (r *Run) ForkUntold() bool { return r.forkUntold && r.Spec.Workspace != nil }
