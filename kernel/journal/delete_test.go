package journal

import (
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
)

func noObjection([]Run) error        { return nil }
func nothingToVacate(Deletion) error { return nil }

func (f *fixture) deleteThread(id contracts.ThreadID) error {
	done, err := f.DeleteThreads([]contracts.ThreadID{id}, time.Time{}, noObjection, nothingToVacate)
	require.NoError(f.t, err)
	return done[0].Refusal
}

func (f *fixture) threadOf(lease *Lease) contracts.ThreadID {
	run, err := f.Run(lease.Run)
	require.NoError(f.t, err)
	return run.Thread
}

func TestOfThreadsDeletedTogetherEachIsJudgedAlone(t *testing.T) {
	f := newFixture(t)
	plain, unfinished, cited, fork, revived := f.recorded(completed), f.claimed(), f.recorded(completed), f.recorded(completed), f.claimed()
	require.NoError(t, f.Cite(cited.Run, forkCiter(f.threadOf(fork))))
	require.NoError(t, f.PutTrialScore(plain.Run, []byte("{}")))
	since := time.Now()
	threads, err := f.OldThreads(since)
	require.NoError(t, err)
	require.Len(t, threads, 5)

	for time.Now().UnixMilli() == since.UnixMilli() {
		time.Sleep(time.Millisecond)
	}
	log := f.Log(revived) // after it was found to be old
	log.Append(completed)
	require.NoError(t, log.Commit())

	done, err := f.DeleteThreads(append(threads, "missing"), since, noObjection, nothingToVacate)
	require.NoError(t, err)
	assert.Len(t, done, 6)
	for lease, kept := range map[*Lease]bool{plain: false, unfinished: true, cited: true, fork: false, revived: true} {
		_, err := f.events(lease.Run, 0)
		assert.Equal(t, kept, err == nil, err)
	}
	assert.Zero(t, f.count("citations")+f.count("trial_scores"))
}

func TestOnlyAForkThatWasAdmittedKeepsItsSource(t *testing.T) {
	f := newFixture(t)
	source, fork := f.recorded(completed), admission()
	fork.Spec.Fork = &event.Fork{Run: source.Run, Seq: 2}
	refused := fork
	refused.Spec.Thread = f.threadOf(f.claimed())
	_, err := f.Admit(refused)
	require.ErrorIs(t, err, ErrConflict)
	assert.Zero(t, f.count("citations"))

	_, err = f.Admit(fork)
	require.NoError(t, err)
	assert.ErrorContains(t, f.deleteThread(f.threadOf(source)), "the fork in thread")
}

func TestMoreRunsThanAPageAreEachListedAndDeletedOnce(t *testing.T) {
	const total = 1003
	f := newFixture(t)
	var making sync.WaitGroup
	for range total {
		making.Go(func() { f.recorded(gated(event.ApprovalGate, time.Time{})) })
	}
	making.Wait()
	threadsIn := func(pages Pages) (threads []contracts.ThreadID) {
		for page, err := range pages {
			require.NoError(t, err)
			for _, run := range page {
				threads = append(threads, run.Thread)
			}
		}
		return threads
	}
	newestFirst, err := collect(f.reads, column[contracts.ThreadID], `SELECT thread FROM runs ORDER BY number DESC`)
	require.NoError(t, err)
	for limit, want := range map[int]int{0: total, 1: 1, 1000: 1000, 1001: 1001, 2000: total} {
		assert.Equal(t, newestFirst[:want], threadsIn(f.Roots(nil, "", limit)))
	}
	oldestFirst := threadsIn(f.Gated())
	require.Len(t, oldestFirst, total)
	assert.Equal(t, newestFirst[0], oldestFirst[total-1])

	_, err = f.db.Exec(`UPDATE runs SET status = 'completed', owner = NULL`)
	require.NoError(t, err)
	for left := newestFirst; len(left) > 0; {
		done, err := f.DeleteThreads(left, time.Now(), noObjection, nothingToVacate)
		require.NoError(t, err)
		left = left[len(done):]
		assert.Equal(t, len(left), f.count("runs"))
	}
	assert.Zero(t, f.count("records")+f.count("gates"))
}
