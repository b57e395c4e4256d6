package servetest

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
	fake "github.com/halter-run/halter/tools/fakeprovider"
)

type history struct {
	Events []halter.Event
	Cursor int
	More   bool
}

func (w *world) history(run halter.Run, limit int) (events []halter.Event) {
	for page := (history{More: true}); page.More; events = append(events, page.Events...) {
		page = Decode[history](w.do(fmt.Sprintf("GET /v1/runs/%s/history?after=%d&limit=%d", run.ID, page.Cursor, limit)))
		require.LessOrEqual(w.t, len(page.Events), limit)
	}
	return events
}

func (w *world) follow(run halter.Run, lastID string) Response {
	stream := w.server.Do("GET /v1/runs/"+run.ID+"/events", "", "Last-Event-ID", lastID)
	require.Equal(w.t, "text/event-stream", stream.Header.Get("Content-Type"))
	return stream
}

// longRun is a request whose scripted model takes so many turns, each with a text and a tool call.
func (w *world) longRun(turns int, text string) fields {
	var script strings.Builder
	for i := range turns - 1 {
		fmt.Fprintln(&script, fields{"text": text, "calls": []fields{{"tool": "read_file", "arguments": fields{"path": fmt.Sprint(i)}}}})
	}
	path := w.Write("long.jsonl", script.String()+`{"text": "Done."}`)
	w.Configure(fmt.Sprintf("[models.%q]\ncontext_window = 1_000_000_000\n", "script/"+path))
	return fields{"model": "script/long.jsonl", "max_turns": turns}
}

func TestAStreamThatKeepsReconnectingHasNoGapOrRepeat(t *testing.T) {
	w := newWorld(t, nil)
	request := w.longRun(60, "Looking.")
	run := w.serve().start(request)

	random, lastID := rand.New(rand.NewPCG(1, 2)), ""
	var received []halter.Event
	for len(received) == 0 || received[len(received)-1].Kind != halter.EventEnded {
		stream := w.follow(run, lastID)
		next := stream.Frames()
		for range 1 + random.IntN(9) {
			if frame, _ := next(); frame.ID != "" {
				var e halter.Event
				require.NoError(t, json.Unmarshal([]byte(frame.Data), &e))
				require.Equal(t, []string{strconv.Itoa(e.Cursor), string(e.Kind)}, []string{frame.ID, frame.Event})
				received, lastID = append(received, e), frame.ID
			}
		}
		stream.Body.Close()
	}
	assert.Greater(t, len(received), 180)
	assert.Equal(t, w.history(run, 7), received)
	assert.Empty(t, w.follow(run, lastID).Is(http.StatusOK))
	w.metric("halter_event_streams", 0)
}

func TestTextIsStreamedAndVoidedBeforeItIsSentAgain(t *testing.T) {
	w := newWorld(t, fake.ByTurn(never)).serve()
	run, lastID := w.start(fields{}), ""
	next := w.follow(run, "").Frames()
	for frame, ok := next(); frame.Event != "text"; frame, ok = next() {
		require.True(t, ok)
		lastID = frame.ID
	}

	next = w.follow(run, lastID).Frames()
	first, _ := next()
	second, _ := next()
	assert.Equal(t, []string{"retraction", "text", ""}, []string{first.Event, second.Event, second.ID})
	assert.Contains(t, second.Data, never.Text)
}

func TestAReaderWhoReadsNothingDoesNotHoldTheRunUp(t *testing.T) {
	w := newWorld(t, nil)
	request := w.longRun(64, strings.Repeat("long ", 50_000)) // 16 MB, far more than a socket holds
	run := w.serve().start(request)
	stream := w.follow(run, "")
	w.wait(halter.Completed, run)
	w.metric("halter_event_streams", 1)
	assert.Equal(t, 64, strings.Count(stream.Is(http.StatusOK), "\nevent: reply\n"))
}

func BenchmarkShortRun(b *testing.B) {
	w := newWorld(b, fake.ByTurn(done)).serve()
	for b.Loop() {
		w.run(halter.Completed, fields{"no_workspace": true})
	}
}
