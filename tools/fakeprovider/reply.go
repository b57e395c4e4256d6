package fakeprovider

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
)

// Reply is what the server answers.
type Reply struct {
	Text  string
	Calls []Call
	// Usage of zero reports a quarter of the bytes of the request and the reply.
	Usage Usage
	// FinishReason is "tool_calls" or "stop" unless set.
	FinishReason string

	// Body, if it or Status is set, is sent as it is in place of the above.
	Body   string
	Status int
	Header http.Header

	// Hold stops the reply until it is closed or the client goes away. A stream
	// stops after its text, so that the client is caught in the middle of it.
	Hold <-chan struct{}
}

// Call is a tool call. An empty ID is made from the turn and the call's place.
type Call struct {
	ID        string
	Tool      string
	Arguments string // JSON, or whatever else a model might write
}

// Usage counts a call's tokens. Input includes Cached.
type Usage struct{ Input, Cached, Output int }

// Text returns a reply that only says text.
func Text(text string) Reply { return Reply{Text: text} }

// Calling returns a reply that only calls one tool.
func Calling(tool, arguments string) Reply {
	return Reply{Calls: []Call{{Tool: tool, Arguments: arguments}}}
}

// Error returns an error in OpenAI's shape.
func Error(status int, code, message string) Reply {
	body, _ := json.Marshal(map[string]map[string]string{"error": {"code": code, "message": message}})
	return Reply{Status: status, Body: string(body), Header: http.Header{"Content-Type": {"application/json"}}}
}

// ByTurn chooses among replies by how many assistant messages a request holds,
// so a request that is repeated gets the same one.
func ByTurn(replies ...Reply) func(*Request) Reply {
	return func(request *Request) Reply {
		if request.Turn >= len(replies) {
			return Error(http.StatusBadRequest, "out_of_replies",
				fmt.Sprintf("The fake provider has %d replies, and was asked for reply %d.", len(replies), request.Turn+1))
		}
		return replies[request.Turn]
	}
}

type completion struct {
	ID      string     `json:"id"`
	Object  string     `json:"object"`
	Model   string     `json:"model"`
	Choices []choice   `json:"choices"`
	Usage   *wireUsage `json:"usage,omitempty"`
}

type choice struct {
	Index        int          `json:"index"`
	Delta        *wireMessage `json:"delta,omitempty"`
	Message      *wireMessage `json:"message,omitempty"`
	FinishReason string       `json:"finish_reason,omitempty"`
}

type wireMessage struct {
	Role    string     `json:"role,omitempty"`
	Content string     `json:"content,omitempty"`
	Calls   []wireCall `json:"tool_calls,omitempty"`
}

type wireCall struct {
	Index    int    `json:"index"`
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
}

type wireUsage struct {
	Prompt     int `json:"prompt_tokens"`
	Completion int `json:"completion_tokens"`
	Total      int `json:"total_tokens"`
	Details    struct {
		Cached int `json:"cached_tokens"`
	} `json:"prompt_tokens_details"`
}

func (r Reply) write(w http.ResponseWriter, request *Request) {
	maps.Copy(w.Header(), r.Header)
	switch {
	case r.Body != "" || r.Status != 0:
		r.hold(request)
		w.WriteHeader(cmp.Or(r.Status, http.StatusOK))
		_, _ = io.WriteString(w, r.Body) // a client may go away at any time
	case request.Stream:
		r.stream(w, request)
	default:
		r.hold(request)
		w.Header().Set("Content-Type", "application/json")
		whole := choice{Message: &wireMessage{"assistant", r.Text, r.calls(request)}, FinishReason: r.finishReason()}
		_ = json.NewEncoder(w).Encode(completion{"chatcmpl-fake", "chat.completion", request.Model, []choice{whole}, r.usage(request)})
	}
}

// stream sends its events in one write, unless it is held.
func (r Reply) stream(w http.ResponseWriter, request *Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	var events bytes.Buffer
	add := func(c choice, usage *wireUsage) {
		events.WriteString("data: ")
		_ = json.NewEncoder(&events).Encode(completion{"chatcmpl-fake", "chat.completion.chunk", request.Model, []choice{c}, usage})
		events.WriteByte('\n')
	}
	add(choice{Delta: &wireMessage{Role: "assistant", Content: r.Text}}, nil)
	if r.Hold != nil {
		_, _ = events.WriteTo(w)
		_ = http.NewResponseController(w).Flush()
		r.hold(request)
	}
	if len(r.Calls) > 0 {
		add(choice{Delta: &wireMessage{Calls: r.calls(request)}}, nil)
	}
	add(choice{Delta: &wireMessage{}, FinishReason: r.finishReason()}, r.usage(request))
	events.WriteString("data: [DONE]\n\n")
	_, _ = events.WriteTo(w)
}

func (r Reply) hold(request *Request) {
	if r.Hold != nil {
		select {
		case <-r.Hold:
		case <-request.Done:
		}
	}
}

func (r Reply) calls(request *Request) []wireCall {
	calls := make([]wireCall, len(r.Calls))
	for i, call := range r.Calls {
		calls[i] = wireCall{Index: i, Type: "function", ID: cmp.Or(call.ID, fmt.Sprintf("call_%d_%d", request.Turn+1, i+1))}
		calls[i].Function.Name, calls[i].Function.Arguments = call.Tool, call.Arguments
	}
	return calls
}

func (r Reply) finishReason() string {
	if len(r.Calls) > 0 {
		return cmp.Or(r.FinishReason, "tool_calls")
	}
	return cmp.Or(r.FinishReason, "stop")
}

func (r Reply) usage(request *Request) *wireUsage {
	size := len(r.Text)
	for _, call := range r.Calls {
		size += len(call.Tool) + len(call.Arguments)
	}
	u := cmp.Or(r.Usage, Usage{Input: len(request.Body) / 4, Output: size/4 + 1})
	usage := &wireUsage{Prompt: u.Input, Completion: u.Output, Total: u.Input + u.Output}
	usage.Details.Cached = u.Cached
	return usage
}
