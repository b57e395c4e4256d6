package acp

import (
	"fmt"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	halter "github.com/halter-run/halter/app"
)

// relay turns a run's events into a session's updates, each once. Of a subagent it sends the calls only.
type relay struct {
	session  *session
	run      string
	subagent bool
	cursor   int
	// streamed is the part of the reply under way that has been sent.
	streamed strings.Builder
	// spoke means that the last update was a reply, which the next must not run into.
	spoke    bool
	calls    map[string]toolCall
	children []*relay
	// gated holds the call at each gate of the whole tree.
	gated map[string]sdk.ToolCallId
}

func (s *session) newRelay(run string) *relay {
	return &relay{session: s, run: run, calls: map[string]toolCall{}, gated: map[string]sdk.ToolCallId{}}
}

// catchUp sends what has been recorded since it last looked. Only a replay has the person's own messages.
func (r *relay) catchUp(send func(sdk.SessionUpdate), replay bool) error {
	for e, err := range r.session.host.Current().HistoryAfter(r.run, r.cursor) {
		if err != nil {
			return err
		}
		r.add(send, e, replay)
	}
	r.catchUpChildren(send)
	return nil
}

// catchUpChildren leaves a damaged subagent to be reported by its parent's call.
func (r *relay) catchUpChildren(send func(sdk.SessionUpdate)) {
	runs, _ := r.session.host.Current().Children(r.run)
	for i, run := range runs {
		if i == len(r.children) {
			child := r.session.newRelay(run.ID)
			child.subagent, child.gated = true, r.gated
			r.children = append(r.children, child)
		}
		_ = r.children[i].catchUp(send, false)
	}
}

func (r *relay) callID(call string) sdk.ToolCallId { return sdk.ToolCallId(r.run + "/" + call) }

func (r *relay) add(send func(sdk.SessionUpdate), e halter.Event, replay bool) {
	r.cursor = max(r.cursor, e.Cursor)
	if !r.subagent {
		r.addText(send, e, replay)
	}
	for _, call := range e.Calls {
		r.announce(send, call)
	}
	switch e.Kind {
	case halter.EventGate:
		r.gated[e.Gate.ID] = r.callID(e.Call)
	case halter.EventCallStarted:
		if _, announced := r.calls[e.Call]; announced {
			send(sdk.UpdateToolCall(r.callID(e.Call), sdk.WithUpdateStatus(sdk.ToolCallStatusInProgress)))
		}
	case halter.EventCallEnded:
		r.finish(send, e)
	}
}

func (r *relay) addText(send func(sdk.SessionUpdate), e halter.Event, replay bool) {
	say := func(text string) {
		if text == "" {
			return
		}
		if r.spoke {
			text, r.spoke = "\n\n"+text, false
		}
		send(sdk.UpdateAgentMessageText(text))
	}
	retract := func() {
		if r.streamed.Len() > 0 {
			say("\n\n*That reply was cut short, and does not count.*\n\n")
		}
		r.streamed.Reset()
	}
	switch {
	case e.Kind == halter.EventText:
		r.streamed.WriteString(e.Text)
		say(e.Text)
	case e.Kind == halter.EventRetraction:
		retract()
	case e.Kind == halter.EventReply:
		rest, continues := strings.CutPrefix(e.Text, r.streamed.String())
		if !continues {
			retract()
		}
		say(rest)
		r.streamed.Reset()
		r.spoke = e.Text != "" && len(e.Calls) == 0
	case e.Kind == halter.EventMessage && e.From != "host" && replay:
		send(sdk.UpdateUserMessageText(e.Text))
	case e.Kind == halter.EventNote:
		send(sdk.UpdateAgentThoughtText(e.Text + "\n\n"))
	case e.Kind == halter.EventVerdict && e.Error != nil:
		send(sdk.UpdateAgentThoughtText(fmt.Sprintf("The claim to be done was rejected (%s):\n%s\n\n", e.Error.Kind, fenced(e.Error.Message))))
	case e.Kind == halter.EventVerdict && e.Status == "checked":
		send(sdk.UpdateAgentThoughtText("The check passed.\n\n"))
	}
}

func (r *relay) announce(send func(sdk.SessionUpdate), asked halter.ToolCall) {
	call := r.session.describe(asked.Tool, asked.Arguments)
	r.calls[asked.ID] = call
	send(sdk.StartToolCall(r.callID(asked.ID), call.title,
		sdk.WithStartKind(call.kind), sdk.WithStartStatus(sdk.ToolCallStatusPending), sdk.WithStartContent(call.content),
		sdk.WithStartLocations(call.locations), sdk.WithStartRawInput(call.input)))
}

func (r *relay) finish(send func(sdk.SessionUpdate), e halter.Event) {
	if _, announced := r.calls[e.Call]; !announced { // a fork's source asked for it
		r.announce(send, halter.ToolCall{ID: e.Call, Tool: e.Tool})
	}
	if e.Tool == "spawn" {
		r.catchUpChildren(send)
	}
	status, content := sdk.ToolCallStatusCompleted, r.calls[e.Call].content
	if e.Status != "completed" {
		status, content = sdk.ToolCallStatusFailed, nil
	}
	delete(r.calls, e.Call)
	send(sdk.UpdateToolCall(r.callID(e.Call), sdk.WithUpdateStatus(status),
		sdk.WithUpdateContent(append(content, sdk.ToolContent(sdk.TextBlock(fenced(e.Text)))))))
}
