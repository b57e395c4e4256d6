package chat

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/halter-run/halter/loop/loop-host/wire"
)

type fields = map[string]json.RawMessage

// details assembles reasoning_details. Text and summaries stream in pieces,
// but a signature is valid only for the whole.
type details []*detail

type detail struct {
	fields   fields
	streamed string // the field whose pieces are in text, if any
	text     strings.Builder
}

func (ds *details) add(fragment fields) {
	var d *detail
	if n := len(*ds); n > 0 && (*ds)[n-1].continuesWith(fragment) {
		d = (*ds)[n-1]
	} else {
		d = &detail{fields: fields{}}
		switch string(fragment["type"]) {
		case `"reasoning.text"`:
			d.streamed = "text"
		case `"reasoning.summary"`:
			d.streamed = "summary"
		}
		*ds = append(*ds, d)
	}
	for name, value := range fragment {
		if name == d.streamed {
			var piece string
			_ = json.Unmarshal(value, &piece) // null adds nothing
			d.text.WriteString(piece)
		}
		if !filled(d.fields[name]) {
			d.fields[name] = value
		}
	}
}

func (d *detail) continuesWith(fragment fields) bool {
	differs := func(name string) bool {
		return filled(d.fields[name]) && filled(fragment[name]) && !slices.Equal(d.fields[name], fragment[name])
	}
	return d.streamed != "" && !slices.ContainsFunc([]string{"type", "index", "id", "signature"}, differs)
}

func filled(value json.RawMessage) bool { return wire.Present(value) && string(value) != `""` }

func (ds details) encode() json.RawMessage {
	if len(ds) == 0 {
		return nil
	}
	list := make([]fields, len(ds))
	for i, d := range ds {
		if list[i] = d.fields; d.text.Len() > 0 {
			d.fields[d.streamed], _ = json.Marshal(d.text.String())
		}
	}
	encoded, _ := json.Marshal(list) // every part has just been decoded
	return encoded
}
