package turnrunner

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/halter-run/halter/loop/zio"
)

// arguments are those of one call of a binding. A method panics with a
// badArgument, which bind hands to the program as an error.
type arguments struct {
	interp *zio.Interp
	values []zio.Value
}

type badArgument struct{ error }

func (a arguments) text(i int) string {
	if i < len(a.values) {
		if text, ok := zio.AsString(a.values[i]); ok {
			return text
		}
	}
	panic(badArgument{fmt.Errorf("argument %d must be a string", i+1)})
}

func (a arguments) json(i int) json.RawMessage {
	encoded, err := a.interp.ToJSON(a.values[i])
	if err != nil {
		panic(badArgument{err})
	}
	return encoded
}

// feedback writes a map as a "key: value" line each, in order. Strings stay as
// they are, without quotes or escapes, so that the model reads evidence verbatim.
func (a arguments) feedback(i int) string {
	encoded := a.json(i)
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return plain(encoded)
	}
	var lines []string
	for decoder.More() {
		var value json.RawMessage
		key, _ := decoder.Token()
		if decoder.Decode(&value) != nil {
			break
		}
		if text := plain(value); text != "" {
			lines = append(lines, fmt.Sprintf("%s: %s", key, text))
		}
	}
	return strings.Join(lines, "\n")
}
