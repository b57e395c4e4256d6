package responses

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/loop/loop-host/wire"
)

type event struct {
	Type     string          `json:"type"`
	Index    int             `json:"output_index"`
	Delta    wire.Arguments  `json:"delta"`
	Item     json.RawMessage `json:"item"`
	Response response        `json:"response"`
	Error    json.RawMessage `json:"error"`
}

type response struct {
	Output     []json.RawMessage `json:"output"`
	Error      json.RawMessage   `json:"error"`
	Incomplete struct {
		Reason string `json:"reason"`
	} `json:"incomplete_details"`
	Usage struct {
		Input   int `json:"input_tokens"`
		Output  int `json:"output_tokens"`
		Details struct {
			Cached  int `json:"cached_tokens"`
			Written int `json:"cache_write_tokens"`
		} `json:"input_tokens_details"`
	} `json:"usage"`
}

type item struct {
	Type      string         `json:"type"`
	CallID    string         `json:"call_id"`
	Name      string         `json:"name"`
	Arguments wire.Arguments `json:"arguments"`
	Phase     string         `json:"phase"`
	Content   []part         `json:"content"`
	Summary   []part         `json:"summary"`
	Encrypted string         `json:"encrypted_content"`
}

// output is one item of the reply. Its deltas count until the whole item comes.
type output struct {
	index  int
	block  contracts.Block
	deltas strings.Builder
	whole  json.RawMessage
}

type decoder struct {
	onText   func(string)
	outputs  []*output
	reply    wire.Reply
	progress wire.Progress
}

// Decoder implements wire.Protocol.
func (Protocol) Decoder(text func(string)) wire.Decoder { return &decoder{onText: text} }

func (d *decoder) Progress() wire.Progress { return d.progress }

func (d *decoder) Event(data []byte) error {
	e, err := wire.Decode[event](data)
	if err != nil {
		return err
	}
	if e.Type == "error" || wire.Present(e.Error) {
		return wire.StreamFault(data)
	}
	switch e.Type {
	case "response.output_item.added":
		return d.setItem(d.output(e.Index), e.Item, false)
	case "response.output_item.done":
		if !slices.ContainsFunc(d.outputs, func(o *output) bool { return o.index == e.Index && bytes.Equal(o.whole, e.Item) }) {
			return d.setItem(d.output(e.Index), e.Item, true)
		}
	case "response.output_text.delta", "response.refusal.delta":
		o := d.output(e.Index)
		o.block.Kind = contracts.BlockText
		o.deltas.WriteString(string(e.Delta))
		d.onText(string(e.Delta))
	case "response.function_call_arguments.delta":
		d.output(e.Index).deltas.WriteString(string(e.Delta))
	case "response.failed":
		return cmp.Or[error](d.finish(e.Response), &wire.Fault{Message: "the response failed"})
	case "response.completed", "response.incomplete":
		return d.finish(e.Response)
	}
	return nil
}

func (d *decoder) Whole(data []byte) error {
	r, err := wire.Decode[response](data)
	if err != nil {
		return err
	}
	if r.Output == nil && !wire.Present(r.Error) {
		return wire.NotAReply(data)
	}
	return d.finish(r)
}

func (d *decoder) finish(r response) error {
	u := r.Usage
	d.reply.Tokens = contracts.Tokens{Input: u.Input, CacheRead: u.Details.Cached, CacheWrite: u.Details.Written, Output: u.Output}
	if wire.Present(r.Error) {
		return wire.StreamFault(r.Error)
	}
	for i, raw := range r.Output {
		if i == len(d.outputs) {
			d.outputs = append(d.outputs, &output{})
		}
		if err := d.setItem(d.outputs[i], raw, true); err != nil {
			return err
		}
	}
	d.reply.Stop, d.progress = r.Incomplete.Reason, wire.Done
	return nil
}

// output returns the unfinished item at an index, or else opens one: some servers give every item the same.
func (d *decoder) output(index int) *output {
	for _, o := range d.outputs {
		if o.index == index && o.whole == nil {
			return o
		}
	}
	d.outputs = append(d.outputs, &output{index: index})
	return d.outputs[len(d.outputs)-1]
}

func (d *decoder) setItem(o *output, raw json.RawMessage, done bool) error {
	if o.whole != nil {
		return nil
	}
	it, err := wire.Decode[item](raw)
	if err != nil {
		return err
	}
	if done {
		o.whole = raw
	}
	switch it.Type {
	case "function_call":
		o.block = contracts.Block{Kind: contracts.BlockCall, CallID: it.CallID, Tool: it.Name}
		if done {
			o.block.Text = string(it.Arguments)
		}
	case "message":
		o.block = contracts.Block{Kind: contracts.BlockText}
		if it.Phase != "" {
			o.block.Opaque = wire.Seal(Name, echo{Phase: it.Phase})
		}
		if done {
			o.block.Text = join(it.Content, "")
		}
		if o.deltas.Len() == 0 {
			d.onText(o.block.Text)
		}
	case "reasoning":
		o.block = contracts.Block{Kind: contracts.BlockThinking, Text: cmp.Or(join(it.Summary, "\n\n"), join(it.Content, ""))}
		// An item with only an id would be looked up in a store that it was never put in.
		if it.Encrypted != "" || len(it.Content) > 0 {
			o.block.Opaque = wire.Seal(Name, echo{Reasoning: raw})
		}
	}
	return nil
}

func join(parts []part, separator string) string {
	texts := make([]string, len(parts))
	for i, p := range parts {
		texts[i] = p.Text + p.Refusal
	}
	return strings.Join(texts, separator)
}

func (d *decoder) Reply() wire.Reply {
	reply := d.reply
	for _, o := range d.outputs {
		if o.block.Text = cmp.Or(o.block.Text, o.deltas.String()); o.block.Kind != "" {
			reply.Blocks = append(reply.Blocks, o.block)
		}
	}
	return reply
}
