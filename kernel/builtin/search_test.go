package builtin_test

import (
	"flag"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestSearch(t *testing.T) {
	f := newFolder(t, map[string]string{
		"windows": "\ufeffneedle\r\nhay\r\nneedle\r\n", "d/e/a": "hay\nneedle", "binary": "needle\n\x00", ".git/a": "needle",
		".gitignore": "build/\n", "build/sub/a": "needle\n",
		"wide": strings.Repeat("hay\n", 100_000) + strings.Repeat("x", 1<<20+1000) + "pin" + strings.Repeat("x", 1000) + "\npin\n",
	})
	search := func(pattern, name string) string {
		return f.text(t, "search", arguments{"pattern": pattern, "path": name})
	}
	require.Equal(t, "windows:1:needle\nwindows:3:needle\nd/e/a:2:needle\n", search("^needle$", ""))
	require.Equal(t, "d/e/a:2:needle\n", search("(?i)NEEDLE", f.path("d")))
	require.Equal(t, "d/e/a:1:hay\n", search("hay", "d/e/a"))
	require.Equal(t, "build/sub/a:1:needle\n", search("needle", "build"))
	require.Regexp(t, "^wide:100001:…x{100}pinx+…\nwide:100002:pin\n$", search("pin", "wide"))
	require.Contains(t, search("hay", "wide"), "wide:200:hay\n[the first 200 matches;")
	f.fails(t, "search", arguments{"pattern": "f("}, "backslash")
}

func TestSearchOfManyFilesStopsAtTheSamePlace(t *testing.T) {
	f := newFolder(t, nil)
	var want strings.Builder
	for i := range 500 {
		name := fmt.Sprintf("%03d/%d", i/2, i%2)
		if f.put(t, name, "needle"); i < 200 {
			fmt.Fprintf(&want, "%s:1:needle\n", name)
		}
	}
	require.Equal(t, want.String()+"[the first 200 matches; narrow the pattern or the path to see others]", f.text(t, "search", arguments{"pattern": "needle"}))
}

func TestSearchIgnoresWhatGitIgnores(t *testing.T) {
	f := newFolder(t, map[string]string{
		".gitignore":        "\ufeff# comment\r\n*.log\r\n!keep.log\r\n\r\n/top\r\nout/\r\ndocs/**\r\n!docs/keep\r\n**/gen/*.go\r\n{a,b}\r\n\\#x\r\n",
		"sub/.gitignore":    "!b.log\n/local \n",
		".git/info/exclude": "private\n",
	})
	for name := range strings.FieldsSeq(`a a.log keep.log top out/a docs/a docs/keep gen/a.go gen/a.c {a,b} #x private local
		sub/a.log sub/b.log sub/top sub/out sub/local sub/x/local sub/gen/a.go`) {
		f.put(t, name, "needle")
	}
	for _, dir := range []string{".", "sub"} {
		git := exec.Command("sh", "-c", "git init -q && git grep -n --untracked needle "+dir)
		git.Dir, git.Env = f.Dir(), append(git.Environ(), "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1")
		want, err := git.Output()
		require.NoError(t, err)
		require.ElementsMatch(t, strings.Fields(string(want)), strings.Fields(f.text(t, "search", arguments{"pattern": "needle", "path": dir})))
	}
}

func TestSearchFindsWhatTheRegularExpressionMatches(t *testing.T) {
	f := newFolder(t, nil)
	check(t, func(t *rapid.T) {
		parts := []string{"a", "B", "ab", "É", "(a|bb)", "(ab)?", "b*", "(Ba)+", "(?i)", "|", ".", "^", "$", "[ab]", "(a|)"}
		pattern := strings.Join(rapid.SliceOfN(rapid.SampledFrom(parts), 1, 5).Draw(t, "pattern"), "")
		lines := rapid.SliceOfN(rapid.StringOfN(rapid.SampledFrom([]rune("abABéÉ")), 0, 5, -1), 1, 30).Draw(t, "lines")
		f.put(t, "f", strings.Join(lines, "\n")+"\n")
		want := ""
		for i, line := range lines {
			if regexp.MustCompile(pattern).MatchString(line) {
				want += fmt.Sprintf("f:%d:%s\n", i+1, line)
			}
		}
		require.Equal(t, want, strings.TrimPrefix(f.text(t, "search", arguments{"pattern": pattern}), "No matches."))
	})
}

func TestSearchIgnoresCaseAsTheRegularExpressionDoes(t *testing.T) {
	f := newFolder(t, nil)
	for _, spellings := range []string{"σςΣ", "µμΜ", "sSſ", "kK\u212a", "ßẞ", "θϑΘϴ", "ǆǅǄ"} {
		letters := strings.Split(spellings, "")
		f.put(t, "f", strings.Join(letters, "\n"))
		for _, letter := range letters {
			require.Equal(t, len(letters), strings.Count(f.text(t, "search", arguments{"pattern": "(?i)" + letter}), "f:"), letter)
		}
	}
}

var benchFiles = flag.Int("files", 10_000, "number of files that the search benchmark reads")

func BenchmarkSearch(b *testing.B) {
	f := folder(b.TempDir())
	for i := range *benchFiles {
		f.put(b, fmt.Sprintf("%d/%d/%d.go", i/1000, i/20, i), strings.Repeat("func example(x int) int { return x + 1 }\n", 50))
	}
	for _, pattern := range []string{"needle", `(?i)\w+needle|pin\(`, `\d{5}`} {
		b.Run(pattern, func(b *testing.B) {
			for b.Loop() {
				require.Equal(b, "No matches.", f.text(b, "search", arguments{"pattern": pattern}))
			}
		})
	}
}
