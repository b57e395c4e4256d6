package process

import (
	"context"
	"errors"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/journal"
)

// drive is one stretch of the executor's work on a run.
type drive struct {
	done chan struct{}
	err  error
}

// Start claims a root run and drives it in the background. It returns
// journal.ErrHeld if a live worker has it, and does nothing to a finished run.
func (s *Supervisor) Start(id contracts.RunID) error {
	_, err := s.start(id)
	return err
}

func (s *Supervisor) start(id contracts.RunID) (*drive, error) {
	lease, err := s.claim(id)
	if err != nil {
		return nil, err
	}
	if lease.Status.Final() { // let go at once: a held run keeps its thread busy
		defer s.working.Done()
		return nil, s.store.Release(lease)
	}
	d := &drive{done: make(chan struct{})}
	s.mu.Lock()
	s.drives[id] = d
	s.mu.Unlock()
	s.working.Add(1) // safe beside Close: the claim is still counted
	go func() {
		defer s.working.Done()
		d.err = s.execute(lease)
		s.mu.Lock()
		if s.drives[id] == d {
			delete(s.drives, id)
		}
		s.mu.Unlock()
		close(d.done)
	}()
	return d, nil
}

// execute goes round again when a gate was answered while the run was parking.
func (s *Supervisor) execute(lease *Lease) error {
	for {
		err := s.use(s.ctx, lease, s.executeUnfinished)
		if !errors.Is(err, contracts.Parked) {
			return err
		}
		if run, err := s.store.Run(lease.Run); err != nil || run.Status != event.Queued {
			return err
		}
		if lease, err = s.claim(lease.Run); err != nil {
			return ignoreHeld(err)
		}
	}
}

func (s *Supervisor) executeUnfinished(ctx context.Context, lease *Lease) error {
	if lease.Status.Final() {
		return nil
	}
	return s.executor.Execute(ctx, lease)
}

func ignoreHeld(err error) error {
	if errors.Is(err, journal.ErrHeld) {
		return nil
	}
	return err
}
