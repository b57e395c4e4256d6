package process

import (
	"context"
	"time"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/journal"
)

// Enqueue leaves a root for a Worker to take up. It returns journal.ErrHeld if
// a live worker has it already.
func (s *Supervisor) Enqueue(run journal.Run) error {
	if run.Status == event.Running && !s.Abandoned(run) {
		return journal.ErrHeld
	}
	return s.store.Enqueue(run.ID)
}

// Watch returns when a run has ended or waits at a gate. Unlike Wait, it never drives it.
func (s *Supervisor) Watch(ctx context.Context, id contracts.RunID) (journal.Run, error) {
	changed := make(chan struct{}, 1)
	defer s.store.Watch(journal.StatusOf(id), changed)()
	for {
		run, err := s.store.Run(id)
		if err != nil || run.Status.Final() || run.Status == event.Waiting {
			return run, err
		}
		select {
		case <-changed:
		case <-time.After(s.watchPoll):
		case <-ctx.Done():
			return run, context.Cause(ctx)
		case <-s.ctx.Done():
			return run, ErrClosed
		}
	}
}
