package process

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/journal"
)

// scanner returns a function that scans at a given time, lets what that starts
// finish, and returns how many drives there have been in all.
func (m *machine) scanner(execute executorFunc) func(time.Time) int {
	s, drives := m.worker(Timing{}, execute), 0
	w := s.NewWorker(1, func(ctx context.Context, run journal.Run) error {
		drives++
		return s.Drive(ctx, run.ID)
	})
	return func(now time.Time) int {
		require.NoError(m.t, w.scan(now))
		w.drives.Wait()
		return drives
	}
}

func TestAQueuedRunIsLeftToWhoeverQueuedItForAWhile(t *testing.T) {
	m, now := newMachine(t), time.Now()
	scan := m.scanner(m.complete)
	assert.Equal(t, 0, scan(now))
	assert.Equal(t, 0, scan(now.Add(Courtesy-time.Millisecond)))
	assert.Equal(t, 1, scan(now.Add(Courtesy)))
	assert.Equal(t, 1, scan(now.Add(time.Hour)))
}

func TestARunThatCannotBeDrivenIsTriedLessAndLessOften(t *testing.T) {
	m := newMachine(t)
	scan := m.scanner(func(context.Context, *Lease) error { return errors.New("no") })
	scan(time.Now())
	require.Equal(t, 1, scan(time.Now().Add(Courtesy)))
	for i, seconds := range []time.Duration{2, 4, 8, 16, 32, 60, 60} {
		pause := seconds * time.Second
		assert.Equal(t, i+1, scan(time.Now().Add(pause/2)))
		assert.Equal(t, i+2, scan(time.Now().Add(pause)))
	}
}

func TestARunIsWokenWhenItsTimeComes(t *testing.T) {
	m, until := newMachine(t), time.Now().Add(time.Hour)
	parking := m.worker(Timing{}, func(_ context.Context, lease *Lease) error {
		return errors.Join(m.record(lease, event.Event{Gated: &event.Gate{ID: "later", Kind: event.TimeGate, Until: until}}), contracts.Parked)
	})
	m.await(parking, event.Waiting)
	scan := m.scanner(m.complete)
	assert.Equal(t, 0, scan(until.Add(-time.Second)))
	assert.Equal(t, 1, scan(until))
	m.await(parking, event.Completed)
}

func TestAnOfferDuringADriveIsNotLost(t *testing.T) {
	m := newMachine(t)
	s, drives := m.worker(Timing{}, m.complete), 0
	var w *Worker
	w = s.NewWorker(2, func(ctx context.Context, run journal.Run) error {
		if drives++; drives == 1 {
			w.Offer(run.ID)
			return errors.New("not yet")
		}
		return s.Drive(ctx, run.ID)
	})
	w.Offer(m.run)
	run, err := s.Watch(t.Context(), m.run)
	require.NoError(t, err)
	w.Offer(m.run)
	w.Drain(t.Context())
	assert.Equal(t, []any{event.Completed, 2}, []any{run.Status, drives})
}

func TestAWatcherIsToldAndNeedNotLook(t *testing.T) {
	m := newMachine(t)
	s := m.worker(Timing{}, m.complete)
	s.watchPoll = time.Hour
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	go func() { assert.NoError(t, s.Drive(ctx, m.run)) }()
	run, err := s.Watch(ctx, m.run)
	require.NoError(t, err)
	assert.Equal(t, event.Completed, run.Status)
}
