package secret

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"unicode/utf16"
)

// forms lists the spellings in which common programs print a value, with repeats.
func forms(value string) []string {
	query := url.QueryEscape(value)
	component := strings.ReplaceAll(query, "+", "%20")
	all := []string{value, query, component, strings.ReplaceAll(component, "%2F", "/"), url.PathEscape(value)}
	for _, escapeHTML := range []bool{false, true} {
		quoted := jsonEscape(value, escapeHTML)
		for _, form := range []string{quoted, asciiEscape(quoted)} {
			all = append(all, form, strings.ReplaceAll(form, "/", `\/`))
		}
	}
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		all = append(all, encoding.EncodeToString([]byte(value)))
		for offset := range 3 {
			all = append(all, base64Within(encoding, value, offset))
		}
	}
	return append(all, wrap(base64Within(base64.StdEncoding, value, 0)))
}

func jsonEscape(value string, escapeHTML bool) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(escapeHTML)
	_ = encoder.Encode(value) // a string always encodes
	return quoted.String()[1 : quoted.Len()-len("\"\n")]
}

func asciiEscape(quoted string) string {
	var escaped strings.Builder
	for _, unit := range utf16.Encode([]rune(quoted)) {
		if unit < 0x80 {
			escaped.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
	}
	return escaped.String()
}

// base64Within gives the characters that depend on the value alone when it lies
// at an offset in longer data, as it does in "user:password".
func base64Within(encoding *base64.Encoding, value string, offset int) string {
	encoded := encoding.EncodeToString(append(make([]byte, offset), value...))
	return encoded[(offset*8+5)/6 : (offset+len(value))*8/6]
}

// wrap breaks lines where the base64 command does.
func wrap(encoded string) string {
	const width = 76
	var wrapped strings.Builder
	for ; len(encoded) > width; encoded = encoded[width:] {
		wrapped.WriteString(encoded[:width] + "\n")
	}
	return wrapped.String() + encoded
}
