// Package chat speaks OpenAI's Chat Completions, and the many dialects of it
// that other servers offer.
package chat

import (
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/loop/loop-host/wire"
)

// Name is the protocol's name in configuration.
const Name = "chat"

// Protocol implements wire.Protocol.
type Protocol struct{}

type message struct {
	Role             string          `json:"role"`
	ToolCallID       string          `json:"tool_call_id,omitempty"`
	Content          any             `json:"content"` // a string, or parts
	ToolCalls        []toolCall      `json:"tool_calls,omitempty"`
	ReasoningContent *string         `json:"reasoning_content,omitempty"`
	Reasoning        *string         `json:"reasoning,omitempty"`
	ReasoningDetails json.RawMessage `json:"reasoning_details,omitempty"`
	ExtraContent     json.RawMessage `json:"extra_content,omitempty"`
}

type part struct {
	Type     string   `json:"type"`
	Text     string   `json:"text,omitempty"`
	ImageURL imageURL `json:"image_url,omitzero"`
	Thinking content  `json:"thinking,omitempty"`
}

type imageURL struct {
	URL string `json:"url"`
}

type toolCall struct {
	Index    *int   `json:"index,omitempty"`
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string         `json:"name"`
		Arguments wire.Arguments `json:"arguments"`
	} `json:"function"`
	ExtraContent json.RawMessage `json:"extra_content,omitempty"`
}

type tool struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters"`
}

// echo is what goes back to the provider with a message or a call.
type echo struct {
	// ThinkingField is the field in which the thinking block came.
	ThinkingField    string          `json:"thinking_field,omitempty"`
	ReasoningDetails json.RawMessage `json:"reasoning_details,omitempty"`
	ExtraContent     json.RawMessage `json:"extra_content,omitempty"`
}

// The fields in which thinking comes.
const (
	inReasoningContent = "reasoning_content"
	inReasoning        = "reasoning"
	inContent          = "content"
)

// The two names of the output limit.
const (
	maxTokens           = "max_tokens"
	maxCompletionTokens = "max_completion_tokens"
)

