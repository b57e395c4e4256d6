package journal

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
)

func TestALeaseIsTakenOnlyFromADeadOrSilentWorker(t *testing.T) {
	f := newFixture(t)
	id := f.claimed().Run
	_, err := f.Claim(id, "second", time.Hour, nobodyIsDead)
	require.ErrorIs(t, err, ErrHeld)

	_, err = f.Claim(id, "second", -time.Second, everybodyIsDead)
	require.NoError(t, err)
	_, err = f.Claim(id, "third", time.Hour, nobodyIsDead)
	require.NoError(t, err, "the second lease has run out")

	for owner, want := range map[string][]contracts.RunID{"first": nil, "third": {id}} {
		held, err := f.Renew(owner, time.Hour, []contracts.RunID{id})
		require.NoError(t, err)
		assert.Equal(t, want, held)
	}
}

func TestEveryWriteUnderAnOldLeaseIsFenced(t *testing.T) {
	f := newFixture(t)
	stale := f.claimed()
	_, err := f.Claim(stale.Run, "second", time.Hour, everybodyIsDead)
	require.NoError(t, err)

	log := f.Log(stale)
	log.Append(told(large))
	log.Append(completed)
	_, sealErr := f.Seal(stale, 0)
	for _, err := range []error{
		log.Commit(), f.Log(stale).Sync(), sealErr, f.CheckLease(stale), f.MarkDamaged(stale, &DamagedError{}),
		f.HoldDaily(stale, func(_, _ event.Amount) event.Amount { return event.Amount{} }),
	} {
		assert.ErrorIs(t, err, ErrFenced)
	}
	require.NoError(t, f.Release(stale))

	run, err := f.Run(stale.Run)
	require.NoError(t, err)
	assert.Equal(t, event.Running, run.Status)
	assert.Equal(t, "second", run.Owner)
	assert.Equal(t, 1, f.count("records"))
	assert.Zero(t, f.count("contents"))
}

func TestAHoldEndsWithItsCallItsLeaseOrItsWorker(t *testing.T) {
	f := newFixture(t)
	settled, released, orphaned := f.claimed(), f.claimed(), f.claimed()
	for _, lease := range []*Lease{settled, released, orphaned} {
		require.NoError(t, f.HoldDaily(lease, func(_, _ event.Amount) event.Amount { return event.Amount{Cost: 10} }))
	}
	id, err := f.Admit(admission())
	require.NoError(t, err)
	dead := false
	observer, err := f.Claim(id, "second", time.Hour, func(string) bool { return dead })
	require.NoError(t, err)
	expect := func(spent, held event.Money) {
		t.Helper()
		require.NoError(t, f.HoldDaily(observer, func(s, h event.Amount) event.Amount {
			assert.Equal(t, []event.Money{spent, held}, []event.Money{s.Cost, h.Cost})
			return event.Amount{}
		}))
	}
	expect(0, 30)

	log := f.Log(settled)
	log.Append(event.Event{ModelEnded: &event.ModelEnded{Charge: event.Charge{Cost: 4}}})
	require.NoError(t, log.Commit())
	expect(4, 20)
	require.NoError(t, f.Release(released))
	expect(4, 10)
	dead = true
	expect(4, 0)
}
