package apitest

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
	fake "github.com/halter-run/halter/tools/fakeprovider"
)

func TestAnApprovedCallRunsAfterARestartAndNothingIsRepeated(t *testing.T) {
	w := newWorld(t, fake.ByTurn(calls("pay before"), calls("look first", "refund 7"), done))
	run := w.parks(halter.Request{})
	require.Len(t, run.Gates, 1)
	assert.Equal(t, "refund", run.Gates[0].Tool)
	assert.JSONEq(t, `{"what":"7"}`, string(run.Gates[0].Arguments))

	w.restart()
	w.is(halter.Completed, w.approve(w.must(w.Get(run.ID))))
	assert.Equal(t, []string{"pay before", "look first", "refund 7"}, w.ran())
	assert.Len(t, w.model.Requests(), 3)
	assert.Contains(t, w.history(run, halter.EventCallStarted)[2].Text, run.Gates[0].ID)
}

func TestAPermitWorksOnce(t *testing.T) {
	w := newWorld(t, fake.ByTurn(calls("refund 7"), calls("refund 7"), done))
	first := w.parks(halter.Request{})
	second := w.is(halter.Waiting, w.approve(first))
	assert.NotEqual(t, first.Gates[0].ID, second.Gates[0].ID)

	w.must(w.Approve(first.Gates[0].ID))
	w.is(halter.Waiting, w.resume(second, halter.Limits{}))
	assert.Equal(t, []string{"refund 7"}, w.ran())
}

func TestEachCallHasAGateAndTheyAreAnsweredInAnyOrder(t *testing.T) {
	w := newWorld(t, fake.ByTurn(calls("refund a", "refund b", "refund c"), done))
	run := w.parks(halter.Request{})
	require.Len(t, run.Gates, 3)

	w.is(halter.Waiting, w.must(w.Approve(run.Gates[2].ID)))
	w.is(halter.Waiting, w.must(w.Deny(run.Gates[1].ID, "not that one")))
	_, err := w.Approve(run.Gates[1].ID)
	assert.ErrorIs(t, err, halter.ErrConflict)
	w.is(halter.Queued, w.must(w.Approve(run.Gates[0].ID)))

	w.is(halter.Completed, w.wait(run))
	assert.Equal(t, []string{"refund a", "refund c"}, w.ran())
	assert.Contains(t, said(w.lastRequest(), "tool")[1], "not that one")
}

func TestNothingGoesOnWhileAnApprovalIsPending(t *testing.T) {
	w := newWorld(t, fake.ByTurn(calls("refund a", "pay b"), done))
	run := w.parks(halter.Request{})
	assert.Equal(t, run.Gates, w.resume(run, halter.Limits{}).Gates)
	assert.Empty(t, w.ran())
	assert.Len(t, w.model.Requests(), 1)

	w.is(halter.Completed, w.approve(run))
	assert.Equal(t, []string{"refund a", "pay b"}, w.ran())
}

func TestADenialHoldsForTheSameCallForTheRestOfTheRun(t *testing.T) {
	w := newWorld(t, fake.ByTurn(calls("refund a"), fake.Calling("refund", `{ "what" : "a" }`), calls("refund b"), done))
	run := w.parks(halter.Request{})
	w.must(w.Deny(run.Gates[0].ID, "it is too late"))

	run = w.is(halter.Waiting, w.wait(run))
	assert.JSONEq(t, `{"what":"b"}`, string(run.Gates[0].Arguments))
	assert.Contains(t, w.request(3).Last().Text, "it is too late")
	assert.Empty(t, w.ran())
}

func TestADenyRuleAddedWhileParkedBeatsTheApproval(t *testing.T) {
	w := newWorld(t, fake.ByTurn(calls("refund a"), done))
	run := w.parks(halter.Request{})
	w.restart(granting(halter.Grant{Action: halter.Deny, Tool: "refund"}))

	w.is(halter.Completed, w.approve(run))
	assert.Equal(t, []string{"refused"}, w.outcomes(run))
	assert.Empty(t, w.ran())
}

func TestAlwaysCoversTheCallThatWaits(t *testing.T) {
	w := newWorld(t, fake.ByTurn(calls("refund a"), calls("refund b"), done))
	run := w.parks(halter.Request{})
	w.restart(granting(run.Gates[0].Always()))

	w.is(halter.Completed, w.resume(run, halter.Limits{}))
	assert.Equal(t, []string{"refund a", "refund b"}, w.ran())
}

func TestAnUnattendedRunRefusesWhatWouldAsk(t *testing.T) {
	for _, request := range []halter.Request{{Unattended: true}, {Loop: "unbound_default"}, {Loop: "default", Unattended: true}} {
		w := newWorld(t, fake.ByTurn(calls("refund a", "pay b"), done))
		assert.Equal(t, []string{"refused", "completed"}, w.outcomes(w.completes(request)))
		assert.Equal(t, []string{"pay b"}, w.ran())
	}
}

