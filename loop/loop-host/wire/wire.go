// Package wire holds what the providers' protocols share: the normal form of
// a transcript, the framing of replies, and the meaning of errors. The packages
// below it each speak one protocol. None of them opens a connection.
package wire

import (
	"encoding/json"
	"net/http"
	"net/url"

	"github.com/halter-run/halter/contracts"
)

// Protocol translates between transcripts and one provider API.
type Protocol interface {
	// Endpoint returns the address that takes model calls.
	Endpoint(base *url.URL) *url.URL
	// Authorize adds the API's own headers. The key may be empty.
	Authorize(header http.Header, key string)
	// Envelope returns all of a request but the transcript.
	Envelope(Settings) Envelope
	// Items returns the elements that one turn adds to the transcript's array.
	Items(Turn, Quirks) []any
	// Adapt returns the quirks that would avoid a refusal with this message.
	Adapt(Settings, string) Quirks
	// Decoder starts on a reply. It passes each piece of the answer to text.
	Decoder(text func(string)) Decoder
}

// Settings is the part of a request that rarely changes within a run.
type Settings struct {
	Model     string
	System    string
	Tools     []contracts.ToolSpec
	Effort    string
	MaxOutput int // 0 for no limit
	// ModelMaxOutput is the most that the model can write, or 0 if that is unknown.
	ModelMaxOutput int
	// Options are the user's own fields. They win over Halter's, and null removes one.
	Options map[string]json.RawMessage
	Quirks  Quirks
}

// Envelope is a request without its transcript.
type Envelope struct {
	Fields map[string]any
	// List names the transcript's array, and Leading is what stands first in it.
	List    string
	Leading []any
}

// Quirks are the ways in which a server departs from its protocol. They come
// from a preset or the catalogue, or are learnt from a refusal.
type Quirks uint32

// The quirks.
const (
	// CompletionTokens calls the output limit max_completion_tokens.
	CompletionTokens Quirks = 1 << iota
	// LimitRenamed records that the limit's name has been switched, which happens once.
	LimitRenamed
	// NoStreamOptions leaves out the request for usage.
	NoStreamOptions
	// ShortIDs sends call ids of exactly nine letters or digits.
	ShortIDs
	// NoUserAfterTool puts an assistant message between a result and the user.
	NoUserAfterTool
	// SignedCalls gives another model's calls the signature that Gemini accepts in place of its own.
	SignedCalls
	// ReasonedCalls gives another model's calls the reasoning_content that DeepSeek demands.
	ReasonedCalls
	// AutoCache asks for prompt caching with a cache_control field on the request.
	AutoCache
	// NoReasoning does not ask for encrypted reasoning.
	NoReasoning
	// ThinkingBudget turns effort into a number of thinking tokens.
	ThinkingBudget
	// Blind puts a note in place of a tool's images, so that one such result does not end the run.
	Blind
)

// Has reports whether q includes quirk.
func (q Quirks) Has(quirk Quirks) bool { return q&quirk != 0 }

// Ephemeral is the cache_control value that turns Anthropic's prompt cache on.
const Ephemeral = `{"type":"ephemeral"}`

// DataURL returns an image block as a data: URL.
func DataURL(image contracts.Block) string {
	return "data:" + image.MediaType + ";base64," + image.Text
}

// Seal wraps a protocol's own data for the Opaque field of a message or block.
// The label keeps it from another protocol behind the same provider name.
func Seal[T any](protocol string, data T) json.RawMessage {
	sealed, _ := json.Marshal(map[string]T{protocol: data}) // data came from a decoder, so it encodes
	return sealed
}

// Unseal returns what Seal wrapped, or the zero value if another protocol did.
func Unseal[T any](protocol string, opaque json.RawMessage) T {
	var sealed map[string]T
	if len(opaque) > 0 {
		_ = json.Unmarshal(opaque, &sealed)
	}
	return sealed[protocol]
}

// Present reports whether a field was given a value other than null.
func Present(field json.RawMessage) bool { return len(field) > 0 && string(field) != "null" }

// Bearer sends a key, if there is one, as a bearer token.
func Bearer(header http.Header, key string) {
	if key != "" {
		header.Set("Authorization", "Bearer "+key)
	}
}
