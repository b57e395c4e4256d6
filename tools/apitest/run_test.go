package apitest

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
	"github.com/halter-run/halter/contracts"
	fake "github.com/halter-run/halter/tools/fakeprovider"
)

func TestARunCallsAToolAndAnswers(t *testing.T) {
	w := newWorld(t, fake.ByTurn(calls("look around"), done))
	run := w.completes(halter.Request{Task: "Look around.\nThen say so."})

	assert.Equal(t, "Done.", run.Answer)
	assert.Equal(t, "Look around.", run.Title)
	assert.Equal(t, []string{"done: look around"}, said(w.request(2), "tool"))
	assert.Equal(t, 2, run.Usage.ModelCalls)
	assert.Equal(t, 1, run.Usage.ToolCalls)
	assert.Nil(t, run.Usage.CostUSD, "an unknown cost is not 0")
	w.restart()
	assert.Equal(t, run, w.must(w.Get(run.ID)))
}

func TestABadRequestIsRefusedBeforeItIsAdmitted(t *testing.T) {
	w := newWorld(t, always(done))
	for want, request := range map[string]halter.Request{
		"the task is empty":  {Task: " \n"},
		"there is no loop":   {Task: "x", Loop: "nonesuch"},
		"nonesuch":           {Task: "x", Model: "nonesuch/m"},
		`the tool "teleport`: {Task: "x", Tools: []string{"teleport"}},
		"needs a workspace":  {Task: "x", Tools: []string{"shell"}},
		"schema":             {Task: "x", Schema: json.RawMessage(`{"type":`)},
		"negative":           {Task: "x", Limits: halter.Limits{MaxTurns: -1}},
		"a cap on cost":      {Task: "x", Limits: halter.Limits{MaxCost: math.NaN()}},
		"control characters": {Task: "x", Thread: "a\nb"},
		"a thread's id":      {Task: "x", Thread: "a\uFFFD"},
		`not "a\x00"`:        {Task: "x", Scope: "a\x00"},
		"a scope is at most": {Task: "x", Scope: strings.Repeat("a", 1025)},
		"an idempotency key": {Task: "x", IdempotencyKey: "caf\xe9"},
		"cannot be attached": {Task: "x", Attachments: []halter.Attachment{{Name: "a.bin", Data: []byte{0, 1}}}},
		"cannot protect":     {Task: "x", Workspace: &halter.Workspace{Dir: t.TempDir(), Protect: []string{"../x"}}},
		"no-such-folder":     {Task: "x", Workspace: &halter.Workspace{Dir: "/no-such-folder"}},
		"a grant":            {Task: "x", Grants: []halter.Grant{{Action: "perhaps"}}},
	} {
		_, err := w.Start(request)
		assert.ErrorIs(t, err, halter.ErrInvalid, want)
		assert.ErrorContains(t, err, want)
	}
	runs, err := w.List(halter.ListOptions{})
	require.NoError(t, err)
	assert.Empty(t, runs)
}

func TestWhatDoesNotExistIsNotFound(t *testing.T) {
	w := newWorld(t, always(done))
	second := func(_ any, err error) error { return err }
	for name, err := range map[string]error{
		"Get": second(w.Get("x")), "Wait": second(w.Wait(w.ctx, "x")), "Cancel": second(w.Cancel(w.ctx, "x")),
		"Approve": second(w.Approve("x")), "Children": second(w.Children("x")), "Messages": second(w.Messages("x")),
		"Resume": w.Resume("x", halter.Limits{}), "Steer": w.Steer("x", "hello"), "DeleteThread": w.DeleteThread("x"),
	} {
		assert.ErrorIs(t, err, halter.ErrNotFound, name)
	}
}

func TestAClosedRuntimeSaysSo(t *testing.T) {
	w := newWorld(t, always(stalled))
	run, waited := w.start(halter.Request{}), make(chan error)
	go func() {
		_, err := w.Wait(w.ctx, run.ID)
		waited <- err
	}()
	w.request(1)
	require.NoError(t, w.Close())

	assert.ErrorIs(t, receive(w, waited), halter.ErrClosed)
	_, err := w.Start(halter.Request{Task: "Another."})
	assert.ErrorIs(t, err, halter.ErrClosed)
	_, err = w.Get(run.ID)
	assert.ErrorIs(t, err, halter.ErrClosed)
}

func TestTheEndOfAContextEndsTheWaitAndNotTheRun(t *testing.T) {
	release := make(chan struct{})
	w := newWorld(t, always(fake.Reply{Text: "Done.", Hold: release}))
	ctx, cancel := context.WithCancel(w.ctx)
	cancel()
	run, err := w.Run(ctx, halter.Request{Task: "Go."})
	require.ErrorIs(t, err, context.Canceled)
	close(release)
	w.is(halter.Completed, w.wait(run))
}

func TestATimeoutInterruptsTheModel(t *testing.T) {
	w := newWorld(t, always(stalled))
	w.failed(contracts.Timeout, w.run(halter.Request{Limits: halter.Limits{Timeout: 50 * time.Millisecond}}))
}

func TestAToolsErrorOrPanicGoesBackToTheModel(t *testing.T) {
	w := newWorld(t, fake.ByTurn(calls("pay error", "pay panic", "teleport home"), fake.Calling("pay", `{"what":7}`), done))
	w.behave = func(_ context.Context, u use) (string, error) {
		if u.What == "panic" {
			panic("out of coins")
		}
		return "", errors.New("the card was declined")
	}
	run := w.completes(halter.Request{})

	assert.Equal(t, []string{"failed", "failed", "refused", "refused"}, w.outcomes(run))
	results := said(w.lastRequest(), "tool")
	for i, want := range []string{"the card was declined", "out of coins", "look, pay, put", "what"} {
		assert.Contains(t, results[i], want)
	}
}

func TestAResultMustFitItsSchema(t *testing.T) {
	request := halter.Request{Schema: json.RawMessage(`{"type":"object","properties":{"n":{"type":"integer"}},"required":["n"]}`)}
	w := newWorld(t, fake.ByTurn(fake.Text(`{"n":"one"}`), fake.Text("```json\n{\"n\": 1}\n```")))
	assert.JSONEq(t, `{"n":1}`, string(w.completes(request).Result))
	assert.Contains(t, w.request(1).Messages[0].Text, string(request.Schema))
	assert.Contains(t, w.request(2).Last().Text, "does not fit the schema")

	w = newWorld(t, always(done))
	w.failed(contracts.SchemaMismatch, w.run(request))
}

func TestAttachmentsGoWithTheTask(t *testing.T) {
	image := []byte("\x89PNG\r\n\x1a\n and so on")
	w := newWorld(t, always(done))
	w.completes(halter.Request{Attachments: []halter.Attachment{{Name: "a.png", Data: image}, {Name: "notes.txt", Data: []byte("Buy milk.")}}})

	task := w.request(1).Last()
	assert.Equal(t, []string{"data:image/png;base64," + base64.StdEncoding.EncodeToString(image)}, task.Images)
	assert.Regexp(t, `(?s)^Do the task.*notes.txt.*<untrusted-\w+>\nBuy milk.\n</untrusted-`, task.Text)
}

func TestTheTextLoopOffersNoTools(t *testing.T) {
	w := newWorld(t, always(done))
	assert.Equal(t, "Done.", w.completes(halter.Request{Loop: "text"}).Answer)
	assert.Empty(t, w.request(1).Tools)
}
