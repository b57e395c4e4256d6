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
		status, err := s.store.Status(id)
		if err != nil {
			return journal.Run{}, err
		}
		if status.Final() || status == event.Waiting {
			if run, err := s.store.Run(id); err != nil || run.Status == status { // it may have been woken meanwhile
				return run, err
			}
			continue
		}
		select {
		case <-changed:
		case <-time.After(s.watchPoll):
		case <-ctx.Done():
			return journal.Run{}, context.Cause(ctx)
		case <-s.ctx.Done():
			return journal.Run{}, ErrClosed
		}
	}
}
