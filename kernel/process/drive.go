package process

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/journal"
)

// PollInterval is how often a process looks for what other processes have done.
const PollInterval = 50 * time.Millisecond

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

// adopt starts a root that has no live worker. Children go with their root.
func (s *Supervisor) adopt(run journal.Run) (*drive, error) {
	if run.Parent != "" || s.store.CheckHere(run) != nil || run.Status == event.Running && !s.Abandoned(run) {
		return nil, nil
	}
	d, err := s.start(run.ID)
	return d, ignoreHeld(err)
}

// Recover starts every root that is queued, was left by a dead worker or waits
// for a time that has come, and returns them.
func (s *Supervisor) Recover() (started []contracts.RunID, err error) {
	runs, err := s.needingWork(time.Now())
	if err != nil {
		return nil, err
	}
	for _, run := range runs {
		d, err := s.adopt(run)
		if err != nil {
			return started, err
		}
		if d != nil {
			started = append(started, run.ID)
		}
	}
	return started, nil
}

func (s *Supervisor) needingWork(now time.Time) ([]journal.Run, error) {
	runs, err := s.store.Unfinished()
	if err != nil {
		return nil, err
	}
	runs = slices.DeleteFunc(runs, func(run journal.Run) bool { return !s.undriven(run) })
	due, err := s.store.Due(now)
	for _, id := range due {
		runs = append(runs, journal.Run{ID: id, Status: event.Waiting})
	}
	return runs, err
}
