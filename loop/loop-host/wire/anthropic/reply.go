package anthropic

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/loop/loop-host/wire"
)

type event struct {
	Type    string `json:"type"`
	Index   int    `json:"index"`
	Message reply  `json:"message"`
	Block   block  `json:"content_block"`
	Delta   struct {
		Text        string `json:"text"`
		Thinking    string `json:"thinking"`
		Signature   string `json:"signature"`
		PartialJSON string `json:"partial_json"`
		StopReason  string `json:"stop_reason"`
	} `json:"delta"`
	Usage usage           `json:"usage"`
	Error json.RawMessage `json:"error"`
}

type reply struct {
	Content    []block         `json:"content"`
	StopReason string          `json:"stop_reason"`
	Usage      usage           `json:"usage"`
	Error      json.RawMessage `json:"error"`
}

type usage struct {
	Uncached   int `json:"input_tokens"`
	CacheRead  int `json:"cache_read_input_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
	Output     int `json:"output_tokens"`
}

// openBlock is a content block and the deltas that it has had.
type openBlock struct {
	block
	deltas strings.Builder
}

type decoder struct {
	onText   func(string)
	blocks   []*openBlock
	byIndex  map[int]*openBlock
	usage    usage
	stop     string
	progress wire.Progress
}

// Decoder implements wire.Protocol.
func (Protocol) Decoder(text func(string)) wire.Decoder {
	return &decoder{onText: text, byIndex: map[int]*openBlock{}}
}

func (d *decoder) Progress() wire.Progress { return d.progress }

func (d *decoder) Event(data []byte) error {
	e, err := wire.Decode[event](data)
	if err != nil {
		return err
	}
	if wire.Present(e.Error) {
		return wire.StreamFault(data)
	}
	switch e.Type {
	case "message_start":
		d.count(e.Message.Usage)
	case "content_block_start":
		d.open(e.Index, e.Block)
	case "content_block_delta":
		if d.byIndex[e.Index] == nil {
			d.open(e.Index, block{Type: "text"})
		}
		b := d.byIndex[e.Index]
		b.deltas.WriteString(e.Delta.Text + e.Delta.Thinking + e.Delta.PartialJSON)
		b.Signature += e.Delta.Signature
		d.onText(e.Delta.Text)
	case "message_delta":
		d.count(e.Usage)
		if e.Delta.StopReason != "" {
			d.stop, d.progress = e.Delta.StopReason, wire.Finished
		}
	case "message_stop":
		d.progress = wire.Done
	}
	return nil
}

func (d *decoder) Whole(data []byte) error {
	r, err := wire.Decode[reply](data)
	switch {
	case err != nil:
		return err
	case wire.Present(r.Error):
		return wire.StreamFault(data)
	case r.Content == nil:
		return wire.NotAReply(data)
	}
	for i, b := range r.Content {
		d.open(i, b)
	}
	d.usage, d.stop, d.progress = r.Usage, r.StopReason, wire.Done
	return nil
}

func (d *decoder) open(index int, b block) {
	d.byIndex[index] = &openBlock{block: b}
	d.blocks = append(d.blocks, d.byIndex[index])
	d.onText(b.Text)
}

// count takes running totals, of which an event may give only some.
func (d *decoder) count(u usage) {
	d.usage = usage{
		cmp.Or(u.Uncached, d.usage.Uncached), cmp.Or(u.CacheRead, d.usage.CacheRead),
		cmp.Or(u.CacheWrite, d.usage.CacheWrite), cmp.Or(u.Output, d.usage.Output),
	}
}

func (d *decoder) Reply() wire.Reply {
	u := d.usage
	r := wire.Reply{Stop: d.stop, Tokens: contracts.Tokens{
		Input: u.Uncached + u.CacheRead + u.CacheWrite, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite, Output: u.Output,
	}}
	for _, b := range d.blocks {
		switch text := b.deltas.String(); b.Type {
		case "text":
			r.Blocks = append(r.Blocks, contracts.Block{Kind: contracts.BlockText, Text: b.Text + text})
		case "thinking", "redacted_thinking":
			if b.Thinking != nil {
				text = *b.Thinking + text
			}
			r.Blocks = append(r.Blocks, contracts.Block{
				Kind: contracts.BlockThinking, Text: text, Opaque: wire.Seal(Name, echo{b.Signature, b.Data}),
			})
		case "tool_use":
			// A streamed call opens with an empty object, which is not its arguments.
			if text == "" && wire.Present(b.Input) && string(b.Input) != "{}" {
				text = string(b.Input)
			}
			r.Blocks = append(r.Blocks, contracts.Block{Kind: contracts.BlockCall, CallID: b.ID, Tool: b.Name, Text: text})
		}
	}
	return r
}
