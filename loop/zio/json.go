package zio

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"
)

// maxJSONDepth is below what encoding/json reads, with room for an envelope.
const maxJSONDepth = 1000

// FromJSON converts JSON to a value. Objects become maps with keyword keys, in
// order; arrays become vectors; whole numbers that fit become integers.
func (in *Interp) FromJSON(data []byte) (Value, error) {
	return guarded(in, func() Value { return in.readJSON(string(data), in.library.builtins["keyword"]) })
}

// ToJSON converts a value to one line of JSON, realizing lazy sequences. Keywords
// and symbols become their names, and sets become arrays. What JSON has no form
// for, such as a function or NaN, becomes the string that it prints as.
func (in *Interp) ToJSON(v Value) (json.RawMessage, error) {
	return guarded(in, func() json.RawMessage {
		out := in.newBuffer()
		out.writeJSON(v, 0)
		return out.bytes
	})
}

// readJSON passes each key through keyFn, unless that is nil.
func (in *Interp) readJSON(text string, keyFn Value) Value {
	text = strings.TrimPrefix(text, "\uFEFF")
	in.alloc(2 * len(text))
	if err := json.Unmarshal([]byte(text), new(json.RawMessage)); err != nil {
		panic(in.fail(classArgument, "this is not JSON: %v", err))
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	return in.decodeJSON(decoder, keyFn)
}

func (in *Interp) decodeJSON(decoder *json.Decoder, keyFn Value) Value {
	in.spend(8)
	token, _ := decoder.Token() // readJSON has checked the text
	switch t := token.(type) {
	case string:
		return in.string(t)
	case json.Number:
		if n, err := t.Int64(); err == nil {
			return n
		}
		x, _ := t.Float64() // out of range gives an infinity
		return x
	case json.Delim:
		items := in.newBuffer()
		defer in.pop(in.top)
		for decoder.More() {
			item := in.decodeJSON(decoder, keyFn)
			if t == '{' && len(items.values)%2 == 0 && keyFn != nil {
				item = in.call(keyFn, item)
			}
			items.add(item)
		}
		_, _ = decoder.Token()
		if t == '{' {
			return in.filled(&table{}, items.values)
		}
		return in.vector(items.values...)
	}
	return token
}

func (b *buffer) writeJSON(v Value, depth int) {
	in := b.in
	if depth > maxJSONDepth {
		panic(in.fail(classArgument, "JSON may be nested %d deep at most", maxJSONDepth))
	}
	x, isFloat := v.(float64)
	switch t, isTable := v.(*table); {
	case v == nil:
		b.write("null")
	case is[bool](v) || is[int64](v) || isFloat && !math.IsNaN(x) && !math.IsInf(x, 0):
		b.print(v, true)
	case isTable && !t.isSet:
		defer in.pop(in.hold(v))
		b.write("{")
		separator := ""
		for key, value := range in.entries(t) {
			b.write(separator)
			b.writeJSONString(key)
			b.write(":")
			b.writeJSON(value, depth+1)
			separator = ","
		}
		b.write("}")
	case isTable || isSequential(v) || is[*transient](v):
		b.write("[")
		separator := ""
		for item := range in.items(v) {
			b.write(separator)
			b.writeJSON(item, depth+1)
			separator = ","
		}
		b.write("]")
	default:
		b.writeJSONString(v)
	}
}

func (b *buffer) writeJSONString(v Value) {
	defer b.in.pop(b.in.hold(v))
	var text string
	if is[*keyword](v) {
		text = b.in.fullName(v)
	} else if v != nil {
		text = b.in.textOf(v)
	}
	// In pieces, because escaping can make a text six times as long.
	b.write(`"`)
	for text != "" {
		piece := text
		if len(piece) > 4096 {
			piece = wholeChars(text, 4096)
		}
		quoted := encodeLine(piece)
		b.write(quoted[1 : len(quoted)-len("\"\n")])
		text = text[len(piece):]
	}
	b.write(`"`)
}

// encodeLine returns v as a line of JSON, with <, > and & left readable.
func encodeLine[T string | Frame](v T) string {
	var line strings.Builder
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return strconv.Quote(err.Error()) + "\n"
	}
	return line.String()
}

func (l library) defineJSON() {
	l.define("read-json", 2, 2, func(in *Interp, a []Value) Value { return in.readJSON(in.asText(a[0]), a[1]) })
	l.define("clojure.data.json/write-str", 1, 1, func(in *Interp, a []Value) Value {
		out := in.newBuffer()
		out.writeJSON(a[0], 0)
		return out.string()
	})
}
