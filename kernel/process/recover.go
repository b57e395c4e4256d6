package process

import (
	"slices"
	"time"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/journal"
)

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

// adopt starts a root that has no live worker. Children go with their root.
func (s *Supervisor) adopt(run journal.Run) (*drive, error) {
	if run.Parent != "" || s.store.CheckHere(run) != nil || run.Status == event.Running && !s.Abandoned(run) {
		return nil, nil
	}
	d, err := s.start(run.ID)
	return d, ignoreHeld(err)
}