func TestTimeAtAGateIsNotCharged(t *testing.T) {
	const timeout = time.Second
	t.Parallel()
	w := newWorld(t, fake.ByTurn(calls("refund a"), done))
	run := w.parks(halter.Request{Limits: halter.Limits{Timeout: timeout}})
	<-time.After(timeout)
	w.is(halter.Completed, w.approve(run))
}

func TestGrantsDecideWhoAsks(t *testing.T) {
	allow := halter.Grant{Action: halter.Allow, Tool: "ref*"}
	until := func(d time.Duration) halter.Grant {
		return halter.Grant{Action: halter.Allow, Tool: "refund", Expires: time.Now().Add(d)}
	}
	for name, c := range map[string]struct {
		standing, own []halter.Grant
		status        halter.Status
		ran           int
	}{
		"a standing allow":      {[]halter.Grant{allow}, nil, halter.Completed, 2},
		"an allow in force":     {nil, []halter.Grant{until(time.Hour)}, halter.Completed, 2},
		"an allow that expired": {nil, []halter.Grant{until(-time.Hour)}, halter.Waiting, 1},
		"deny beats allow":      {[]halter.Grant{{Action: halter.Deny, Tool: "refund"}}, []halter.Grant{allow}, halter.Completed, 1},
		"an ask for any tool":   {nil, []halter.Grant{{Action: halter.Ask, Tool: "look"}}, halter.Waiting, 0},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, fake.ByTurn(calls("look a", "refund b"), done), granting(c.standing...))
			w.is(c.status, w.run(halter.Request{Grants: c.own}))
			assert.Len(t, w.ran(), c.ran)
		})
	}
}

func TestAStandingGrantsUsesAreCountedOverRunsAndRestarts(t *testing.T) {
	w := newWorld(t, fake.ByTurn(calls("refund a"), done), granting(halter.Grant{Action: halter.Allow, Tool: "refund", Uses: 3}))
	w.completes(halter.Request{})
	w.restart()
	var runs []halter.Run
	for range 8 {
		runs = append(runs, w.start(halter.Request{}))
	}
	for _, run := range runs {
		w.wait(run)
	}
	assert.Len(t, w.ran(), 3)
}

func TestARunsOwnGrantHasItsOwnCount(t *testing.T) {
	w := newWorld(t, fake.ByTurn(calls("refund a", "refund b"), done))
	for range 2 {
		w.parks(halter.Request{Grants: []halter.Grant{{Action: halter.Allow, Tool: "refund", Uses: 1}}})
	}
	assert.Equal(t, []string{"refund a", "refund a"}, w.ran())
}

func TestCancellingAParkedRunClosesItsGatesAndCalls(t *testing.T) {
	w := newWorld(t, fake.ByTurn(calls("refund a", "pay b"), done))
	run := w.parks(halter.Request{})
	assert.Empty(t, w.is(halter.Cancelled, w.must(w.Cancel(w.ctx, run.ID))).Gates)
	_, err := w.Approve(run.Gates[0].ID)
	assert.ErrorIs(t, err, halter.ErrConflict)

	w.completes(halter.Request{Thread: run.Thread}) // the provider refuses a call without a result
	assert.Empty(t, w.ran())
}

func TestAnAnswerWhileTheRunIsStillParkingIsNotMissed(t *testing.T) {
	w := newWorld(t, fake.ByTurn(calls("refund a"), done))
	for range 20 {
		run := w.start(halter.Request{})
		for e, err := range w.Events(w.ctx, run.ID, 0) {
			require.NoError(t, err)
			if e.Kind == halter.EventGate {
				w.must(w.Approve(e.Gate.ID))
				break
			}
		}
		w.is(halter.Completed, w.wait(run))
	}
	assert.Len(t, w.ran(), 20)
}

func TestCancelInterruptsAToolFromAnotherRuntime(t *testing.T) {
	w := newWorld(t, fake.ByTurn(calls("pay a", "pay b"), done))
	started, stopped := make(chan bool), make(chan bool, 1)
	w.behave = func(ctx context.Context, _ use) (string, error) {
		close(started)
		<-ctx.Done()
		stopped <- true
		return "", ctx.Err()
	}
	run := w.start(halter.Request{})
	receive(w, started)

	w.is(halter.Cancelled, w.must(w.another().Cancel(w.ctx, run.ID)))
	assert.Len(t, stopped, 1, "the work has stopped by the time that Cancel returns")
	assert.Equal(t, []string{"unknown", "refused"}, w.outcomes(run))
	w.completes(halter.Request{Thread: run.Thread})
}

func TestCancelInterruptsTheModel(t *testing.T) {
	w := newWorld(t, always(stalled))
	run := w.start(halter.Request{})
	request := w.request(1)
	w.is(halter.Cancelled, w.must(w.Cancel(w.ctx, run.ID)))
	receive(w, request.Done)
}
