package wire

import (
	"crypto/rand"
	"encoding/json"
	"slices"
	"strings"

	"github.com/halter-run/halter/contracts"
)

// Decoder assembles one reply.
type Decoder interface {
	// Event takes the data of one server-sent event.
	Event(data []byte) error
	// Whole takes a reply that came as a single JSON document.
	Whole(data []byte) error
	// Progress says how much of the reply has come.
	Progress() Progress
	// Reply returns what has come.
	Reply() Reply
}

// Progress is how far a reply has got.
type Progress int

// The stages of a reply.
const (
	Streaming Progress = iota
	Finished           // the content is whole, but usage may follow
	Done
)

// Reply is what a provider sent.
type Reply struct {
	Blocks []contracts.Block
	Opaque json.RawMessage
	Tokens contracts.Tokens // zero where the provider gave none
	// Stop is the provider's word for why the reply ended. The set is open.
	Stop string
}

// Truncated reports whether the reply ran into the output limit.
func (r Reply) Truncated() bool {
	return r.Stop == "length" || r.Stop == "max_tokens" || r.Stop == "max_output_tokens"
}

// Message returns the reply as a transcript records it: every call has an id
// and arguments, and a reply with neither text nor calls has no blocks.
func (r Reply) Message() (*contracts.Message, error) {
	blocks := r.Blocks
	if n := len(blocks) - 1; r.Truncated() && n >= 0 && blocks[n].Kind == contracts.BlockCall && Blank(blocks[n].Text) {
		blocks = blocks[:n] // cut off before its arguments, which is not the same as having none
	}
	for i := range blocks {
		if call := &blocks[i]; call.Kind == contracts.BlockCall {
			if call.CallID == "" {
				call.CallID = rand.Text()[:shortIDLength]
			}
			if Blank(call.Text) {
				call.Text = "{}"
			}
		}
	}
	empty := !slices.ContainsFunc(blocks, func(b contracts.Block) bool {
		return b.Kind != contracts.BlockThinking && !Blank(b.Text)
	})

	switch stop := r.Stop; {
	case stop == "model_length" || containsAny(stop, "context_window", "context_length"):
		return nil, &Fault{Cause: Overflow, Message: "the reply ended with " + stop}
	case strings.HasSuffix(stop, "error") || stop == "insufficient_system_resource" || stop == "abort":
		return nil, &Fault{Cause: Transient, Message: "the reply ended with " + stop}
	case empty && strings.Contains(stop, "MALFORMED_FUNCTION_CALL"):
		return nil, &Fault{Cause: MalformedCall, Message: "the reply ended with " + stop}
	case empty && (stop == "content_filter" || stop == "refusal"):
		return nil, &Fault{Cause: Refused, Message: "the provider withheld the reply (" + stop + ")"}
	case empty:
		return &contracts.Message{Role: contracts.RoleAssistant}, nil
	}
	return &contracts.Message{Role: contracts.RoleAssistant, Blocks: blocks, Opaque: r.Opaque}, nil
}

// Arguments is a call's arguments, or a fragment of them. Most servers send a
// string and some the object itself.
type Arguments string

// UnmarshalJSON implements json.Unmarshaler.
func (a *Arguments) UnmarshalJSON(data []byte) error {
	if data[0] == '"' || !Present(data) {
		return json.Unmarshal(data, (*string)(a))
	}
	*a = Arguments(data)
	return nil
}
