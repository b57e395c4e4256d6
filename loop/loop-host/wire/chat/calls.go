package chat

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/loop/loop-host/wire"
)

// calls assembles tool calls from fragments. Servers leave out, repeat and
// reuse both indexes and ids, so neither alone tells one call from the next.
type calls []*call

type call struct {
	index     *int
	id, name  string
	arguments strings.Builder
	extra     json.RawMessage
}

func (cs *calls) add(fragment toolCall) {
	c := cs.candidate(fragment)
	if c == nil || c.endsBefore(fragment) {
		if fragment.ID == "" && fragment.Function.Name == "" && fragment.Function.Arguments == "" {
			return
		}
		c = &call{index: fragment.Index}
		*cs = append(*cs, c)
	}
	c.id, c.name = cmp.Or(c.id, fragment.ID), cmp.Or(c.name, fragment.Function.Name)
	c.arguments.WriteString(string(fragment.Function.Arguments))
	if wire.Present(fragment.ExtraContent) {
		c.extra = fragment.ExtraContent
	}
}

// candidate returns the call with the fragment's index and id, or else the latest with its index.
func (cs calls) candidate(fragment toolCall) *call {
	var latest *call
	for _, c := range slices.Backward(cs) {
		if fragment.Index != nil && c.index != nil && *fragment.Index != *c.index {
			continue
		}
		if fragment.ID == "" || fragment.ID == c.id {
			return c
		}
		latest = cmp.Or(latest, c)
	}
	return latest
}

// endsBefore reports whether a fragment opens another call in the place of c.
func (c *call) endsBefore(fragment toolCall) bool {
	name, indexed := fragment.Function.Name, fragment.Index != nil
	if fragment.ID != "" && c.id != "" && fragment.ID != c.id {
		return name != "" || !indexed
	}
	if name == "" || c.name == "" {
		return false
	}
	// With no id to go by, a name opens a call only after whole arguments.
	arguments := c.arguments.String()
	if arguments == "" {
		return name != c.name && !indexed
	}
	return (name != c.name || strings.HasPrefix(string(fragment.Function.Arguments), "{")) && json.Valid([]byte(arguments))
}

func (c *call) block() contracts.Block {
	block := contracts.Block{Kind: contracts.BlockCall, CallID: c.id, Tool: c.name, Text: c.arguments.String()}
	if c.extra != nil {
		block.Opaque = wire.Seal(Name, echo{ExtraContent: c.extra})
	}
	return block
}
