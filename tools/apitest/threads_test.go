package apitest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
	fake "github.com/halter-run/halter/tools/fakeprovider"
)

func TestAThreadGoesOnWhereItLeftOff(t *testing.T) {
	w := newWorld(t, fake.ByTurn(calls("look a"), fake.Text("One."), fake.Text("Two.")))
	w.completes(halter.Request{Task: "First.", Thread: "ticket/7 ünï"})
	w.restart()
	assert.Equal(t, 1, w.completes(halter.Request{Task: "Second.", Thread: "ticket/7 ünï"}).Usage.ModelCalls)

	messages, err := w.Messages("ticket/7 ünï")
	require.NoError(t, err)
	var texts []string
	for _, m := range messages {
		texts = append(texts, fmt.Sprint(m.Role, ": ", m.Text()))
	}
	assert.Equal(t, []string{"user: First.", "assistant: ", "tool: done: look a", "assistant: One.", "user: Second.", "assistant: Two."}, texts)
}

func TestAThreadHasOneRunAtATime(t *testing.T) {
	w := newWorld(t, always(stalled))
	var starting sync.WaitGroup
	for range 10 {
		starting.Go(func() {
			if _, err := w.Start(halter.Request{Task: "Go.", Thread: "one"}); err != nil {
				assert.ErrorIs(t, err, halter.ErrConflict)
			}
		})
	}
	starting.Wait()
	runs, err := w.List(halter.ListOptions{})
	require.NoError(t, err)
	assert.Len(t, runs, 1)
	assert.ErrorIs(t, w.DeleteThread("one"), halter.ErrConflict)
}

func TestADeletedThreadLeavesNothing(t *testing.T) {
	const private = "Ada's home address"
	w := newWorld(t, byTask(map[string][]fake.Reply{
		private: {spawning("child"), fake.Calling("write_file", `{"path":"a","content":"`+private+`"}`), calls("refund " + private), done},
		"child": {calls("look " + private), fake.Text(private)},
		"Keep.": {done},
	}))
	w.behave = func(context.Context, use) (string, error) { return strings.Repeat(private, 5000), nil }
	kept := w.completes(halter.Request{Task: "Keep."})
	for _, review := range []bool{false, true} {
		run := w.parks(halter.Request{Task: private, Tools: everyTool, Workspace: &halter.Workspace{Dir: t.TempDir(), Review: review}})
		require.NoError(t, w.Steer(run.ID, private))
		w.is(halter.Completed, w.approve(run))
		require.NotEmpty(t, w.filesHolding(private))

		require.NoError(t, w.DeleteThread(run.Thread))
		assert.Empty(t, w.filesHolding(private))
		for _, kind := range []string{"stages", "undo"} {
			left, _ := os.ReadDir(filepath.Join(w.options.Home, kind))
			assert.Empty(t, left, kind)
		}
	}
	runs, err := w.List(halter.ListOptions{})
	require.NoError(t, err)
	assert.Equal(t, []halter.Run{kept}, runs)
}

func TestAnIdempotencyKeyStartsOneRunInEachScope(t *testing.T) {
	w := newWorld(t, fake.ByTurn(calls("pay a"), done))
	request := halter.Request{Task: "Pay.", IdempotencyKey: "order-7"}
	ids := make([]string, 10)
	var starting sync.WaitGroup
	for i := range ids {
		starting.Go(func() {
			run, err := w.Run(w.ctx, request)
			assert.NoError(t, err)
			ids[i] = run.ID
		})
	}
	starting.Wait()
	w.restart()
	again := w.start(request)
	for _, id := range ids {
		assert.Equal(t, again.ID, id)
	}
	assert.Len(t, w.ran(), 1)

	_, err := w.Start(halter.Request{Task: "Pay more.", IdempotencyKey: "order-7"})
	assert.ErrorIs(t, err, halter.ErrConflict)
	request.Scope = "acme"
	assert.NotEqual(t, again.ID, w.completes(request).ID)
}

