package apitest

import (
	"context"
	"database/sql"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
	"github.com/halter-run/halter/contracts"
	fake "github.com/halter-run/halter/tools/fakeprovider"
)

func TestCutOffArgumentsAreNeverRepairedAndRun(t *testing.T) {
	w := newWorld(t, fake.ByTurn(fake.Calling("pay", `{"what":"the ren`), done))
	assert.Equal(t, []string{"refused"}, w.outcomes(w.completes(halter.Request{})))
	assert.Empty(t, w.ran())
}

func TestAnEmptyReplyIsRetriedAFewTimes(t *testing.T) {
	w := newWorld(t, inOrder(fake.Reply{}, fake.Reply{}, done))
	w.completes(halter.Request{})
	assert.Empty(t, said(w.lastRequest(), "assistant"))

	w = newWorld(t, always(fake.Reply{}))
	assert.Equal(t, 4, w.run(halter.Request{}).Usage.ModelCalls)
}

func TestACallThatTheProviderCannotParseIsACorrectableMistake(t *testing.T) {
	malformed := fake.Error(http.StatusBadRequest, "tool_use_failed", "Failed to call a function.")
	w := newWorld(t, inOrder(malformed, done))
	w.completes(halter.Request{})
	assert.Contains(t, w.request(2).Last().Text, "Failed to call a function.")

	w = newWorld(t, always(malformed))
	w.failed(contracts.MalformedCall, w.run(halter.Request{}))
}

func TestAStuckModelIsWarnedAndThenStopped(t *testing.T) {
	w := newWorld(t, always(calls("look again")))
	w.failed(contracts.NoProgress, w.run(halter.Request{}))
	assert.Less(t, len(w.model.Requests()), 10)
	assert.Contains(t, said(w.lastRequest(), "user")[1], "same calls")
}

func TestPollingWhoseOutputChangesIsProgress(t *testing.T) {
	w := newWorld(t, func(r *fake.Request) fake.Reply {
		if r.Turn == 40 {
			return done
		}
		return calls("look again")
	})
	w.behave = func(context.Context, use) (string, error) { return fmt.Sprint(len(w.ran()), " jobs are done"), nil }
	w.completes(halter.Request{})
}

func isSummary(r *fake.Request) bool {
	return strings.HasPrefix(r.Messages[0].Text, "You write the notes")
}

// reading reads so many pages of 2 KB, then gives the replies in then. A
// request of over most bytes gets overflow, and one for a summary gets notes.
type reading struct {
	pages, most     int
	overflow, notes fake.Reply
	then            []fake.Reply
}

func (r reading) world(t *testing.T, options ...option) *world {
	var replies []fake.Reply
	for page := range r.pages {
		replies = append(replies, calls(fmt.Sprint("look left", page), fmt.Sprint("look right", page)))
	}
	next := inOrder(append(append(replies, r.then...), done)...)
	w := newWorld(t, func(request *fake.Request) fake.Reply {
		switch {
		case r.most > 0 && len(request.Body) > r.most:
			return r.overflow
		case isSummary(request):
			return r.notes
		}
		return next(request)
	}, options...)
	w.behave = func(_ context.Context, u use) (string, error) { return u.What + strings.Repeat(" text", 200), nil }
	return w
}

var notes = fake.Text("I have read some pages.")

func windowOf(tokens int) option {
	return func(o *halter.Options) { o.Models["fake/main"] = halter.ModelConfig{ContextWindow: tokens} }
}

func TestAnOverflowCompactsAndRetries(t *testing.T) {
	for name, overflow := range map[string]fake.Reply{
		"an error code":   fake.Error(http.StatusBadRequest, "context_length_exceeded", "This model's maximum context length is 5000 tokens."),
		"only a message":  fake.Error(http.StatusBadRequest, "", "prompt is too long"),
		"a finish reason": {FinishReason: "model_context_window_exceeded"},
	} {
		t.Run(name, func(t *testing.T) {
			w := reading{pages: 20, most: 20_000, overflow: overflow, notes: notes}.world(t)
			run := w.completes(halter.Request{})
			assert.NotEmpty(t, w.history(run, halter.EventCompacted))
			assert.Len(t, w.ran(), 40)
			assert.Regexp(t, "(?s)Do the task.*I have read some pages", taskOf(w.lastRequest()))

			messages, err := w.Messages(run.Thread)
			require.NoError(t, err)
			assert.Len(t, messages, 1+20*3+1, "compaction changes only what the model sees")
		})
	}
}

func TestAnOverflowThatCompactionCannotCureEndsTheRun(t *testing.T) {
	w := newWorld(t, always(fake.Error(http.StatusBadRequest, "context_length_exceeded", "Too long.")))
	w.failed(contracts.ContextOverflow, w.run(halter.Request{}))
	assert.Less(t, len(w.model.Requests()), 10)
}

func TestAKnownWindowIsNeverOverflowed(t *testing.T) {
	w := reading{pages: 30, notes: notes}.world(t, windowOf(5000), func(o *halter.Options) { o.CompactionModel = "fake/small" })
	w.completes(halter.Request{})
	for _, request := range w.model.Requests() {
		assert.Equal(t, isSummary(request), request.Model == "small")
		assert.Less(t, len(request.Body)/4, 5000)
	}
}

