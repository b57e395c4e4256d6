package archtests

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"github.com/halter-run/halter/archtests/rules"
	"github.com/halter-run/halter/archtests/tree"
)

// want is a finding that a fixture expects: a comment "want `regexp`..." on its line.
type want struct {
	file    string
	line    int
	pattern *regexp.Regexp
}

func (w want) metBy(f rules.Finding) bool {
	return f.File == w.file && f.Line == w.line && w.pattern.MatchString(f.Message)
}

// plant writes the files of an archive in testdata under root, and returns the findings that they expect.
func plant(t *testing.T, root, name string) []want {
	t.Helper()
	archive, err := txtar.ParseFile(filepath.Join("testdata", name+".txtar"))
	require.NoError(t, err)
	comment, quoted := regexp.MustCompile("(//|#) want `.*"), regexp.MustCompile("`([^`]*)`")
	var wants []want
	for _, f := range archive.Files {
		file, content := f.Name, string(f.Data)
		if rest, appended := strings.CutPrefix(file, "+"); appended {
			file, content = rest, read(t, root, rest)+content
		}
		write(t, root, file, content)
		for i, line := range strings.Split(content, "\n") {
			for _, m := range quoted.FindAllStringSubmatch(comment.FindString(line), -1) {
				wants = append(wants, want{file, i + 1, regexp.MustCompile(m[1])})
			}
		}
	}
	return wants
}

// farm returns a small tree that keeps every rule and shares no name with the product.
func farm(t *testing.T) string {
	t.Helper()
	root := t.TempDir()
	plant(t, root, "farm")
	return root
}

func read(t *testing.T, root, file string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(root, file))
	require.NoError(t, err)
	return string(content)
}

func write(t *testing.T, root, file, content string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Join(root, path.Dir(file)), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(root, file), []byte(content), 0o644))
}

func edit(t *testing.T, root, file, old, replacement string) {
	t.Helper()
	content := read(t, root, file)
	require.Contains(t, content, old)
	write(t, root, file, strings.Replace(content, old, replacement, 1))
}

func check(t *testing.T, root string) []rules.Finding {
	t.Helper()
	findings, err := rules.Check(root)
	require.NoError(t, err)
	return findings
}

// expect fails for each want that is not met, and returns the findings that nothing wanted.
func expect(t *testing.T, findings []rules.Finding, wants []want) []rules.Finding {
	t.Helper()
	require.NotEmpty(t, wants)
	for _, w := range wants {
		assert.True(t, slices.ContainsFunc(findings, w.metBy), "%s:%d: no finding matches %s", w.file, w.line, w.pattern)
	}
	return slices.DeleteFunc(findings, func(f rules.Finding) bool {
		return slices.ContainsFunc(wants, func(w want) bool { return w.metBy(f) })
	})
}

func TestATreeThatKeepsTheRulesPasses(t *testing.T) {
	t.Parallel()
	assert.Empty(t, check(t, farm(t)))
}

func TestEachRuleFiresAndStaysQuiet(t *testing.T) {
	t.Parallel()
	names := []string{"load"}
	for _, rule := range rules.All() {
		names = append(names, rule.Name)
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			root := farm(t)
			wants := plant(t, root, name)
			findings := slices.DeleteFunc(check(t, root), func(f rules.Finding) bool {
				return !strings.HasPrefix(f.Message, "["+name+"]") && !strings.HasPrefix(f.Message, "[load]")
			})
			for _, f := range expect(t, findings, wants) {
				t.Errorf("unwanted: %s", f)
			}
		})
	}
}

func TestAFindingSaysWhereWhatWhyAndHow(t *testing.T) {
	t.Parallel()
	root := farm(t)
	write(t, root, "loop/guard/sneak.go", "package guard\n\nimport _ \"example.com/farm/api/extra\"\n")
	write(t, root, "api/extra/extra.go", "package extra\n\nimport _ \"os\"\n")
	assert.Contains(t, fmt.Sprint(check(t, root)), `loop/guard/sneak.go:3: [boundaries] loop/guard may not reach os
	chain: loop/guard -> api/extra -> os
	why: What code can import is what it can do.
	fix: do without it, or add "os" to [imports] std in loop/guard/layer.toml`)
}

func TestARuleWithoutItsSubjectFails(t *testing.T) {
	t.Parallel()
	root := farm(t)
	for old, replacement := range map[string]string{
		`host = "api.Host"`:                 `host = "api.Gone"`,
		`root = ["app/..."]`:                `root = ["apps/..."]`,
		`"core.Job.System"`:                 `"core.Job.Preamble"`,
		`executor = "loop/brain.Execute"`:   ``,
		`symbols = ["loop/base/gate.Gate"]`: `symbols = ["loop/base.Gate"]`,
	} {
		edit(t, root, "archtests/matrix.toml", old, replacement)
	}
	findings := fmt.Sprint(check(t, root))
	for _, want := range []string{
		"[ports] api.Gone does not exist", "[prompts] apps/... does not exist", "[prompts] core.Job.Preamble does not exist",
		"[strategies] the key executor is missing", "[placement] loop/base.Gate does not exist",
	} {
		assert.Contains(t, findings, want)
	}
}

func TestATreeThatCannotBeReadFails(t *testing.T) {
	t.Parallel()
	for file, c := range map[string]struct{ content, want string }{
		"core/layer.toml":       {"layer = \"core\"\n[import]\n", `core/layer.toml: no rule reads the key "import"`},
		"api/layer.toml":        {"layer = \n", "api/layer.toml: toml: line 1"},
		"archtests/matrix.toml": {"", "has no prefix"},
		"core/hidden_plan9.go":  {"package core\n\nfunc {", "core/hidden_plan9.go:3"},
		"core/go.mod":           {"modul x", "core/go.mod:1"},
	} {
		root := farm(t)
		write(t, root, file, c.content)
		_, err := rules.Check(root)
		assert.ErrorContains(t, err, c.want)
	}
}

// The plants are new files and added lines that lean on few of the product's
// names, and other findings are ignored, so ordinary changes do not disturb this test.
func TestEveryKindOfViolationIsCaughtInTheRealTree(t *testing.T) {
	t.Parallel()
	repo, root := os.DirFS(repository(t)), t.TempDir()
	require.NoError(t, fs.WalkDir(repo, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && tree.Skipped(name):
			return fs.SkipDir
		case slices.Contains([]string{".go", ".mod", ".sum", ".work", ".toml"}, path.Ext(name)):
			write(t, root, name, read(t, repository(t), name))
		}
		return nil
	}))
	wants := plant(t, root, "planted")
	expect(t, check(t, root), wants)
}
