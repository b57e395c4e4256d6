package governance

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/kernel/turn"
)

func line(id, more string) string {
	return fmt.Sprintf(`{"id": %q, "prompt": "Do %[1]s.", "entry": "f", "cases": [{"args": [1, 2], "want": null}]%s}`, id, more)
}

func write(t *testing.T, dir, name, text string) string {
	path := filepath.Join(dir, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

func suiteOf(t *testing.T, lines ...string) *Suite {
	suite, err := ReadSuite(write(t, t.TempDir(), "suite.jsonl", strings.Join(lines, "\n")))
	require.NoError(t, err)
	return suite
}

func TestSuiteDigestFollowsTheTasksAndNotTheirLayout(t *testing.T) {
	clean := suiteOf(t, line("a", ""), line("b", "")).Digest
	assert.Equal(t, clean, suiteOf(t, "\ufeff"+line("b", "")+"\r", "\r", "  ", strings.ReplaceAll(line("a", ""), ", ", ",")+"\r", "").Digest)
	assert.NotEqual(t, clean, suiteOf(t, line("a", ""), strings.Replace(line("b", ""), "null", "3", 1)).Digest)
}

func TestSuiteDigestCoversWorkspacesWhereverTheyAre(t *testing.T) {
	digest := func(content string) string {
		dir := t.TempDir()
		write(t, dir, "project/src/main.sh", content)
		suite, err := ReadSuite(write(t, dir, "suite.jsonl", `{"id": "a", "prompt": "Fix it.", "workspace": "project", "check": "true", "check_files": []}`))
		require.NoError(t, err)
		return string(suite.Digest)
	}
	first := digest("one")
	assert.Equal(t, first, digest("one"))
	assert.NotEqual(t, first, digest("two"))
}

func TestTaskKeepsItsSplitWhenItIsRenamed(t *testing.T) {
	var lines []string
	for i := range 200 {
		lines = append(lines, line(fmt.Sprint(i), ""))
	}
	suite := suiteOf(t, lines...)
	assert.InDelta(t, 100, len(suite.Holdout), 25)
	renamed := suiteOf(t, strings.ReplaceAll(strings.Join(lines, "\n"), `"id": "`, `"id": "new-`))
	assert.Equal(t, identities(suite.Holdout), identities(renamed.Holdout))
}

func TestEveryBadLineIsReportedByNumber(t *testing.T) {
	bad := [][2]string{
		{`{"id": "x"`, "not a task"},
		{`[]`, "not a task"},
		{`null`, "a task needs an id"},
		{line("b", "") + " {}", "a line holds one task"},
		{line("c", `, "mustpass": true`), `not a task: unknown field "mustpass"`},
		{line("d", `, "split": "test"`), "split is"},
		{line("e", `, "split": "holdout", "must_pass": true`), "a must-pass task"},
		{line("f", `, "check": "true"`), "a task has either"},
		{line("g", `, "language": "cobol"`), "language is"},
		{line("h", `, "entry": "(f)"`), "entry is the name"},
		{`{"id": "i", "prompt": "p", "entry": "f", "cases": [{"args": []}]}`, "a task needs cases"},
		{line("a", `, "prompt": "Another."`), "it has the same id, or asks the same, as line 1"},
		{line("j", `, "prompt": "Do  a."`), "it has the same id, or asks the same, as line 1"},
		{`{"id": "k", "prompt": "p", "workspace": "w", "check": "true"}`, "a task needs a workspace, a check, and check_files"},
		{`{"id": "l", "prompt": "p", "workspace": "w", "check": "true", "check_files": ["../x"]}`, "check_files holds globs"},
		{`{"id": "m", "prompt": "p", "workspace": "w", "check": "true", "check_files": []}`, `the workspace "w" is not`},
		{`{"id": "n", "prompt": "p", "workspace": ".", "check": "true", "check_files": []}`, "the workspace holds the suite"},
	}
	text := line("a", "") + "\n\n"
	for _, b := range bad {
		text += b[0] + "\n"
	}
	_, err := ReadSuite(write(t, t.TempDir(), "suite.jsonl", text))
	require.ErrorIs(t, err, turn.ErrInvalid)
	for i, b := range bad {
		assert.ErrorContains(t, err, fmt.Sprintf("suite.jsonl:%d: %s", i+3, b[1]))
	}
}

func TestWhatIsNoSuiteIsRefused(t *testing.T) {
	dir := t.TempDir()
	huge := write(t, dir, "huge", "")
	require.NoError(t, os.Truncate(huge, maxSuite+1))
	for file, why := range map[string]string{write(t, dir, "empty", "\n"): "no tasks", dir: "not a file", huge: "64 MiB", dir + "/none": "no such file"} {
		_, err := ReadSuite(file)
		assert.ErrorContains(t, err, why)
	}
}
