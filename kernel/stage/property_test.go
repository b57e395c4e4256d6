package stage

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// scripts draws file operations over so few names that they often meet. Many
// fail, and do so alike wherever they run.
func scripts(minimum int) *rapid.Generator[string] {
	name := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "a.b"}), 1, 3), func(parts []string) string { return strings.Join(parts, "/") })
	operation := rapid.Custom(func(t *rapid.T) string {
		return strings.NewReplacer(
			"$P", name.Draw(t, "path"), "$Q", name.Draw(t, "other path"),
			"$TEXT", rapid.SampledFrom([]string{"", `one\n`, `two\n`, `\0\377`, "no newline"}).Draw(t, "text"),
			"$MODE", rapid.SampledFrom([]string{"755", "700", "555", "750"}).Draw(t, "mode"),
		).Replace(rapid.SampledFrom([]string{
			`mkdir -p "$(dirname $P)"; printf '$TEXT' >$P`, `printf '$TEXT' >>$P`, `mkdir -p $P`, `rm -rf $P`,
			`rm -rf $P; mkdir $P`, `rm -rf $P; printf '$TEXT' >$P`, `rm -rf $P; ln -s $Q $P`,
			`rm -rf $Q; test ! -e $Q && mv $P $Q`, `chmod $MODE $P`, `touch -c $P`,
		}).Draw(t, "operation"))
	})
	return rapid.Map(rapid.SliceOfN(operation, minimum, 12), func(lines []string) string {
		return "set +e\n" + strings.Join(lines, "\n") + "\ntrue"
	})
}

func TestAppliedChangesEqualDirectOnesAndUndoRestoresEverything(t *testing.T) {
	forBothKinds(t, func(t *testing.T, kind Kind) {
		rapid.Check(t, func(t *rapid.T) {
			setup := "mkdir -p a/a a/b b; echo 1 >a/a/a; echo 2 >a/a.b; echo 3 >b/a; echo 4 >a.b\n" + scripts(0).Draw(t, "setup")
			p, direct := newProject(t, kind, setup), newProject(t, kind, setup)
			before := p.snapshot()
			for _, script := range rapid.SliceOfN(scripts(2), 1, 2).Draw(t, "runs") {
				p.run(script)
				require.NoError(t, p.Sync())
				p.reopen()
				if cmd := shell(direct.workspace, script); kind == Overlay {
					direct.output(inUserNamespace(cmd)) // with the same powers
				} else {
					direct.output(cmd)
				}
			}
			require.Equal(t, before, p.snapshot())
			after, changes, patch := direct.snapshot(), p.changes(), p.diff()
			require.Equal(t, maps.Equal(before, after), len(changes) == 0)

			require.Equal(t, changes, p.apply())
			require.Equal(t, after, p.snapshot())
			require.Empty(t, p.changes())
			var appliedPatch strings.Builder
			require.NoError(t, DiffApplied(p.undoDir, &appliedPatch))
			require.Equal(t, patch, appliedPatch.String())
			if len(changes) > 0 {
				require.Len(t, p.undo(), len(changes))
				require.Equal(t, before, p.snapshot())
			}
		})
	})
}

func TestNoApplyOverwritesWhatTheUserDidBetweenMounts(t *testing.T) {
	forBothKinds(t, func(t *testing.T, kind Kind) {
		rapid.Check(t, func(t *rapid.T) {
			p := newProject(t, kind, "mkdir -p a/a a/b b; echo 1 >a/a/a; echo 2 >a/a.b; echo 3 >b/a; echo 4 >a.b")
			first := p.snapshot()
			p.run("true")
			for range rapid.IntRange(1, 2).Draw(t, "pauses") {
				if rapid.Bool().Draw(t, "at rest") {
					require.NoError(t, p.Sync())
				}
				p.user(scripts(1).Draw(t, "user"))
				p.reopen()
				p.run(scripts(1).Draw(t, "run"))
			}
			mine := p.snapshot()
			if _, err := p.Apply(p.undoDir); err != nil {
				require.ErrorAs(t, err, new(*ConflictError))
				require.Equal(t, mine, p.snapshot())
			}
			after := p.snapshot()
			for _, names := range []map[string]string{first, mine} {
				for name := range names {
					if mine[name] != first[name] {
						require.Equal(t, mine[name], after[name], name)
					}
				}
			}
		})
	})
}

func TestGitAppliesTheDiffOfAnyText(t *testing.T) {
	text := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a\n", "a\n", "a\n", "b\n", "c\r\n", "\n", "\xe9"}), 0, 40), func(lines []string) string {
		return strings.Join(lines, "")
	})
	contents := rapid.MapOf(rapid.SampledFrom([]string{"plain", "with space", "line\nbreak", `quo"te`, "ünï"}), text)
	rapid.Check(t, func(t *rapid.T) {
		write := func(dir string, files map[string]string) {
			for _, name := range slices.Sorted(maps.Keys(files)) {
				require.NoError(t, os.WriteFile(dir+"/"+name, []byte(files[name]), 0o644))
			}
		}
		p := newProject(t, Copy, "")
		write(p.workspace, contents.Draw(t, "before"))
		p.run("rm -f *")
		write(p.filesDir(Copy), contents.Draw(t, "after"))
		apply := shell(p.workspace, "git apply --allow-empty --whitespace=nowarn")
		apply.Stdin = strings.NewReader(p.diff())
		p.output(apply)
		require.Equal(t, snapshot(t, p.filesDir(Copy)), p.snapshot())
	})
}

func TestADiffOfManyScatteredEditsShowsLittleElse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var before []string
		for i := range 1000 {
			before = append(before, fmt.Sprintf("func f%d() {\n", i), "}\n", "\n")
		}
		after := slices.Clone(before)
		places := rapid.SliceOfN(rapid.IntRange(0, len(after)-1), 150, 300).Draw(t, "places")
		for i, at := range places {
			at = (at + i*len(after)/len(places)) % len(after) // rapid favours small numbers
			after[at] = rapid.SampledFrom([]string{"", "new\n", "}\n", before[len(after)-1-at]}).Draw(t, "line")
		}
		from, to := strings.Join(before, ""), strings.Join(after, "")+rapid.SampledFrom([]string{"", "no newline"}).Draw(t, "end")
		require.LessOrEqual(t, linesChanged(from, lineEdits(from, to)), 4*len(places))

		p := newProject(t, Copy, "")
		require.NoError(t, os.WriteFile(p.workspace+"/f", []byte(from), 0o644))
		p.run("true")
		require.NoError(t, os.WriteFile(p.filesDir(Copy)+"/f", []byte(to), 0o644))
		apply := shell(p.workspace, "git apply --whitespace=nowarn && cat f")
		apply.Stdin = strings.NewReader(p.diff())
		require.Equal(t, to, p.output(apply))
	})
}
