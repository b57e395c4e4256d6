package contracts

import (
	"encoding/json"
	"strings"
)

// Role says who a message is from.
type Role string

// The roles of a transcript. The system prompt is not a message.
const (
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
	RoleTool      Role = "tool"
)

// Message is one entry of a transcript, in no provider's format. It is never
// changed once recorded, so its address identifies it in caches.
type Message struct {
	Role   Role    `json:"role"`
	Blocks []Block `json:"blocks,omitempty"`

	// Origin is the PROVIDER/NAME of the model that wrote an assistant message.
	Origin string `json:"origin,omitempty"`
	// Opaque is provider data that goes back unchanged, and only to that provider.
	Opaque json.RawMessage `json:"opaque,omitempty"`

	// CallID, Tool and Failed describe the call that a tool message answers.
	CallID string `json:"call_id,omitempty"`
	Tool   string `json:"tool,omitempty"`
	Failed bool   `json:"failed,omitempty"`
}

// BlockKind says what a block's Text holds.
type BlockKind string

// The kinds of block.
const (
	BlockText     BlockKind = "text"
	BlockThinking BlockKind = "thinking"
	BlockImage    BlockKind = "image" // Text is base64
	BlockCall     BlockKind = "call"  // Text is the arguments as the model wrote them, valid JSON or not
)

// Block is one ordered part of a message.
type Block struct {
	Kind      BlockKind       `json:"kind"`
	Text      string          `json:"text,omitempty"`
	MediaType string          `json:"media_type,omitempty"`
	CallID    string          `json:"call_id,omitempty"` // the provider's id, which need not be unique
	Tool      string          `json:"tool,omitempty"`
	Opaque    json.RawMessage `json:"opaque,omitempty"`
}

// IsImage reports whether every provider takes images of a media type.
func IsImage(mediaType string) bool {
	return mediaType == "image/png" || mediaType == "image/jpeg" || mediaType == "image/gif" || mediaType == "image/webp"
}

// TextMessage returns a message of one text block.
func TextMessage(role Role, text string) *Message {
	return &Message{Role: role, Blocks: []Block{{Kind: BlockText, Text: text}}}
}

// Text joins the message's text blocks, leaving thinking out.
func (m *Message) Text() string {
	var parts []string
	for _, b := range m.Blocks {
		if b.Kind == BlockText {
			parts = append(parts, b.Text)
		}
	}
	return strings.Join(parts, "")
}

// Calls returns the message's call blocks, in order.
func (m *Message) Calls() []Block { return m.blocksOf(BlockCall) }

// Images returns the message's image blocks, in order.
func (m *Message) Images() []Block { return m.blocksOf(BlockImage) }

func (m *Message) blocksOf(kind BlockKind) (blocks []Block) {
	for _, b := range m.Blocks {
		if b.Kind == kind {
			blocks = append(blocks, b)
		}
	}
	return blocks
}

// ToolSpec is a tool as a model sees it.
type ToolSpec struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Schema      json.RawMessage `json:"schema"`
}
