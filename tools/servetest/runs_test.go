package servetest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
	fake "github.com/halter-run/halter/tools/fakeprovider"
)

func TestARunIsTheObjectThatTheCommandPrints(t *testing.T) {
	w := newWorld(t, fake.ByTurn(writes, done)).serve()
	run := w.wait(halter.Completed, w.start(fields{"attachments": []fields{{"name": "notes.txt", "data": []byte("attached")}}}))
	assert.JSONEq(t, w.Run("show", run.ID, "--json").Stdout, w.do("GET /v1/runs/"+run.ID).Is(http.StatusOK))
	assert.Equal(t, "made\n", w.Read("made.txt"))
	assert.Contains(t, w.asked(1).Last().Text, "attached")
	w.metric(`halter_drives_total{status="completed"}`, 1)
	w.metric(`halter_calls_total{kind="model"}`, 2)
	w.metric(`halter_http_requests_total{route="POST /v1/runs",status="200"}`, 1)
}

func TestAnIdempotencyKeyGivesOneRun(t *testing.T) {
	w := newWorld(t, fake.ByTurn(done)).serve()
	post := func(task string) Response {
		return w.server.Do("POST /v1/runs?wait=50s", fields{"task": task}.String(), "Idempotency-Key", "once", "Content-Type", "application/x-www-form-urlencoded")
	}
	first := Decode[halter.Run](post("Go."))
	w.server.Kill()
	w.serve()
	assert.Equal(t, first, Decode[halter.Run](post("Go.")))
	assert.Contains(t, post("Stop.").Is(http.StatusConflict), first.ID)
	assert.Len(t, w.model.Requests(), 1)
}

func TestMistakesGetTheirStatusAndStartNothing(t *testing.T) {
	w := newWorld(t, nil).serve()
	w.refuses(http.StatusUnprocessableEntity, "body.max_trns", fields{"max_trns": 1})
	w.refuses(http.StatusUnprocessableEntity, "body.max_turns", fields{"max_turns": 0})
	w.refuses(http.StatusUnprocessableEntity, "body.check", fields{"check": ""})
	w.refuses(http.StatusBadRequest, "the task is empty", fields{"task": " "})
	w.refuses(http.StatusBadRequest, "PROVIDER/NAME", fields{"model": "gpt"})
	w.refuses(http.StatusBadRequest, "such as 30s", fields{"timeout": "soon"})
	w.refuses(http.StatusBadRequest, "schema", fields{"schema": fields{"type": 3}})
	w.refuses(http.StatusBadRequest, "no_workspace", fields{"no_workspace": true, "check": "true"})
	w.refuses(http.StatusBadRequest, "evaluations", fields{"scope": halter.TrialScope})
	w.refuses(http.StatusBadRequest, "a.zio:1", fields{"loop_sources": fields{"a.zio": "(defn"}})
	w.refuses(http.StatusBadRequest, "entry file", fields{"loop_sources": fields{"a.zio": answers, "b.zio": answers}})
	w.server.Do("POST /v1/runs", "{").Is(http.StatusBadRequest)
	w.do("POST /v1/runs?wait=-1s", fields{"task": "Go."}).Is(http.StatusBadRequest)
	w.do("GET /v1/runs?limt=1").Is(http.StatusUnprocessableEntity)
	for _, route := range []string{"GET /v1/runs/x?wait=1s", "GET /v1/runs/x/events", "GET /v1/runs?before=x", "POST /v1/gates/x/deny", "GET /v1/threads/x/messages", "GET /v1/proposals/x"} {
		assert.Contains(t, w.do(route).Is(http.StatusNotFound), "not found")
	}
	assert.JSONEq(t, "[]", w.do("GET /v1/runs").Is(http.StatusOK))
}

func TestRunsAreListedInPages(t *testing.T) {
	w := newWorld(t, fake.ByTurn(done)).serve()
	var started, listed []string
	for i := range 5 {
		started = append(started, w.start(fields{"no_workspace": true, "scope": fmt.Sprint("tenant-", i%2)}).ID)
	}
	for before := ""; len(listed) < 5; before = listed[len(listed)-1] {
		page := Decode[[]halter.Run](w.do("GET /v1/runs?limit=2&before=" + before))
		require.Len(t, page, min(2, 5-len(listed)))
		for _, run := range page {
			listed = append(listed, run.ID)
		}
	}
	slices.Reverse(listed)
	assert.Equal(t, started, listed)
	assert.Len(t, Decode[[]halter.Run](w.do("GET /v1/runs?scope=tenant-0&before="+started[4])), 2)
}

