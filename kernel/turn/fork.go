package turn

import (
	"cmp"
	"fmt"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/journal"
)

// ForkSpec returns the spec of a run that shares the recording's steps before
// the given one, and takes that step afresh. The caller may change its model and loop.
func (r *Recording) ForkSpec(step int) (event.Spec, error) {
	spec, last := r.Spec, len(r.Steps)+1
	if r.Completed {
		last-- // after the accepted claim there is nothing to go on with
	}
	switch {
	case spec.Parent != "":
		return spec, journal.Conflictf("run %s is a subagent: fork its root", r.ID)
	case step < 1 || step > last:
		return spec, Invalid(fmt.Errorf("run %s can be forked at steps 1 to %d, which `halter replay %[1]s --steps` lists", r.ID, last))
	}
	spec.Thread, spec.Fork = "", new(r.start)
	if step > 1 {
		shared := r.Steps[step-2]
		spec.Fork = &event.Fork{Run: shared.Run, Seq: shared.seq}
	}
	return spec, nil
}

// ancestor is a run whose events, up to seq, a fork may name by that run's refs.
type ancestor struct {
	run   contracts.RunID
	space string
	seq   int
}

// superseded is no loop's digest, so that a fork whose loop does not take the
// shared steps begins afresh on their transcript.
const superseded event.Digest = "superseded"

// inherit returns the state in which a fork begins: its source's, after the steps that they share.
func (k *Kernel) inherit(fork *event.Fork, fold func(*state, *event.Event)) (state, error) {
	s, err := k.foldRun(fork.Run, fork.Seq, fold)
	s.ancestors = append(s.ancestors, ancestor{fork.Run, s.Spec.RefSpace, s.seq})
	s.elapsed, s.forkUntold = 0, true
	if s.loop != "" {
		s.loop = cmp.Or(fork.Loop, superseded)
	}
	clear(s.recent[:])
	return s, err
}

// ForkUntold reports whether the model has yet to learn that it is in a fork with other files.
func (r *Run) ForkUntold() bool { return r.forkUntold && r.Spec.Workspace != nil }
