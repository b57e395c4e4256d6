package wire

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/halter-run/halter/contracts"
)

// Encoder builds the successive requests of one conversation in one buffer.
// It keeps the bytes of every turn that is still at the start of the
// transcript, so a call costs only what was added since the last one.
type Encoder struct {
	protocol Protocol
	origin   string

	settings Settings
	names    map[string]string // respelled tool names, back to their own

	body     bytes.Buffer
	headSize int
	messages []*contracts.Message // those in body
	turns    []boundary
}

// boundary is where a turn ends, in messages and in bytes after the head.
type boundary struct{ messages, bytes int }

// NewEncoder returns an encoder of requests to the model named PROVIDER/NAME by origin.
func NewEncoder(protocol Protocol, origin string) *Encoder {
	return &Encoder{protocol: protocol, origin: origin, names: map[string]string{}}
}

// Encode returns a request's body. The next call overwrites it, unless Release comes between.
func (e *Encoder) Encode(settings Settings, messages []*contracts.Message) ([]byte, error) {
	if e.headSize == 0 || !sameSettings(e.settings, settings) {
		if err := e.restart(settings); err != nil {
			return nil, err
		}
	}
	for start := e.keepPrefix(messages); start < len(messages); {
		end := start + 1
		for !endsTurn(messages, end) {
			end++
		}
		turn := newTurn(messages[start:end], start, e.origin, settings.Quirks)
		if err := e.appendItems(e.protocol.Items(turn, settings.Quirks)); err != nil {
			return nil, err
		}
		e.messages = append(e.messages, messages[start:end]...)
		e.turns = append(e.turns, boundary{end, e.body.Len() - e.headSize})
		start = end
	}
	e.body.WriteString("]}")
	return e.body.Bytes(), nil
}

// Release leaves the last body to a transport that may still be reading it.
func (e *Encoder) Release() { e.body = *bytes.NewBuffer(bytes.Clone(e.body.Bytes())) }

// OwnName undoes ToolName for any tool that this conversation has offered.
func (e *Encoder) OwnName(name string) string {
	if own, ok := e.names[name]; ok {
		return own
	}
	return name
}

func endsTurn(messages []*contracts.Message, i int) bool {
	return i == len(messages) || messages[i].Role == contracts.RoleAssistant
}

// keepPrefix drops the turns that differ in messages, and returns how many messages remain.
func (e *Encoder) keepPrefix(messages []*contracts.Message) int {
	same := 0
	for same < min(len(messages), len(e.messages)) && messages[same] == e.messages[same] {
		same++
	}
	var kept boundary
	for len(e.turns) > 0 {
		if last := e.turns[len(e.turns)-1]; last.messages <= same && endsTurn(messages, last.messages) {
			kept = last
			break
		}
		e.turns = e.turns[:len(e.turns)-1]
	}
	e.messages = slices.Delete(e.messages, kept.messages, len(e.messages))
	e.body.Truncate(e.headSize + kept.bytes)
	return kept.messages
}

// restart writes the head for new settings, and moves the encoded turns behind it.
func (e *Encoder) restart(settings Settings) error {
	old := *e
	e.body = bytes.Buffer{}
	if err := e.writeHead(settings); err != nil {
		*e = old
		return err
	}
	e.settings, e.headSize = settings, e.body.Len()
	e.settings.Tools = slices.Clone(settings.Tools)
	// The turns' bytes depend on the quirks, and on whether an item precedes them.
	if settings.Quirks != old.settings.Quirks || e.startsEmpty() != old.startsEmpty() {
		e.turns = nil
	}
	e.body.Write(old.body.Bytes()[old.headSize:])
	return nil
}

func (e *Encoder) startsEmpty() bool { return e.headSize > 0 && e.body.Bytes()[e.headSize-1] == '[' }

func (e *Encoder) writeHead(settings Settings) error {
	settings.Tools = slices.Clone(settings.Tools)
	for i, tool := range settings.Tools {
		name := ToolName(tool.Name)
		if name != tool.Name {
			e.names[name] = tool.Name
		}
		settings.Tools[i].Name, settings.Tools[i].Schema = name, looseSchema(tool.Schema)
	}
	envelope := e.protocol.Envelope(settings)
	for name, value := range settings.Options {
		envelope.Fields[name] = value
		if !Present(value) {
			delete(envelope.Fields, name)
		}
	}
	if err := e.appendValue(envelope.Fields); err != nil {
		return err
	}
	e.body.Truncate(e.body.Len() - len("}"))
	e.body.WriteString(`,"` + envelope.List + `":[`)
	return e.appendItems(envelope.Leading)
}

func (e *Encoder) appendItems(items []any) error {
	for _, item := range items {
		if e.body.Bytes()[e.body.Len()-1] != '[' {
			e.body.WriteByte(',')
		}
		if err := e.appendValue(item); err != nil {
			return err
		}
	}
	return nil
}

func (e *Encoder) appendValue(value any) error {
	encoder := json.NewEncoder(&e.body)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	e.body.Truncate(e.body.Len() - len("\n"))
	return nil
}

// sameSettings leaves out the model and its options, which a conversation never changes.
func sameSettings(a, b Settings) bool {
	return a.System == b.System && a.Effort == b.Effort && a.MaxOutput == b.MaxOutput && a.Quirks == b.Quirks &&
		slices.EqualFunc(a.Tools, b.Tools, func(a, b contracts.ToolSpec) bool {
			return a.Name == b.Name && a.Description == b.Description && bytes.Equal(a.Schema, b.Schema)
		})
}
