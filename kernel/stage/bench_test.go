package stage

import (
	"flag"
	"fmt"
	"io"
	"os"
	"path"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var benchFiles = flag.Int("files", 10_000, "number of files in the benchmark's workspace")

// BenchmarkLifeOfAStage reports each step, for a run that edits ten files.
func BenchmarkLifeOfAStage(b *testing.B) {
	p := newProject(b, Copy, "")
	name := func(i int) string { return fmt.Sprintf("/%d/%d/%d", i/1000, i/20, i) }
	write := func(dir string, i int, text string) {
		require.NoError(b, os.MkdirAll(path.Dir(dir+name(i)), 0o755))
		require.NoError(b, os.WriteFile(dir+name(i), []byte(text), 0o644))
	}
	for i := range *benchFiles {
		write(p.workspace, i, "before\n")
	}
	for _, kind := range []Kind{Overlay, Copy} {
		b.Run(string(kind), func(b *testing.B) {
			spent := map[string]time.Duration{}
			step := func(name string, do func() error) {
				start := time.Now()
				require.NoError(b, do())
				spent[name] += time.Since(start)
			}
			for b.Loop() {
				dir := p.path(upperDir)
				if kind == Overlay {
					step("start", func() error { _, err := p.Overlay(); return err })
				} else {
					step("start", func() (err error) { dir, err = p.Copy(); return err })
				}
				for i := range 10 {
					write(dir, i**benchFiles/10, "after\n")
				}
				undoDir := b.TempDir()
				step("diff", func() error { return p.Diff(io.Discard) })
				step("apply", func() error { _, err := p.Apply(undoDir); return err })
				step("undo", func() error { _, err := Undo(undoDir); return err })
			}
			for name, total := range spent {
				b.ReportMetric(total.Seconds()*1000/float64(b.N), name+"-ms")
			}
		})
	}
}
