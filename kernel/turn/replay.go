package turn

import (
	"context"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
)

// RecordedStep is a step together with the events that it caused.
type RecordedStep struct {
	event.Step
	Caused []*event.Event
	// Run took the step, and RefSpace is that run's. For a fork it may be its source.
	Run      contracts.RunID
	RefSpace string

	seq int
}

// Recording is a run opened to be driven through its recorded steps, from the
// first. It has no lease, so it does nothing and records nothing: the step
// after the last recorded one is Suspended.
type Recording struct {
	*Run
	// Steps are numbered from 1, since the run last began afresh under another
	// loop. Superseded counts the steps before that.
	Steps      []RecordedStep
	Superseded int
	// Completed is true if the last step was a claim that was accepted.
	Completed bool
	// Ended is nil while the run is unfinished, and Parked true while it waits.
	Ended  *event.Ended
	Parked bool

	start event.Fork // where a fork that keeps no step begins
}

// OpenRecording reads a run. It must be abandoned.
func (k *Kernel) OpenRecording(ctx context.Context, id contracts.RunID) (*Recording, error) {
	r := &Recording{Run: &Run{ID: id, kernel: k, tree: &Tree{}, closed: true, stopClock: func() bool { return false }}}
	var caused []*event.Event
	var err error
	r.state, err = k.foldRun(id, 0, func(s *state, e *event.Event) {
		loop := s.loop
		s.fold(e)
		switch {
		case e.Admitted != nil || e.Driven != nil:
			r.Ended, r.Parked = nil, false
		case e.Gated != nil:
			r.Parked = true
		case e.Ended != nil:
			r.Ended = e.Ended
		}
		switch {
		case e.Step != nil:
			r.Steps, caused = append(r.Steps, RecordedStep{*e.Step, caused, s.run, s.Spec.RefSpace, e.Seq}), nil
		case s.loop != loop || s.loop == "":
			if r.Superseded += len(r.Steps); loop == "" {
				r.Superseded = 0 // they were those of the thread's previous run
			}
			r.Steps, caused, r.start = nil, nil, event.Fork{Run: s.run, Seq: e.Seq}
		case e.Message != nil && e.Seq != taskSeq || e.CallOpened != nil || e.Judged != nil:
			caused = append(caused, e)
		}
	})
	if err != nil {
		return nil, err
	}
	r.Completed, r.checkpoint, r.accepted = r.accepted != nil, nil, nil
	for i := range r.Steps {
		r.unserved = append(r.unserved, &r.Steps[i].Step)
	}
	r.board = k.Feed.Board("")
	r.ctx, r.interrupt = context.WithCancelCause(ctx)
	return r, nil
}

// Served returns how many steps the loop has asked for just as they were recorded.
func (r *Recording) Served() int {
	r.stepping.Lock()
	defer r.stepping.Unlock()
	return r.steps - len(r.unserved)
}
