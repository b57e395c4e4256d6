package editor

import (
	"bufio"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"
)

func typed(keys string) *Editor {
	e := &Editor{visible: strings.Clone, draft: draft{history: []string{"old", "two\nlines"}}}
	for in := bufio.NewReader(strings.NewReader(keys)); ; {
		key, text, err := readKey(in)
		if err != nil {
			return e
		}
		e.press(key, text)
	}
}

func TestKeysEditTheDraft(t *testing.T) {
	for keys, want := range map[string]string{
		"ab\x1b[Dc":                      "ac^b",
		"a👩‍👩‍👧\x7f":                     "a^",
		"one two\x17":                    "one ^",
		"one two\x01\x1b[1;5C\x0b":       "one^",
		"a\\\rb\x1b\rc\x15":              "a\nb\n^",
		"a\nb\x1b[Ac":                    "ac^\nb",
		"\x1b[A\x1b[A\x1b[A":             "old^",
		"new\x1b[A\x1b[B":                "new^",
		"\x1b[200~a\r\n\x03~b\x1b[201~c": "a\n\x03~bc^",
		"a\x1b[15;2~b":                   "ab^",
	} {
		d := typed(keys).draft
		assert.Equal(t, want, d.before+"^"+d.after, "%q", keys)
	}
}

func TestTheFootFitsTheScreen(t *testing.T) {
	key := rapid.SampledFrom([]string{"a", "你", "long words ", "\t", "\n", "\r", "\x7f", "\x01", "\x02", "\x06", "\x10", "\x0e", "\x17", "\x0b"})
	rapid.Check(t, func(t *rapid.T) {
		e := typed(strings.Join(rapid.SliceOf(key).Draw(t, "keys"), ""))
		e.tail, e.status = strings.Repeat("tail ", rapid.IntRange(0, 50).Draw(t, "tail")), "a long status"
		columns, height := rapid.IntRange(2, 20).Draw(t, "columns"), rapid.IntRange(1, 8).Draw(t, "height")
		drawn, _, _ := strings.Cut(e.foot(columns, height), "\r")

		rows := strings.Split(drawn, "\n")
		assert.LessOrEqual(t, len(rows), height)
		assert.Less(t, len(e.above), len(rows))
		for _, row := range rows {
			assert.LessOrEqual(t, width(row), columns)
		}
		assert.True(t, utf8.ValidString(e.draft.before))
	})
}
