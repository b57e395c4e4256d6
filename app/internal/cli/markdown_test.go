package cli

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/yuin/goldmark/v2/parser"
	"pgregory.net/rapid"
)

func rendered(columns int, pieces ...string) (text string) {
	m := markdown{parser: parser.New(), paint: new(stream).paint}
	for _, piece := range pieces {
		settled, _ := m.add(piece, columns)
		text += settled
	}
	return text + m.end(columns)
}

func TestMarkdownIsLaidOutForTheTerminal(t *testing.T) {
	for source, want := range map[string]string{
		"# A *b*\r\n\r\n2 * 3, a_b_c":           "A b\n\n2 * 3, a_b_c\n",
		"12) one two three four five":           "12) one two three\n    four five\n",
		"- a\n  - b\n> c":                       "• a\n  • b\n│ c\n",
		"[safe](http://x.y)":                    "safe (http://x.y)\n",
		"<div>\n[a]: b\na <b>c</b>":             "<div>\n[a]: b\na <b>c</b>\n",
		"````\n```\n# *a*\n````\n*b*":           "````\n```\n# *a*\n````\nb\n",
		"|a|b|\n|-|-|\n|你好|`c\\|d`|\nend":       "a     b\n你好  c|d\nend\n",
		"|a very wide first cell|and a second|": "a very wide first cell | and a second\n",
	} {
		assert.Equal(t, want, rendered(20, source), source)
	}
}

func TestMarkdownIsTheSameHoweverItArrivesAndAlwaysPrintable(t *testing.T) {
	piece := rapid.SampledFrom([]string{"\n", "\r", " ", "\t", "a", "你", "*", "`", "```", "|", "-", "1. ", "> ", "# ", "[", "](", ")", "<", ">", "\\", "&#27;", "\x1b"})
	rapid.Check(t, func(t *rapid.T) {
		pieces, columns := rapid.SliceOf(piece).Draw(t, "pieces"), rapid.IntRange(1, 30).Draw(t, "columns")
		whole := rendered(columns, strings.Join(pieces, ""))
		assert.Equal(t, whole, rendered(columns, pieces...))
		assert.Equal(t, printable(whole), whole)
	})
}
