package apitest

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

func isLive(e halter.Event) bool {
	return slices.Contains([]halter.EventKind{halter.EventText, halter.EventRetraction, halter.EventNote}, e.Kind)
}

// looks gives so many replies that call a tool, then one that answers.
func looks(turns int) replier {
	return func(r *fake.Request) fake.Reply {
		if r.Turn == turns {
			return done
		}
		reply := calls(fmt.Sprint("look ", r.Turn))
		reply.Text = "Looking."
		return reply
	}
}

// stream is a reply whose text comes in these pieces. With no finish reason it breaks off.
func stream(finishReason string, pieces ...string) fake.Reply {
	var body strings.Builder
	for _, piece := range pieces {
		fmt.Fprintf(&body, "data: {\"choices\":[{\"delta\":{\"content\":%q}}]}\n\n", piece)
	}
	if finishReason != "" {
		fmt.Fprintf(&body, "data: {\"choices\":[{\"finish_reason\":%q}]}\n\ndata: [DONE]\n\n", finishReason)
	}
	return fake.Reply{Body: body.String(), Header: http.Header{"Content-Type": {"text/event-stream"}}}
}

// once holds every reply back until ready is closed.
func once(ready <-chan struct{}, reply replier) replier {
	return func(r *fake.Request) fake.Reply {
		select {
		case <-ready:
		case <-r.Done:
		}
		return reply(r)
	}
}

// follow returns all of a run's events, and closes following once it has had the first.
func (w *world) follow(run halter.Run, following chan struct{}) (events []halter.Event) {
	for e, err := range w.Events(w.ctx, run.ID, 0) {
		require.NoError(w.t, err)
		if events = append(events, e); len(events) == 1 {
			close(following)
		}
	}
	return events
}

func TestEventsTellTheStoryOfARun(t *testing.T) {
	w := newWorld(t, looks(1))
	events := w.history(w.completes(halter.Request{}))
	var kinds []halter.EventKind
	for _, e := range events {
		kinds = append(kinds, e.Kind)
	}
	require.Equal(t, []halter.EventKind{"message", "model_call", "reply", "call_started", "call_ended", "model_call", "reply", "verdict", "ended"}, kinds)
	assert.Equal(t, events[2].Calls[0].ID, events[3].Call)
	assert.Equal(t, events[2].Calls[0].ID, events[4].Call)
}

func TestReconnectingAtEveryCursorLeavesNoGapOrRepeat(t *testing.T) {
	w := newWorld(t, looks(40))
	for _, follower := range []*halter.Runtime{w.Runtime, w.another()} {
		run := w.start(halter.Request{})
		var seen []halter.Event
		for last := (halter.Event{}); last.Kind != halter.EventEnded; seen = append(seen, last) {
			for e, err := range follower.Events(w.ctx, run.ID, last.Cursor) {
				require.NoError(t, err)
				if last = e; !isLive(e) {
					break
				}
			}
		}
		assert.Equal(t, w.history(run), seen)
	}
}

func TestTextIsShownWhileTheReplyIsUnderWay(t *testing.T) {
	w := newWorld(t, always(stalled))
	run := w.start(halter.Request{})
	for range 2 { // the second follower comes late
		for e, err := range w.Events(w.ctx, run.ID, 0) {
			require.NoError(t, err)
			if e.Kind == halter.EventText {
				assert.Equal(t, stalled.Text, e.Text)
				break
			}
		}
	}
}

func TestTheTextOfABrokenAttemptIsRetracted(t *testing.T) {
	following := make(chan struct{})
	w := newWorld(t, once(following, inOrder(stream("", "The answer ", "is 41"), stream("stop", "It is ", "42."))))
	var shown, retracted string
	for _, e := range w.follow(w.start(halter.Request{}), following) {
		switch e.Kind {
		case halter.EventText:
			shown += e.Text
		case halter.EventRetraction:
			shown, retracted = "", shown
		}
	}
	assert.Equal(t, "The answer is 41", retracted)
	assert.Equal(t, "It is 42.", shown)
}

func TestASlowReaderNeitherSlowsTheRunNorMissesAnEvent(t *testing.T) {
	w := newWorld(t, looks(150))
	run := w.start(halter.Request{})
	var seen []halter.Event
	for e, err := range w.Events(w.ctx, run.ID, 0) {
		require.NoError(t, err)
		if seen = append(seen, e); len(seen) == 1 {
			w.is(halter.Completed, w.wait(run))
		}
	}
	assert.Equal(t, w.history(run), slices.DeleteFunc(seen, isLive))
}