// unsigned is Google's documented signature for a call that Gemini did not write.
const unsigned = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`

// Endpoint implements wire.Protocol.
func (Protocol) Endpoint(base *url.URL) *url.URL {
	if strings.HasSuffix(base.Path, "/chat/completions") {
		return base
	}
	return base.JoinPath("chat/completions")
}

// Authorize implements wire.Protocol.
func (Protocol) Authorize(header http.Header, key string) { wire.Bearer(header, key) }

// Envelope implements wire.Protocol.
func (Protocol) Envelope(s wire.Settings) wire.Envelope {
	fields := map[string]any{"model": s.Model, "stream": true}
	if !s.Quirks.Has(wire.NoStreamOptions) {
		fields["stream_options"] = json.RawMessage(`{"include_usage":true}`)
	}
	if s.Quirks.Has(wire.AutoCache) {
		fields["cache_control"] = json.RawMessage(wire.Ephemeral)
	}
	if name := limitName(s); name != "" {
		fields[name] = s.MaxOutput
	}
	if s.Effort != "" {
		fields["reasoning_effort"] = s.Effort
	}
	if len(s.Tools) > 0 {
		tools := make([]tool, len(s.Tools))
		for i, spec := range s.Tools {
			tools[i] = tool{"function", function{spec.Name, spec.Description, spec.Schema}}
		}
		fields["tools"] = tools
	}
	envelope := wire.Envelope{Fields: fields, List: "messages"}
	if s.System != "" {
		envelope.Leading = []any{message{Role: "system", Content: s.System}}
	}
	return envelope
}

// limitName returns the field in which Halter sends the output limit, if it does.
func limitName(s wire.Settings) string {
	switch {
	case s.MaxOutput == 0 || wire.Present(s.Options[maxTokens]) || wire.Present(s.Options[maxCompletionTokens]):
		return ""
	case s.Quirks.Has(wire.CompletionTokens):
		return maxCompletionTokens
	}
	return maxTokens
}

// Adapt implements wire.Protocol.
func (Protocol) Adapt(s wire.Settings, refusal string) wire.Quirks {
	switch limit := limitName(s); {
	case limit != "" && strings.Contains(refusal, limit) && !s.Quirks.Has(wire.LimitRenamed):
		return s.Quirks ^ wire.CompletionTokens | wire.LimitRenamed
	case strings.Contains(refusal, "stream_options"):
		return s.Quirks | wire.NoStreamOptions
	case strings.Contains(refusal, "cache_control"):
		return s.Quirks &^ wire.AutoCache
	}
	return s.Quirks
}

// Items implements wire.Protocol. A tool message cannot hold an image, so a
// result's images go into the user message that follows.
func (Protocol) Items(turn wire.Turn, quirks wire.Quirks) []any {
	var items []any
	if reply := assistant(&turn.Reply, quirks); reply != nil {
		items = append(items, reply)
	}
	var user []contracts.Block
	for _, result := range turn.Results {
		items = append(items, message{Role: "tool", ToolCallID: result.CallID, Content: result.Text})
		if len(result.Images) > 0 {
			user = append(user, contracts.Block{Kind: contracts.BlockText, Text: "From call " + result.CallID + ":"})
			user = append(user, result.Images...)
		}
	}
	if user = append(user, turn.User...); len(user) == 0 {
		return items
	}
	if len(turn.Results) > 0 && quirks.Has(wire.NoUserAfterTool) {
		items = append(items, message{Role: "assistant", Content: "(results received)"})
	}
	return append(items, userMessage(user))
}

// userMessage uses parts only for images, since not every server takes them.
func userMessage(blocks []contracts.Block) message {
	texts, parts := make([]string, len(blocks)), make([]part, len(blocks))
	for i, block := range blocks {
		texts[i], parts[i] = block.Text, part{Type: "text", Text: block.Text}
		if block.Kind == contracts.BlockImage {
			parts[i] = part{Type: "image_url", ImageURL: imageURL{wire.DataURL(block)}}
		}
	}
	if slices.ContainsFunc(blocks, func(b contracts.Block) bool { return b.Kind == contracts.BlockImage }) {
		return message{Role: "user", Content: parts}
	}
	return message{Role: "user", Content: strings.Join(texts, "\n\n")}
}

func assistant(reply *contracts.Message, quirks wire.Quirks) *message {
	kept, text := wire.Unseal[echo](Name, reply.Opaque), reply.Text()
	m := &message{Role: "assistant", ReasoningDetails: kept.ReasoningDetails, ExtraContent: kept.ExtraContent}
	var thinking string
	for _, block := range reply.Blocks {
		switch block.Kind {
		case contracts.BlockThinking:
			thinking += block.Text
		case contracts.BlockCall:
			call := toolCall{ID: block.CallID, Type: "function", ExtraContent: wire.Unseal[echo](Name, block.Opaque).ExtraContent}
			call.Function.Name, call.Function.Arguments = block.Tool, wire.Arguments(block.Text)
			if quirks.Has(wire.SignedCalls) && m.ToolCalls == nil && call.ExtraContent == nil {
				call.ExtraContent = json.RawMessage(unsigned)
			}
			m.ToolCalls = append(m.ToolCalls, call)
		}
	}
	if text != "" {
		m.Content = text
	} else if m.ToolCalls == nil {
		return nil
	}
	switch {
	case kept.ThinkingField == inReasoning:
		m.Reasoning = &thinking
	case kept.ThinkingField == inContent:
		parts := []part{{Type: "thinking", Thinking: content{{Type: "text", Text: thinking}}}}
		if text != "" {
			parts = append(parts, part{Type: "text", Text: text})
		}
		m.Content = parts
	case kept.ThinkingField == inReasoningContent, quirks.Has(wire.ReasonedCalls) && m.ToolCalls != nil:
		m.ReasoningContent = &thinking
	}
	return m
}
