package process

import (
	"context"
	"errors"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/journal"
)

type executorFunc func(context.Context, *Lease) error

func (f executorFunc) Execute(ctx context.Context, lease *Lease) error { return f(ctx, lease) }

// machine is a store with one queued run.
type machine struct {
	t     *testing.T
	dir   string
	store *journal.Store
	run   contracts.RunID
}

func newMachine(t *testing.T) *machine {
	m := &machine{t: t, dir: t.TempDir()}
	var err error
	m.store, err = journal.Open(m.dir)
	require.NoError(t, err)
	t.Cleanup(func() { _ = m.store.Close() }) // a test may have closed it
	m.run, err = m.store.Admit(journal.Admission{Spec: event.Spec{Thread: "one"}, Task: contracts.TextMessage(contracts.RoleUser, "Go.")})
	require.NoError(t, err)
	return m
}

func (m *machine) worker(timing Timing, execute executorFunc) *Supervisor {
	s, err := New(m.store, filepath.Join(m.dir, "workers"), timing)
	require.NoError(m.t, err)
	s.Register(execute)
	m.t.Cleanup(func() { _ = s.Close() }) // a test may have played its death
	return s
}

func (m *machine) record(lease *Lease, e event.Event) error {
	log := m.store.Log(lease)
	log.Append(e)
	return log.Commit()
}

func (m *machine) complete(_ context.Context, lease *Lease) error {
	return m.record(lease, event.Event{Ended: &event.Ended{Status: event.Completed}})
}

func (m *machine) await(s *Supervisor, want event.Status) {
	m.t.Helper()
	run, err := s.Wait(m.t.Context(), m.run)
	require.NoError(m.t, err)
	require.Equal(m.t, want, run.Status)
}

// blocked starts the run on a worker that works until it is interrupted. It
// returns that worker, its lease, and where the interruption's cause is sent.
func (m *machine) blocked(timing Timing) (*Supervisor, *Lease, <-chan error) {
	leases, causes := make(chan *Lease), make(chan error, 1)
	s := m.worker(timing, func(ctx context.Context, lease *Lease) error {
		leases <- lease
		<-ctx.Done()
		causes <- context.Cause(ctx)
		return nil
	})
	require.NoError(m.t, s.Start(m.run))
	return s, <-leases, causes
}

func TestAWorkerGivesUpBeforeItsLeaseRunsOut(t *testing.T) {
	for timing, want := range map[Timing]int{
		{90 * time.Second, 15 * time.Second}: 3,
		{}:                                   3,
		{3 * time.Second, time.Second}:       1,
		{time.Hour, time.Second}:             8,
	} {
		timing, err := timing.withDefaults()
		require.NoError(t, err)
		assert.Equal(t, want, timing.allowedFailures(), timing)
	}
	for _, timing := range []Timing{{2 * time.Second, time.Second}, {Lease: -time.Second}, {Heartbeat: -time.Second}} {
		_, err := timing.withDefaults()
		assert.ErrorContains(t, err, "does not fit", timing)
	}
}

func TestADeadOwnerIsReplacedAtOnceAndFenced(t *testing.T) {
	m := newMachine(t)
	first, stale, _ := m.blocked(Timing{Lease: time.Hour})
	second := m.worker(Timing{}, m.complete)
	require.ErrorIs(t, second.Start(m.run), journal.ErrHeld)
	started, err := second.Recover()
	require.NoError(t, err)
	require.Empty(t, started)

	require.NoError(t, first.presence.file.Close()) // as the system does when a process dies
	m.await(second, event.Completed)
	assert.ErrorIs(t, m.complete(t.Context(), stale), journal.ErrFenced)
}

func TestHeartbeatsDoNotWaitOnWork(t *testing.T) {
	m := newMachine(t)
	m.blocked(Timing{Lease: time.Hour, Heartbeat: 10 * time.Millisecond})
	before, err := m.store.Run(m.run)
	require.NoError(t, err)
	assert.Eventually(t, func() bool {
		run, err := m.store.Run(m.run)
		return err == nil && run.LeaseUntil.After(before.LeaseUntil)
	}, time.Minute, time.Millisecond)
}

func TestAWorkerStopsWhenItsRunIsTakenOver(t *testing.T) {
	m := newMachine(t)
	_, _, cause := m.blocked(Timing{Lease: time.Hour, Heartbeat: 10 * time.Millisecond})
	_, err := m.store.Claim(m.run, "usurper", time.Hour, func(string) bool { return true })
	require.NoError(t, err)
	assert.ErrorIs(t, <-cause, contracts.Suspended)
}

func TestAWorkerStopsWhenItsHeartbeatsFail(t *testing.T) {
	m := newMachine(t)
	_, _, cause := m.blocked(Timing{Lease: time.Hour, Heartbeat: 10 * time.Millisecond})
	require.NoError(t, m.store.Close())
	assert.ErrorIs(t, <-cause, contracts.Suspended)
}

func TestACancellationReachesTheWorkerThatHoldsTheRun(t *testing.T) {
	m := newMachine(t)
	_, _, cause := m.blocked(Timing{})
	require.NoError(t, m.store.RequestCancel(m.run))
	assert.ErrorIs(t, <-cause, contracts.Cancelled)
}

func TestAnExecutorsErrorLeavesTheRunToBeResumed(t *testing.T) {
	m := newMachine(t)
	broken := errors.New("no such model")
	_, err := m.worker(Timing{}, func(context.Context, *Lease) error { return broken }).Wait(t.Context(), m.run)
	require.ErrorIs(t, err, broken)
	m.await(m.worker(Timing{}, m.complete), event.Completed)
}

func TestRecoverWakesARunOnlyWhenItsTimeHasCome(t *testing.T) {
	for wait, woken := range map[time.Duration]int{time.Hour: 0, -time.Second: 1} {
		m := newMachine(t)
		m.await(m.worker(Timing{}, func(_ context.Context, lease *Lease) error {
			gate := &event.Gate{ID: "gate", Kind: event.TimeGate, Until: time.Now().Add(wait)}
			return errors.Join(m.record(lease, event.Event{Gated: gate}), contracts.Parked)
		}), event.Waiting)

		started, err := m.worker(Timing{}, m.complete).Recover()
		require.NoError(t, err)
		assert.Len(t, started, woken)
	}
}

func TestAWorkerOfAMachineWithALongerNameIsNotTakenForDead(t *testing.T) {
	here, there := newPresence(t.TempDir(), "web1"), newPresence(t.TempDir(), "web10")
	assert.False(t, here.dead(there.worker))
	assert.True(t, here.dead(newPresence(here.dir, "web1").worker))
}
