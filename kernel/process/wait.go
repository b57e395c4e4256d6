package process

import (
	"context"
	"errors"
	"time"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/journal"
)

// PollInterval is how often a process looks for what other processes have done.
const PollInterval = 50 * time.Millisecond

// Wait returns when a run has ended or waits at a gate. If it is a root that
// no live worker drives, this one does.
func (s *Supervisor) Wait(ctx context.Context, id contracts.RunID) (journal.Run, error) {
	return s.await(ctx, id, func(status event.Status) bool { return status.Final() || status == event.Waiting })
}

// Cancel stops a root run, whoever drives it, and returns when it has ended.
func (s *Supervisor) Cancel(ctx context.Context, id contracts.RunID) (journal.Run, error) {
	if err := s.store.RequestCancel(id); err != nil {
		return journal.Run{}, err
	}
	s.passOnCancellations()
	if run, err := s.store.Run(id); err == nil && s.store.CheckHere(run) != nil {
		var stop context.CancelFunc
		ctx, stop = context.WithTimeoutCause(ctx, s.timing.Lease,
			journal.Conflictf("run %s will be cancelled when a worker on the machine %s, which has its files, takes it up", id, run.Machine))
		defer stop()
	}
	return s.await(ctx, id, event.Status.Final)
}

func (s *Supervisor) await(ctx context.Context, id contracts.RunID, reached func(event.Status) bool) (journal.Run, error) {
	s.mu.Lock()
	d := s.drives[id]
	s.mu.Unlock()
	changed := make(chan struct{}, 1)
	defer s.store.Watch(journal.StatusOf(id), changed)()
	for {
		if d != nil {
			select {
			case <-d.done:
			case <-ctx.Done():
				return journal.Run{}, context.Cause(ctx)
			}
		}
		run, err := s.store.Run(id)
		switch {
		case err == nil && reached(run.Status):
			return run, nil
		case s.ctx.Err() != nil:
			return run, ErrClosed
		case err != nil:
			return run, err
		case d != nil && d.err != nil && !errors.Is(d.err, journal.ErrFenced):
			return run, d.err
		}
		if d, err = s.adopt(run); err != nil {
			return run, err
		}
		if d == nil {
			select {
			case <-changed:
			case <-time.After(PollInterval):
			case <-ctx.Done():
				return run, context.Cause(ctx)
			}
		}
	}
}
