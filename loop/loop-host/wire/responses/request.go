// Package responses speaks OpenAI's Responses API. Nothing is stored at the
// provider: reasoning comes back encrypted and is sent again with each call.
package responses

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/loop/loop-host/wire"
)

// Name is the protocol's name in configuration.
const Name = "responses"

// minOutput is the lowest limit that the API takes.
const minOutput = 16

// Protocol implements wire.Protocol.
type Protocol struct{}

type message struct {
	Role    string `json:"role"`
	Content any    `json:"content"` // a string, or parts
	Phase   string `json:"phase,omitempty"`
}

type part struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	Refusal  string `json:"refusal,omitempty"`
	ImageURL string `json:"image_url,omitempty"`
}

type functionCall struct {
	Type      string `json:"type"`
	CallID    string `json:"call_id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

type functionOutput struct {
	Type   string `json:"type"`
	CallID string `json:"call_id"`
	Output any    `json:"output"` // a string, or parts
}

type tool struct {
	Type        string          `json:"type"`
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters"`
	Strict      bool            `json:"strict"` // the default would make every argument required
}

// echo is what goes back to the provider with a block.
type echo struct {
	Reasoning json.RawMessage `json:"reasoning,omitempty"` // the whole item
	Phase     string          `json:"phase,omitempty"`
}

// Endpoint implements wire.Protocol.
func (Protocol) Endpoint(base *url.URL) *url.URL {
	if strings.HasSuffix(base.Path, "/responses") {
		return base
	}
	return base.JoinPath("responses")
}

// Authorize implements wire.Protocol.
func (Protocol) Authorize(header http.Header, key string) { wire.Bearer(header, key) }

// Envelope implements wire.Protocol.
func (Protocol) Envelope(s wire.Settings) wire.Envelope {
	fields := map[string]any{"model": s.Model, "stream": true, "store": false}
	if s.System != "" {
		fields["instructions"] = s.System
	}
	if !s.Quirks.Has(wire.NoReasoning) {
		fields["include"] = []string{"reasoning.encrypted_content"}
	}
	if s.MaxOutput > 0 {
		fields["max_output_tokens"] = max(s.MaxOutput, minOutput)
	}
	if s.Effort != "" {
		fields["reasoning"] = map[string]string{"effort": s.Effort}
	}
	if len(s.Tools) > 0 {
		tools := make([]tool, len(s.Tools))
		for i, spec := range s.Tools {
			tools[i] = tool{Type: "function", Name: spec.Name, Description: spec.Description, Parameters: spec.Schema}
		}
		fields["tools"] = tools
	}
	return wire.Envelope{Fields: fields, List: "input"}
}

// Adapt implements wire.Protocol.
func (Protocol) Adapt(s wire.Settings, refusal string) wire.Quirks {
	if strings.Contains(refusal, "Encrypted content is not supported") || strings.Contains(refusal, "reasoning.encrypted_content") {
		return s.Quirks | wire.NoReasoning
	}
	return s.Quirks
}

// Items implements wire.Protocol.
func (Protocol) Items(turn wire.Turn, _ wire.Quirks) []any {
	var items []any
	answered := 0 // the API refuses reasoning that no text or call follows
	for _, block := range turn.Reply.Blocks {
		kept := wire.Unseal[echo](Name, block.Opaque)
		switch {
		case block.Kind == contracts.BlockThinking && kept.Reasoning != nil:
			items = append(items, kept.Reasoning)
		case block.Kind == contracts.BlockText && block.Text != "":
			items = append(items, message{"assistant", block.Text, kept.Phase})
			answered = len(items)
		case block.Kind == contracts.BlockCall:
			items = append(items, functionCall{"function_call", block.CallID, block.Tool, block.Text})
			answered = len(items)
		}
	}
	items = items[:answered]
	for _, result := range turn.Results {
		output := functionOutput{"function_call_output", result.CallID, result.Text}
		if len(result.Images) > 0 {
			output.Output = parts(result.Blocks())
		}
		items = append(items, output)
	}
	if len(turn.User) > 0 {
		items = append(items, message{Role: "user", Content: parts(turn.User)})
	}
	return items
}

func parts(blocks []contracts.Block) []part {
	list := make([]part, len(blocks))
	for i, block := range blocks {
		list[i] = part{Type: "input_text", Text: block.Text}
		if block.Kind == contracts.BlockImage {
			list[i] = part{Type: "input_image", ImageURL: wire.DataURL(block)}
		}
	}
	return list
}