func TestChangesAreReviewedAppliedAndUndone(t *testing.T) {
	w := newWorld(t, fake.ByTurn(writes, done)).serve()
	before := w.Snapshot()
	run := "/v1/runs/" + w.run(halter.Completed, fields{"review": true}).ID
	assert.Contains(t, Decode[struct{ Diff string }](w.do("GET "+run+"/diff")).Diff, "+made\n")
	assert.Equal(t, before, w.Snapshot())

	assert.True(t, w.at(halter.Completed, "POST "+run+"/apply").Applied)
	assert.Equal(t, "made\n", w.Read("made.txt"))
	w.do("POST " + run + "/discard").Is(http.StatusConflict)
	assert.Equal(t, "undone", w.at(halter.Completed, "POST "+run+"/undo").Stage)

	run = "/v1/runs/" + w.run(halter.Completed, fields{"review": true}).ID
	assert.Equal(t, "discarded", w.at(halter.Completed, "POST "+run+"/discard").Stage)
	assert.Equal(t, before, w.Snapshot())
}

func TestOneInboxHoldsTheGatesOfAllRunsAndTheirSubagents(t *testing.T) {
	w := newWorld(t, func(r *fake.Request) fake.Reply {
		if strings.Contains(r.Messages[1].Text, "Delegate.") {
			return fake.ByTurn(fake.Calling("spawn", `{"task": "Write."}`), done)(r)
		}
		return fake.ByTurn(writes, done)(r)
	})
	w.Configure(askToWrite)
	w.serve()
	parent, plain := w.run(halter.Waiting, fields{"task": "Delegate."}), w.run(halter.Waiting, fields{})
	children := Decode[[]halter.Run](w.do("GET /v1/runs/" + parent.ID + "/children"))
	gates := Decode[[]struct{ ID, Run, Root, Tool string }](w.do("GET /v1/gates"))
	require.Len(t, gates, 2)
	assert.Equal(t, []string{children[0].ID, parent.ID, "write_file", plain.ID}, []string{gates[0].Run, gates[0].Root, gates[0].Tool, gates[1].Root})

	assert.Empty(t, w.at(halter.Completed, "POST /v1/gates/"+gates[1].ID+"/deny?wait=50s", fields{"reason": "Not today."}).Changes)
	assert.Contains(t, w.asked(4).Last().Text, "Not today.")
	w.do("POST /v1/gates/" + gates[1].ID + "/approve").Is(http.StatusConflict)
	assert.True(t, w.at(halter.Completed, "POST /v1/gates/"+gates[0].ID+"/approve?wait=50s").Applied)
	assert.JSONEq(t, "[]", w.do("GET /v1/gates").Is(http.StatusOK))
}

func TestARunIsSteeredAndCancelled(t *testing.T) {
	steered := make(chan struct{})
	first := writes
	first.Hold = steered
	w := newWorld(t, fake.ByTurn(first, never)).serve()
	run := "/v1/runs/" + w.start(fields{}).ID
	w.asked(1)
	w.at(halter.Running, "GET "+run+"?wait=10ms")
	w.do("POST " + run + "/resume").Is(http.StatusConflict)
	w.at(halter.Running, "POST "+run+"/steer", fields{"text": "In French."})
	close(steered)
	assert.Contains(t, w.asked(2).Last().Text, "In French.")

	w.at(halter.Cancelled, "POST "+run+"/cancel")
	<-w.asked(2).Done
	w.do("POST "+run+"/steer", fields{"text": "Too late."}).Is(http.StatusConflict)
}

func TestARunAtItsBudgetResumesWithNewLimits(t *testing.T) {
	w := newWorld(t, fake.ByTurn(done)).serve()
	run := w.run(halter.Waiting, fields{"max_tokens": 1})
	assert.EqualValues(t, "budget", run.Gates[0].Kind)
	w.at(halter.Waiting, "POST /v1/runs/"+run.ID+"/resume?wait=50s")
	w.at(halter.Completed, "POST /v1/runs/"+run.ID+"/resume?wait=50s", fields{"max_tokens": 1_000_000})
}

func TestAThreadIsContinuedReadAndDeleted(t *testing.T) {
	w := newWorld(t, fake.ByTurn(fake.Text("One."), fake.Text("Two."))).serve()
	const thread = "/v1/threads/a%2Fb%20c"
	w.run(halter.Completed, fields{"thread": "a/b c"})
	second := w.run(halter.Completed, fields{"thread": "a/b c"})
	assert.Len(t, Decode[[]halter.Run](w.do("GET "+thread+"/runs")), 2)
	page := Decode[struct {
		Messages []halter.Message
		Total    int
	}](w.do("GET " + thread + "/messages?offset=3&limit=5"))
	require.Len(t, page.Messages, 1)
	assert.Equal(t, []any{"Two.", 4}, []any{page.Messages[0].Text(), page.Total})

	w.do("DELETE " + thread).Is(http.StatusNoContent)
	w.do("GET /v1/runs/" + second.ID).Is(http.StatusNotFound)
}
