package halter

import (
	"context"
	"iter"
	"time"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/feed"
	"github.com/halter-run/halter/kernel/turn"
)

// EventKind says what happened, and which of an Event's fields are set.
type EventKind string

// Recorded events, which any process can read at any time.
const (
	EventMessage     EventKind = "message"      // Text, From
	EventModelCall   EventKind = "model_call"   // Model
	EventReply       EventKind = "reply"        // Text, Calls, Usage; only Usage if the call failed or wrote a summary
	EventCallOpened  EventKind = "call_opened"  // Calls: one that the loop made up itself
	EventCallStarted EventKind = "call_started" // Call; Text is the grant or approval that it needed, if any
	EventCallEnded   EventKind = "call_ended"   // Call, Tool, Status, Text
	EventGate        EventKind = "gate"         // Gate
	EventFindings    EventKind = "findings"     // Findings; Status is the hooks' point, and Call is set at a tool's
	EventCompacted   EventKind = "compacted"    // Text
	EventVerdict     EventKind = "verdict"      // Status is "accepted", "checked" or "rejected"; Error
	EventPaused      EventKind = "paused"
	EventEnded       EventKind = "ended"    // Status, Error
	EventReviewed    EventKind = "reviewed" // Status is what became of the changes
)

// Live events, which only the process that drives the run sees.
const (
	// EventText is more of a reply. The deltas before an EventReply are a prefix of its Text.
	EventText EventKind = "text"
	// EventRetraction voids the deltas since the last EventModelCall.
	EventRetraction EventKind = "retraction"
	// EventNote is a line of progress.
	EventNote EventKind = "note"
)

// Event is something that happened in a run.
type Event struct {
	// Cursor is where to go on from to get the recorded events after this one.
	Cursor int       `json:"cursor"`
	Kind   EventKind `json:"kind"`
	At     time.Time `json:"at,omitzero"`

	Text   string     `json:"text,omitempty"`
	From   string     `json:"from,omitempty"` // "task", "person" or "host"
	Model  string     `json:"model,omitempty"`
	Calls  []ToolCall `json:"calls,omitempty"`
	Call   string     `json:"call,omitempty"` // the ID of one of the Calls of an earlier event
	Tool   string     `json:"tool,omitempty"`
	Status string     `json:"status,omitempty"`
	Usage  *Usage     `json:"usage,omitempty"`
	Gate   *Gate      `json:"gate,omitempty"`
	Error  *RunError  `json:"error,omitempty"`

	Findings []contracts.Finding `json:"findings,omitempty"`
}

// ToolCall is a call that was asked for.
type ToolCall struct {
	ID   string `json:"id"`
	Tool string `json:"tool"`
	// Arguments are as they were written, which may not be valid JSON.
	Arguments string `json:"arguments"`
}

// Events yields a run's events after cursor (0 for all) as they happen, until
// the run has ended or waits. It does not drive the run, and never slows it.
func (rt *Runtime) Events(ctx context.Context, id string, cursor int) iter.Seq2[Event, error] {
	return rt.events(contracts.RunID(id), rt.kernel.Feed.Follow(ctx, contracts.RunID(id), cursor))
}

// History yields the events that a run has recorded so far.
func (rt *Runtime) History(id string) iter.Seq2[Event, error] { return rt.HistoryAfter(id, 0) }

// HistoryAfter is History from a cursor.
func (rt *Runtime) HistoryAfter(id string, cursor int) iter.Seq2[Event, error] {
	return rt.events(contracts.RunID(id), func(yield func(feed.Item, error) bool) {
		for e, err := range rt.store.Events(contracts.RunID(id), cursor) {
			if !yield(feed.Item{Event: &e}, err) {
				return
			}
		}
	})
}

func (rt *Runtime) events(id contracts.RunID, items iter.Seq2[feed.Item, error]) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		spec, err := rt.store.Spec(id)
		if err != nil {
			yield(Event{}, err)
			return
		}
		for item, err := range items {
			var view Event
			switch {
			case err != nil:
			case item.Event == nil:
				view = Event{Cursor: item.Live.After, Kind: liveKinds[item.Live.Kind], Text: item.Live.Text}
			default:
				if view = eventView(id, spec.RefSpace, item.Event); view.Kind == "" {
					continue
				}
			}
			if !yield(view, err) {
				return
			}
		}
	}
}

var liveKinds = [...]EventKind{feed.Delta: EventText, feed.Retraction: EventRetraction, feed.Note: EventNote}

// eventView has no Kind for an event that is only the kernel's business.
func eventView(run contracts.RunID, space string, e *event.Event) Event {
	v := Event{Cursor: e.Seq, At: e.At}
	if e.Message != nil {
		v.Text = e.Message.Text()
		for i, call := range e.Message.Calls() {
			v.Calls = append(v.Calls, ToolCall{string(turn.CallRef(space, e.Seq, i)), call.Tool, call.Text})
		}
	}
	switch {
	case e.Told != nil:
		v.Kind, v.From = EventMessage, string(e.Told.From)
	case e.ModelBegan != nil:
		v.Kind, v.Model = EventModelCall, e.ModelBegan.Model
	case e.ModelEnded != nil:
		used := event.Usage{ModelCalls: 1}
		used.Count(e)
		v.Kind, v.Usage = EventReply, new(usageView(used))
	case e.CallOpened != nil:
		v.Kind, v.Calls = EventCallOpened, []ToolCall{{string(turn.CallRef(space, e.Seq, 0)), e.CallOpened.Tool, string(e.CallOpened.Arguments)}}
	case e.CallBegan != nil:
		v.Kind, v.Call, v.Text = EventCallStarted, string(e.CallBegan.Call), e.CallBegan.Why
	case e.CallEnded != nil:
		v.Kind, v.Call, v.Tool, v.Status = EventCallEnded, string(e.CallEnded.Call), e.Message.Tool, string(e.CallEnded.Status)
	case e.Gated != nil:
		v.Kind, v.Call, v.Gate = EventGate, string(e.Gated.Call), new(gateView(run, e.Gated))
	case e.Screened != nil:
		v.Kind, v.Status, v.Call, v.Findings = EventFindings, string(e.Screened.Point), string(e.Screened.Call), e.Screened.Findings
	case e.Compacted != nil:
		v.Kind = EventCompacted
	case e.Judged != nil:
		v.Kind, v.Status, v.Error = EventVerdict, verdictStatus(e.Judged), errorView(e.Judged.Rejection)
	case e.Paused != nil:
		v.Kind = EventPaused
	case e.Ended != nil:
		v.Kind, v.Status, v.Error = EventEnded, string(e.Ended.Status), errorView(e.Ended.Failure)
	case e.Reviewed != nil:
		v.Kind, v.Status = EventReviewed, string(e.Reviewed.Fate)
	}
	return v
}

func verdictStatus(j *event.Judged) string {
	switch {
	case j.Rejection != nil:
		return "rejected"
	case j.Checked:
		return "checked"
	}
	return "accepted"
}
