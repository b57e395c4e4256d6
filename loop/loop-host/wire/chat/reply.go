package chat

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/loop/loop-host/wire"
)

// chunk is an event, or a whole reply. Any field may be missing or null.
type chunk struct {
	Choices []struct {
		Delta        *delta          `json:"delta"`
		Message      *delta          `json:"message"`
		FinishReason string          `json:"finish_reason"`
		Usage        *usage          `json:"usage"` // Moonshot's place for it
		Error        json.RawMessage `json:"error"`
	} `json:"choices"`
	Usage  *usage          `json:"usage"`
	Error  json.RawMessage `json:"error"`
	Object string          `json:"object"`
}

type delta struct {
	Content          content         `json:"content"`
	Refusal          string          `json:"refusal"`
	ToolCalls        []toolCall      `json:"tool_calls"`
	ReasoningContent *string         `json:"reasoning_content"`
	Reasoning        string          `json:"reasoning"`
	ReasoningDetails []fields        `json:"reasoning_details"`
	ExtraContent     json.RawMessage `json:"extra_content"`
}

// content arrives as null, a string or parts.
type content []part

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]part)(c))
	}
	*c = content{{Type: "text"}}
	return json.Unmarshal(data, &(*c)[0].Text)
}

type usage struct {
	Prompt     int `json:"prompt_tokens"`
	Completion int `json:"completion_tokens"`
	Total      int `json:"total_tokens"`
	Details    struct {
		Cached  int `json:"cached_tokens"`
		Written int `json:"cache_write_tokens"`
	} `json:"prompt_tokens_details"`
	CacheHit     int `json:"prompt_cache_hit_tokens"`     // DeepSeek
	CacheCreated int `json:"cache_creation_input_tokens"` // Vercel, LiteLLM
}

type decoder struct {
	onText func(string)

	text, thinking strings.Builder
	calls          calls
	details        details
	echo           echo
	tokens         contracts.Tokens
	stop           string
	progress       wire.Progress
}

// Decoder implements wire.Protocol.
func (Protocol) Decoder(text func(string)) wire.Decoder { return &decoder{onText: text} }

func (d *decoder) Progress() wire.Progress { return d.progress }

func (d *decoder) Event(data []byte) error {
	if string(data) == "[DONE]" {
		d.progress = wire.Done
		return nil
	}
	c, err := wire.Decode[chunk](data)
	if err != nil {
		return err
	}
	return d.take(c, data)
}

func (d *decoder) Whole(data []byte) error {
	c, err := wire.Decode[chunk](data)
	if err != nil {
		return err
	}
	if len(c.Choices) > 0 && c.Choices[0].Message != nil {
		whole := c.Choices[0].Message
		for i := range whole.ToolCalls {
			whole.ToolCalls[i].Index = new(i) // these are calls, not fragments
		}
		c.Choices[0].Delta = whole
	}
	if err := d.take(c, data); err != nil {
		return err
	}
	if c.Choices == nil {
		return wire.NotAReply(data)
	}
	d.progress = wire.Done
	return nil
}

// take adds a chunk, which was decoded from data.
func (d *decoder) take(c chunk, data []byte) error {
	d.count(c.Usage)
	if wire.Present(c.Error) || c.Object == "error" {
		return wire.StreamFault(data)
	}
	if len(c.Choices) == 0 {
		return nil
	}
	choice := c.Choices[0]
	d.count(choice.Usage)
	if wire.Present(choice.Error) {
		return wire.StreamFault(choice.Error)
	}
	if choice.Delta != nil {
		d.add(choice.Delta)
	}
	if choice.FinishReason != "" {
		d.stop, d.progress = choice.FinishReason, wire.Finished
	}
	return nil
}

func (d *decoder) count(u *usage) {
	if u == nil || u.Prompt+u.Completion == 0 {
		return
	}
	d.tokens = contracts.Tokens{
		Input:      u.Prompt,
		CacheRead:  cmp.Or(u.Details.Cached, u.CacheHit),
		CacheWrite: cmp.Or(u.Details.Written, u.CacheCreated),
		// xAI and Gemini count reasoning only in the total.
		Output: max(u.Completion, u.Total-u.Prompt),
	}
}

func (d *decoder) add(delta *delta) {
	if delta.ReasoningContent != nil {
		d.think(inReasoningContent, *delta.ReasoningContent)
	}
	if delta.Reasoning != "" {
		d.think(inReasoning, delta.Reasoning)
	}
	for _, part := range delta.Content {
		for _, thought := range part.Thinking {
			d.think(inContent, thought.Text)
		}
		if part.Type == "text" {
			d.say(part.Text)
		}
	}
	d.say(delta.Refusal)
	for _, fragment := range delta.ToolCalls {
		d.calls.add(fragment)
	}
	for _, fragment := range delta.ReasoningDetails {
		d.details.add(fragment)
	}
	if wire.Present(delta.ExtraContent) {
		d.echo.ExtraContent = delta.ExtraContent
	}
}

func (d *decoder) say(text string) {
	if text != "" {
		d.text.WriteString(text)
		d.onText(text)
	}
}

// think listens to the first field that holds thinking: some servers send it under two names.
func (d *decoder) think(field, text string) {
	if d.thinking.Len() == 0 {
		d.echo.ThinkingField = field
	}
	if d.echo.ThinkingField == field {
		d.thinking.WriteString(text)
	}
}

func (d *decoder) Reply() wire.Reply {
	reply := wire.Reply{Tokens: d.tokens, Stop: d.stop}
	if d.thinking.Len() > 0 {
		reply.Blocks = append(reply.Blocks, contracts.Block{Kind: contracts.BlockThinking, Text: d.thinking.String()})
	}
	if d.text.Len() > 0 {
		reply.Blocks = append(reply.Blocks, contracts.Block{Kind: contracts.BlockText, Text: d.text.String()})
	}
	for _, call := range d.calls {
		reply.Blocks = append(reply.Blocks, call.block())
	}
	d.echo.ReasoningDetails = d.details.encode()
	if d.echo.ThinkingField != "" || d.echo.ReasoningDetails != nil || d.echo.ExtraContent != nil {
		reply.Opaque = wire.Seal(Name, d.echo)
	}
	return reply
}
