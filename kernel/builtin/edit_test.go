package builtin_test

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// check runs a property from a fixed seed, unless the command line gives one.
func check(t *testing.T, property func(*rapid.T)) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		require.NoError(t, flag.Set("rapid.seed", "1"))
	}
	rapid.Check(t, property)
}

func TestEditsKeepTheRestOfTheFileAndItsStyle(t *testing.T) {
	for name, c := range map[string]struct{ before, old, new, after string }{
		"CRLF":              {"a\r\nb\r\nc\r\n", "a\nb", "x\ny\nz", "x\r\ny\r\nz\r\nc\r\n"},
		"CRLF quoted":       {"a\r\nb\r\n", "a\r\nb", "a\r\nx\r\nb", "a\r\nx\r\nb\r\n"},
		"CRLF offered":      {"a\nb\n", "a\r\nb", "x\r\ny", "x\ny\n"},
		"CRLF at the end":   {"a\r\nb", "b", "b\nc", "a\r\nb\r\nc"},
		"mixed endings":     {"a\nb\r\nc\n", "a\nb\nc", "a\nx\ny\nc", "a\nx\r\ny\r\nc\n"},
		"byte order mark":   {"\ufeffa\n", "a", "b", "\ufeffb\n"},
		"mark quoted":       {"\ufeffa\n", "\ufeffa", "b", "\ufeffb\n"},
		"Latin-1 elsewhere": {"caf\xe9\na\n\xff", "a\n", "b\n", "caf\xe9\nb\n\xff"},
		"deleted line":      {"a\r\nb\r\nc\r\n", "b\n", "", "a\r\nc\r\n"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFolder(t, map[string]string{"f": c.before})
			require.NoError(t, os.Chmod(f.path("f"), 0o751))
			f.text(t, "edit_file", arguments{"path": "f", "old": c.old, "new": c.new})
			require.Equal(t, c.after, f.get(t, "f"))
			info, err := os.Stat(f.path("f"))
			require.NoError(t, err)
			require.EqualValues(t, 0o751, info.Mode())
		})
	}
}

func TestAnEditIsAReplacementInEitherLineEnding(t *testing.T) {
	f := newFolder(t, nil)
	check(t, func(t *rapid.T) {
		text := rapid.StringOfN(rapid.SampledFrom([]rune("aéè\n")), 0, 8, -1)
		head, tail := "\xe9\n"+text.Draw(t, "head"), text.Draw(t, "tail")+"\xff"
		old, replacement := text.Draw(t, "left")+"#"+text.Draw(t, "right"), text.Draw(t, "new")
		styled := strings.NewReplacer("\n", rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "ending")).Replace
		f.put(t, "f", styled(head+old+tail))
		f.text(t, "edit_file", arguments{"path": "f", "old": old, "new": replacement})
		require.Equal(t, styled(head+replacement+tail), f.get(t, "f"))
	})
}

func TestAFailedEditSaysHowToSucceed(t *testing.T) {
	const content = "func a() {\n\treturn 1\n}\n\nfunc b() {\n\treturn 1\n}\nxxx caf\xe9\n"
	f := newFolder(t, map[string]string{"f": content})
	for old, message := range map[string]string{
		"return 1":                    "at lines 2, 6.",
		"xx":                          "at lines 8, 8.",
		"func b() {\n    return 1\n}": "from line 5, is below; copy it exactly, with its whitespace:\nfunc b() {\n\treturn 1\n}",
		"nothing like it":             "Read the file again",
		"caf\ufffd":                   "not UTF-8",
		"":                            "write_file",
		"new":                         "are the same",
	} {
		f.fails(t, "edit_file", arguments{"path": "f", "old": old, "new": "new"}, message)
	}
	require.Equal(t, content, f.get(t, "f"))
}
