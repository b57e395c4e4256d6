package replaytest

import (
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
	fake "github.com/halter-run/halter/tools/fakeprovider"
)

func TestAForkAtAnyStepDoesOnlyTheRest(t *testing.T) {
	for name, program := range map[string]string{"a family": "", "a program": rent + `(harness-complete task nil)` + gas + `"Done."`} {
		t.Run(name, func(t *testing.T) {
			w, request := newWorld(t, twoPayments), halter.Request{}
			if program != "" {
				w = newWorld(t, fake.ByTurn(done))
				request.Loop = w.program(program)
			}
			run := w.run(halter.Completed, request)
			steps := w.agrees(run)
			messages, err := w.Messages(run.Thread)
			require.NoError(t, err)
			check := func(source halter.Run, at int) halter.Run {
				paid := w.paid.Load()
				fork := w.fork(source, halter.ForkRequest{Step: at})
				assert.Equal(t, "Done.", fork.Answer)
				assert.Equal(t, count(steps[at-1:], "model"), fork.Usage.ModelCalls, at)
				assert.EqualValues(t, count(steps[at-1:], "invoke"), w.paid.Load()-paid, at)
				assert.Len(t, w.agrees(fork), len(steps), at)
				forked, err := w.Messages(fork.Thread)
				require.NoError(t, err)
				assert.Equal(t, messages, forked, at)
				return fork
			}
			for _, step := range steps {
				fork := check(run, step.Number)
				check(check(fork, min(step.Number+2, len(steps))), max(step.Number-1, 1))
			}
			for _, at := range []int{-1, 0, len(steps) + 1} {
				_, err := w.Fork(run.ID, halter.ForkRequest{Step: at})
				assert.ErrorIs(t, err, halter.ErrInvalid)
			}
		})
	}
}

func TestForksAroundCheckpointsAndCompactionsComplete(t *testing.T) {
	w := newWorld(t, paying(40, 600), smallWindow)
	run := w.run(halter.Completed, halter.Request{})
	steps := w.agrees(run)
	require.NotZero(t, count(steps, "checkpoint")*count(steps, "compaction"))
	for _, step := range steps {
		if step.Port == "checkpoint" || step.Port == "compaction" {
			w.agrees(w.fork(run, halter.ForkRequest{Step: step.Number}))
			w.agrees(w.fork(run, halter.ForkRequest{Step: step.Number + 1}))
		}
	}
}

func TestAForksThreadGoesOn(t *testing.T) {
	w := newWorld(t, twoPayments)
	fork := w.fork(w.run(halter.Completed, halter.Request{}), halter.ForkRequest{Step: 9, Model: "fake/other"})
	requests := w.model.Requests()
	assert.Equal(t, "other", requests[len(requests)-1].Model)

	next := w.run(halter.Completed, halter.Request{Thread: fork.Thread})
	assert.Equal(t, "Again.", next.Answer)
	assert.Len(t, w.agrees(next), 5)
	assert.Zero(t, w.replay(next, "").Superseded)
	assert.Equal(t, "Again.", w.fork(next, halter.ForkRequest{Step: 1}).Answer)
}

func TestAnotherLoopKeepsTheSharedStepsOnlyIfItTakesThem(t *testing.T) {
	w := newWorld(t, twoPayments)
	run := w.run(halter.Failed, halter.Request{Loop: w.program(rent + giveUp)})

	mended := w.fork(run, halter.ForkRequest{Step: 3, Loop: w.program(rent + gas + "1")})
	assert.Equal(t, 1, mended.Usage.ToolCalls)
	assert.Len(t, w.agrees(mended), 5)
	assert.Equal(t, 1, w.fork(mended, halter.ForkRequest{Step: 3}).Usage.ToolCalls)

	afresh := w.fork(run, halter.ForkRequest{Step: 3, Loop: w.program(gas + rent + "1")})
	assert.Equal(t, 2, afresh.Usage.ToolCalls)
	assert.Len(t, w.agrees(afresh), 5)
	assert.Equal(t, 2, w.replay(afresh, "").Superseded)
}

func TestAForkAsksAgainForWhatItsSourceWasAllowed(t *testing.T) {
	w := newWorld(t, fake.ByTurn(calling("refund", "rent"), done))
	run := w.reaches(halter.Completed)(w.Approve(w.run(halter.Waiting, halter.Request{}).Gates[0].ID))
	fork := w.reaches(halter.Waiting)(w.Fork(run.ID, halter.ForkRequest{Step: 5}))
	assert.EqualValues(t, 1, w.paid.Load())
	w.agrees(w.reaches(halter.Completed)(w.Approve(fork.Gates[0].ID)))
}

func TestAKilledForkResumes(t *testing.T) {
	var asked atomic.Int32
	u, model := user(t, func(r *fake.Request) fake.Reply {
		if asked.Add(1) == 3 {
			return fake.Reply{Text: "Let me think", Hold: make(chan struct{})}
		}
		return writing(r)
	})
	run := started(u, "--review")
	process := u.Start("fork", run.ID, "--at", "5")
	request, err := model.Await(t.Context(), 3)
	require.NoError(t, err)
	assert.Contains(t, request.Last().Text, "This conversation was forked")
	assert.Regexp(t, `as it is now.*left staged`, process.Kill().Stderr)

	var runs []halter.Run
	u.Run("list", "--json").Exited(0).Decode(&runs)
	var fork halter.Run
	u.Run("resume", runs[0].ID, "--json").Exited(0).Decode(&fork)
	assert.Equal(t, run.Changes, fork.Changes)
	assert.Equal(t, 1, fork.Usage.ToolCalls)
	u.Run("replay", fork.ID).Exited(0)

	u.Run("apply", run.ID).Exited(0)
	assert.Regexp(t, `(?s)as it is now.*were applied.*→ write_file a.txt`, u.Run("fork", run.ID, "--at", "5").Exited(0).Stderr)
	assert.Contains(t, u.Run("fork", run.ID).Exited(2).Stderr, "--at is missing")
}
