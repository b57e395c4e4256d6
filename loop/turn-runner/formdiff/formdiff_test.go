package formdiff

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/halter-run/halter/loop/zio"
)

func read(t require.TestingT, text string) []zio.Form {
	forms, err := zio.Parse(zio.Source{Text: text})
	require.NoError(t, err)
	return forms
}

func edits(t require.TestingT, from, to string) (lines []string) {
	for _, e := range Compare(read(t, from), read(t, to)) {
		lines = append(lines, fmt.Sprintf("%s: %s => %s", strings.Join(e.Path, "/"), cmp.Or(e.Old, &Piece{}).Text, cmp.Or(e.New, &Piece{}).Text))
	}
	return lines
}

func TestEditsAreTheSmallestFormsThatDiffer(t *testing.T) {
	for _, c := range []struct {
		from, to string
		want     []string
	}{
		{"(defn f [x] (inc x))", "; why\r\n(defn f\n  [x,] #_ignored (inc x))", nil},
		{"(defn f [x] (if x (g 1) 2))", "(defn f [x] (if x (g 3) 2))", []string{"defn f/if/g: 1 => 3"}},
		{"(def a 1) (def c 3)", "(def a 1) (def b 2) (def c 4)", []string{":  => (def b 2)", "def c: 3 => 4"}},
		{"(do (a) (b) (c))", "(do (a) (c))", []string{"do: (b) => "}},
		{"(let [a 1 b {:k 2}] a)", "(let [a 1 b {:k 5}] a)", []string{"let: 2 => 5"}},
		{"(f (g x))", "(f (h x))", []string{"f: (g x) => (h x)"}},
		{`(f "a" [1])`, `(f a #{1})`, []string{`f: "a" => a`, "f: [1] => #{1}"}},
		{`"a  b"`, `"a b"`, []string{`: "a  b" => "a b"`}},
		{"(a) (b)", "(b) (a)", []string{": (a) => ", ":  => (a)"}},
	} {
		assert.Equal(t, c.want, edits(t, c.from, c.to), c.to)
	}
}

// tokens draws a form, to be laid out in any way.
func tokens(t *rapid.T, depth int) []string {
	if depth == 0 || rapid.Bool().Draw(t, "atom") {
		return []string{rapid.SampledFrom([]string{"a", "b", "def", ":a", `"a"`, "1", "1.0", "nil"}).Draw(t, "token")}
	}
	brackets := rapid.SampledFrom([]string{"()", "[]"}).Draw(t, "brackets")
	all := []string{brackets[:1]}
	for range rapid.IntRange(0, 4).Draw(t, "items") {
		all = append(all, tokens(t, depth-1)...)
	}
	return append(all, brackets[1:])
}

func TestThereAreEditsExactlyWhenTheCodeDiffers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := tokens(t, 3), tokens(t, 3)
		from, to := strings.Join(a, " "), strings.Join(b, " ")
		require.Empty(t, edits(t, from, strings.Join(a, rapid.SampledFrom([]string{"\r\n", " ; note\n", ",\t", " #_(x) "}).Draw(t, "gap"))))
		require.Equal(t, from == to, edits(t, from, to) == nil)
		require.Equal(t, from == to, Digest(read(t, from)) == Digest(read(t, to)))
	})
}

func TestOneChangedAtomIsOneEdit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		around := func(atom string, before, after []string) string {
			return fmt.Sprintf("(f %s [%s] %s)", strings.Join(before, " "), atom, strings.Join(after, " "))
		}
		before, after := tokens(t, 3), tokens(t, 3)
		require.Equal(t, []string{"f: old => new"}, edits(t, around("old", before, after), around("new", before, after)))
	})
}

func TestStretchTooLongToAlignIsReportedAsReplaced(t *testing.T) {
	const forms = 5000
	assert.Len(t, edits(t, strings.Repeat("a ", forms), strings.Repeat("b ", forms)), forms)
}
