// Package anthropic speaks Anthropic's Messages API.
package anthropic

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/loop/loop-host/wire"
)

// Name is the protocol's name in configuration.
const Name = "anthropic"

// The API demands an output limit, and counts it against the window of older models.
const (
	unknownModelOutput = 8192
	usualOutput        = 32000
	minThinkingBudget  = 1024
)

// Protocol implements wire.Protocol.
type Protocol struct{}

type message struct {
	Role    string  `json:"role"`
	Content []block `json:"content"`
}

type block struct {
	Type         string          `json:"type"`
	Text         string          `json:"text,omitempty"`
	Thinking     *string         `json:"thinking,omitempty"`
	Signature    string          `json:"signature,omitempty"`
	Data         string          `json:"data,omitempty"`
	ID           string          `json:"id,omitempty"`
	Name         string          `json:"name,omitempty"`
	Input        json.RawMessage `json:"input,omitempty"`
	ToolUseID    string          `json:"tool_use_id,omitempty"`
	Content      any             `json:"content,omitempty"` // a string, or blocks
	IsError      bool            `json:"is_error,omitempty"`
	Source       source          `json:"source,omitzero"`
	CacheControl json.RawMessage `json:"cache_control,omitempty"`
}

type source struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      string `json:"data"`
}

type tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	InputSchema json.RawMessage `json:"input_schema"`
}

type thinking struct {
	Type   string `json:"type"`
	Budget int    `json:"budget_tokens,omitempty"`
}

// echo is what goes back to the provider with a thinking block.
type echo struct {
	Signature string `json:"signature,omitempty"`
	Redacted  string `json:"redacted,omitempty"`
}

// Endpoint implements wire.Protocol. Base addresses are written with and without the version.
func (Protocol) Endpoint(base *url.URL) *url.URL {
	switch {
	case strings.HasSuffix(base.Path, "/v1/messages"):
		return base
	case strings.HasSuffix(base.Path, "/v1"):
		return base.JoinPath("messages")
	}
	return base.JoinPath("v1/messages")
}

// Authorize implements wire.Protocol.
func (Protocol) Authorize(header http.Header, key string) {
	header.Set("Anthropic-Version", "2023-06-01")
	if key != "" {
		header.Set("X-Api-Key", key)
	}
}

// Envelope implements wire.Protocol. The mark on the system prompt caches it and
// the tools across runs. The mark on the request follows the transcript's end,
// and so needs no change to earlier messages.
func (Protocol) Envelope(s wire.Settings) wire.Envelope {
	limit := cmp.Or(s.MaxOutput, min(s.ModelMaxOutput, usualOutput), unknownModelOutput)
	fields := map[string]any{"model": s.Model, "stream": true, "max_tokens": limit}
	var mark json.RawMessage
	if s.Quirks.Has(wire.AutoCache) {
		mark = json.RawMessage(wire.Ephemeral)
		fields["cache_control"] = mark
	}
	if !wire.Blank(s.System) {
		fields["system"] = []block{{Type: "text", Text: s.System, CacheControl: mark}}
	}
	if len(s.Tools) > 0 {
		tools := make([]tool, len(s.Tools))
		for i, spec := range s.Tools {
			tools[i] = tool{spec.Name, spec.Description, spec.Schema}
		}
		fields["tools"] = tools
	}
	switch {
	case s.Effort == "":
	case s.Effort == "none":
		fields["thinking"] = thinking{Type: "disabled"}
	case !s.Quirks.Has(wire.ThinkingBudget):
		fields["thinking"] = thinking{Type: "adaptive"}
		fields["output_config"] = map[string]string{"effort": strings.Replace(s.Effort, "minimal", "low", 1)}
	case limit > minThinkingBudget:
		fields["thinking"] = thinking{"enabled", max(minThinkingBudget, min(budget(s.Effort), limit*3/4))}
	}
	return wire.Envelope{Fields: fields, List: "messages"}
}

func budget(effort string) int {
	switch effort {
	case "minimal":
		return minThinkingBudget
	case "low":
		return 4000
	case "medium":
		return 10000
	case "high":
		return 16000
	}
	return usualOutput
}

// Adapt implements wire.Protocol.
func (Protocol) Adapt(s wire.Settings, refusal string) wire.Quirks {
	switch {
	case strings.Contains(refusal, "cache_control"):
		return s.Quirks &^ wire.AutoCache
	case s.Effort != "" && (strings.Contains(refusal, "adaptive") || strings.Contains(refusal, "effort parameter")):
		return s.Quirks | wire.ThinkingBudget
	}
	return s.Quirks
}

// Items implements wire.Protocol. All that follows a reply is one user message, results first.
func (Protocol) Items(turn wire.Turn, _ wire.Quirks) []any {
	var items []any
	if content := blocks(turn.Reply.Blocks); len(content) > 0 {
		items = append(items, message{"assistant", content})
	}
	var content []block
	for _, result := range turn.Results {
		answer := block{Type: "tool_result", ToolUseID: result.CallID, Content: result.Text, IsError: result.Failed}
		if len(result.Images) > 0 {
			answer.Content = blocks(result.Blocks())
		}
		content = append(content, answer)
	}
	if content = append(content, blocks(turn.User)...); len(content) > 0 {
		items = append(items, message{"user", content})
	}
	return items
}

func blocks(from []contracts.Block) []block {
	var list []block
	for _, b := range from {
		switch b.Kind {
		case contracts.BlockText:
			if !wire.Blank(b.Text) {
				list = append(list, block{Type: "text", Text: b.Text})
			}
		case contracts.BlockImage:
			list = append(list, block{Type: "image", Source: source{"base64", b.MediaType, b.Text}})
		case contracts.BlockCall:
			list = append(list, block{Type: "tool_use", ID: b.CallID, Name: b.Tool, Input: json.RawMessage(b.Text)})
		case contracts.BlockThinking:
			switch kept := wire.Unseal[*echo](Name, b.Opaque); {
			case kept == nil:
			case kept.Redacted != "":
				list = append(list, block{Type: "redacted_thinking", Data: kept.Redacted})
			default:
				list = append(list, block{Type: "thinking", Thinking: new(b.Text), Signature: kept.Signature})
			}
		}
	}
	return list
}