func TestAFailedCompactionDiscardsNothing(t *testing.T) {
	w := reading{pages: 12, notes: fake.Error(http.StatusBadRequest, "refused", "No summaries today.")}.world(t, windowOf(5000))
	assert.Empty(t, w.history(w.completes(halter.Request{}), halter.EventCompacted))
	assert.Len(t, said(w.lastRequest(), "tool"), 24)
}

func TestApprovalsAndDenialsOutliveCompactionAndCheckpoints(t *testing.T) {
	then := []fake.Reply{calls("refund denied")}
	for page := range 40 {
		then = append(then, calls(fmt.Sprint("look page", page)))
	}
	w := reading{notes: notes, then: append(then, calls("refund denied", "refund approved"))}.world(t, windowOf(5000))
	run := w.parks(halter.Request{})
	w.must(w.Deny(run.Gates[0].ID, ""))
	run = w.wait(run)
	require.NotEmpty(t, w.history(run, halter.EventCompacted))
	require.Len(t, run.Gates, 1)

	w.restart()
	w.is(halter.Completed, w.approve(run))
	assert.Equal(t, []string{"refund approved"}, w.ran()[40:])
}

func retryAfter(seconds string) fake.Reply {
	reply := fake.Error(http.StatusTooManyRequests, "rate_limit_exceeded", "Slow down.")
	reply.Header.Set("Retry-After", seconds)
	return reply
}

func TestALongRetryAfterParksTheRun(t *testing.T) {
	w := newWorld(t, inOrder(retryAfter("3600"), done))
	run := w.parks(halter.Request{})
	assert.WithinDuration(t, time.Now().Add(time.Hour), run.Gates[0].Until, time.Minute)
	recovered, err := w.Recover()
	require.NoError(t, err)
	assert.Empty(t, recovered)
	w.is(halter.Completed, w.resume(run, halter.Limits{}))
}

func TestALongRetryAfterTakesTheFallback(t *testing.T) {
	w := newWorld(t, func(r *fake.Request) fake.Reply {
		if r.Model == "main" {
			return retryAfter("3600")
		}
		return fake.ByTurn(calls("refund a"), done)(r)
	}, func(o *halter.Options) { o.Fallbacks = []string{"fake/spare"} })
	w.is(halter.Completed, w.approve(w.run(halter.Request{})))
	assert.Len(t, w.model.Requests(), 3)
}

func TestABillingOrKeyErrorStopsAtOnce(t *testing.T) {
	for _, refusal := range []fake.Reply{
		fake.Error(http.StatusTooManyRequests, "insufficient_quota", "You exceeded your current quota."),
		fake.Error(http.StatusUnauthorized, "invalid_api_key", "Incorrect API key."),
	} {
		w := newWorld(t, always(refusal), func(o *halter.Options) { o.Fallbacks = []string{"fake/spare"} })
		w.failed(contracts.ProviderRejected, w.run(halter.Request{}))
		assert.Len(t, w.model.Requests(), 1)
	}
}

func TestASlowToolKeepsItsLease(t *testing.T) {
	const lease = 900 * time.Millisecond
	t.Parallel()
	w := newWorld(t, fake.ByTurn(calls("put a"), done), func(o *halter.Options) { o.Lease = lease })
	w.behave = func(context.Context, use) (string, error) { return fmt.Sprint(<-time.After(2 * lease)), nil }
	w.is(halter.Completed, w.must(w.another().Wait(w.ctx, w.start(halter.Request{}).ID)))
	assert.Len(t, w.ran(), 1)
}

func TestClosingLeavesARunResumable(t *testing.T) {
	w := newWorld(t, fake.ByTurn(calls("pay a", "put b"), done))
	var resumed atomic.Bool
	started := make(chan bool)
	w.behave = func(ctx context.Context, u use) (string, error) {
		if u.Tool == "put" && !resumed.Swap(true) {
			close(started)
			<-ctx.Done()
		}
		return "ok", ctx.Err()
	}
	run := w.start(halter.Request{})
	receive(w, started)
	w.restart()

	w.is(halter.Queued, w.must(w.Get(run.ID)))
	w.is(halter.Completed, w.wait(run))
	assert.Equal(t, []string{"pay a", "put b", "put b"}, w.ran())
}

func (w *world) database() *sql.DB {
	db, err := sql.Open("sqlite", filepath.Join(w.options.Home, "journal.db"))
	require.NoError(w.t, err)
	w.t.Cleanup(func() { require.NoError(w.t, db.Close()) })
	return db
}

func TestADamagedJournalFailsOnlyItsRun(t *testing.T) {
	w := newWorld(t, fake.ByTurn(calls("refund a"), done))
	damaged, sound := w.parks(halter.Request{}), w.parks(halter.Request{})
	_, err := w.database().Exec(`UPDATE records SET body = replace(body, 'refund', 'pay') WHERE run = 1 AND seq > 2`)
	require.NoError(t, err)

	w.failed(contracts.JournalDamaged, w.approve(damaged))
	w.is(halter.Completed, w.approve(sound))
	assert.Equal(t, []string{"refund a"}, w.ran())
	assert.NoError(t, w.DeleteThread(damaged.Thread))
}