func TestAScopeReachesToolsAndKeepsListsAndThreadsApart(t *testing.T) {
	w := newWorld(t, fake.ByTurn(calls("look a"), done))
	older, newer := w.completes(halter.Request{Scope: "acme"}), w.completes(halter.Request{Scope: "acme"})
	unscoped := w.completes(halter.Request{})
	assert.Equal(t, "acme", w.uses[0].Scope)

	for _, c := range []struct {
		options halter.ListOptions
		want    []halter.Run
	}{
		{halter.ListOptions{Scope: new("acme")}, []halter.Run{newer, older}},
		{halter.ListOptions{Scope: new("")}, []halter.Run{unscoped}},
		{halter.ListOptions{Limit: 2}, []halter.Run{unscoped, newer}},
	} {
		runs, err := w.List(c.options)
		require.NoError(t, err)
		assert.Equal(t, c.want, runs)
	}
	_, err := w.Start(halter.Request{Task: "Peek.", Thread: older.Thread, Scope: "rival"})
	assert.ErrorIs(t, err, halter.ErrConflict)
}

func TestSteeringAtAGateLandsAfterTheResult(t *testing.T) {
	w := newWorld(t, fake.ByTurn(calls("refund a"), done))
	run := w.parks(halter.Request{})
	require.NoError(t, w.another().Steer(run.ID, "Be polite."))
	require.NoError(t, w.Steer(run.ID, "And brief."))

	w.is(halter.Completed, w.approve(run))
	assert.Equal(t, []string{"Do the task.", "Be polite.\n\nAnd brief."}, said(w.request(2), "user"))
	assert.ErrorIs(t, w.Steer(run.ID, "Too late."), halter.ErrConflict)
}

func TestSteeringDuringTheLastReplyEarnsAnother(t *testing.T) {
	for _, loop := range []string{"default", "text"} {
		release := make(chan struct{})
		w := newWorld(t, fake.ByTurn(fake.Reply{Text: "Done.", Hold: release}, fake.Text("Fertig.")))
		run := w.start(halter.Request{Loop: loop})
		w.request(1)
		require.NoError(t, w.Steer(run.ID, "In German."))
		close(release)
		assert.Equal(t, "Fertig.", w.wait(run).Answer)
	}
}

func TestAMessageThatARunNeverReadGoesToTheNextOnce(t *testing.T) {
	w := newWorld(t, inOrder(stalled, done))
	run := w.start(halter.Request{})
	w.request(1)
	require.NoError(t, w.Steer(run.ID, "Be polite."))
	w.must(w.Cancel(w.ctx, run.ID))

	w.completes(halter.Request{Thread: run.Thread})
	w.completes(halter.Request{Thread: run.Thread})
	assert.Equal(t, 1, strings.Count(string(w.lastRequest().Body), "Be polite."))
}

func TestNoAcceptedMessageIsLostInARaceWithTheEnd(t *testing.T) {
	w := newWorld(t, always(done))
	for range 30 {
		run, accepted := w.start(halter.Request{}), 0
		for accepted < 5 && w.Steer(run.ID, "More.") == nil {
			accepted++
		}
		w.is(halter.Completed, w.wait(run))
		assert.Equal(t, accepted, strings.Count(string(w.lastRequest().Body), "More."))
	}
}

func TestSteeringAParkedRunLandsBeforeItsNextModelCall(t *testing.T) {
	w := newWorld(t, inOrder(retryAfter("3600"), retryAfter("3600"), done))
	run := w.parks(halter.Request{})
	require.NoError(t, w.Steer(run.ID, "Do not pay."))

	w.is(halter.Waiting, w.resume(run, halter.Limits{}))
	assert.Equal(t, "Do the task.\n\nDo not pay.", w.request(2).Last().Text)
	w.is(halter.Completed, w.resume(run, halter.Limits{}))
	assert.Equal(t, []string{"Do the task.\n\nDo not pay."}, said(w.lastRequest(), "user"))
}
