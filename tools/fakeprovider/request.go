package fakeprovider

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
)

// Request is a model call as the server received it.
type Request struct {
	Model    string    `json:"model"`
	Messages []Message `json:"messages"`
	Tools    []Tool    `json:"tools"`
	Stream   bool      `json:"stream"`

	// Turn is how many assistant messages the request holds.
	Turn   int         `json:"-"`
	Header http.Header `json:"-"`
	Body   []byte      `json:"-"`
	// Done is closed once the request is answered or its client has gone away.
	Done <-chan struct{} `json:"-"`
}

// Last returns the request's last message.
func (r *Request) Last() Message { return r.Messages[len(r.Messages)-1] }

// Message is one message of a request. The system prompt is one too.
type Message struct {
	Role   string
	Text   string   // its text parts, joined
	Images []string // their URLs
	Calls  []Call
	CallID string // of the call that it answers
}

// Tool is a tool that a request offers.
type Tool struct {
	Name        string
	Description string
	Parameters  json.RawMessage
}

// UnmarshalJSON implements json.Unmarshaler.
func (t *Tool) UnmarshalJSON(data []byte) error {
	type plain Tool
	return json.Unmarshal(data, &struct{ Function *plain }{(*plain)(t)})
}

// UnmarshalJSON implements json.Unmarshaler.
func (m *Message) UnmarshalJSON(data []byte) error {
	var sent struct {
		Role    string          `json:"role"`
		Content json.RawMessage `json:"content"`
		Calls   []wireCall      `json:"tool_calls"`
		CallID  string          `json:"tool_call_id"`
	}
	if err := json.Unmarshal(data, &sent); err != nil {
		return err
	}
	m.Role, m.CallID = sent.Role, sent.CallID
	for _, call := range sent.Calls {
		m.Calls = append(m.Calls, Call{ID: call.ID, Tool: call.Function.Name, Arguments: call.Function.Arguments})
	}
	if sent.Content == nil || json.Unmarshal(sent.Content, &m.Text) == nil {
		return nil
	}
	var parts []struct {
		Text  string
		Image struct{ URL string } `json:"image_url"`
	}
	err := json.Unmarshal(sent.Content, &parts)
	for _, part := range parts {
		if m.Text += part.Text; part.Image.URL != "" {
			m.Images = append(m.Images, part.Image.URL)
		}
	}
	return err
}

func (r *Request) decode() error {
	if err := json.Unmarshal(r.Body, r); err != nil {
		return err
	}
	if len(r.Messages) == 0 {
		return fmt.Errorf("no messages for model %q", r.Model)
	}
	for _, message := range r.Messages {
		if message.Role == "assistant" {
			r.Turn++
		}
	}
	return nil
}

// skim reads compact JSON without parsing it. Quotes inside a string are
// escaped, so a message's text cannot be mistaken for these patterns.
func (r *Request) skim() {
	r.Turn = bytes.Count(r.Body, []byte(`role":"assistant"`))
	r.Stream = bytes.Contains(r.Body, []byte(`stream":true`))
}

// checkCalls demands that each call has JSON arguments and is answered once, before any other message.
func checkCalls(messages []Message) error {
	var open []string
	for i, message := range messages {
		if message.Role == "tool" {
			at := slices.Index(open, message.CallID)
			if at < 0 {
				return fmt.Errorf("messages[%d]: a message with role 'tool' must answer a preceding tool call, and none is open with id %q", i, message.CallID)
			}
			open = slices.Delete(open, at, at+1)
		} else if len(open) > 0 {
			break
		}
		for _, call := range message.Calls {
			if !json.Valid([]byte(call.Arguments)) {
				return fmt.Errorf("messages[%d]: the arguments of tool call %q are not JSON", i, call.ID)
			}
			open = append(open, call.ID)
		}
	}
	if len(open) > 0 {
		return fmt.Errorf("a message with 'tool_calls' must be followed by a tool message for each; these have none: %q", open)
	}
	return nil
}
