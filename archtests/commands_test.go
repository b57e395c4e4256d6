package archtests

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// run returns what a command printed, and whether it succeeded.
func run(dir string, command ...string) (string, bool) {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "GOWORK=", "GOFLAGS=", "GIT_CONFIG_GLOBAL="+os.DevNull)
	out, err := cmd.CombinedOutput()
	return string(out), err == nil
}

func mustRun(t *testing.T, dir string, command ...string) string {
	t.Helper()
	out, ok := run(dir, command...)
	require.True(t, ok, "%s: %s", command, out)
	return out
}

func build(t *testing.T, command string) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), command)
	mustRun(t, ".", "go", "build", "-buildvcs=false", "-o", binary, "./cmd/"+command)
	return binary
}

func TestACachedPassDoesNotHideANewViolation(t *testing.T) {
	t.Parallel()
	root := farm(t)
	plant(t, root, "probe")
	wd, err := os.Getwd()
	require.NoError(t, err)
	probe := filepath.Join(root, "_probe")
	write(t, root, "_probe/go.work", "")
	mustRun(t, probe, "go", "work", "use", ".", wd)
	mustRun(t, probe, "go", "list", "-test", "-deps") // so that the first run has no sums left to write

	// Go caches no test that has read a file younger than two seconds.
	old := time.Now().Add(-time.Hour)
	require.NoError(t, filepath.WalkDir(root, func(name string, _ fs.DirEntry, _ error) error { return os.Chtimes(name, old, old) }))
	mustRun(t, probe, "go", "test", "-vet=off", ".")
	require.Contains(t, mustRun(t, probe, "go", "test", "-vet=off", "."), "(cached)")

	write(t, root, "loop/brain/clock.go", "package brain\n\nimport _ \"time\"\n")
	out, ok := run(probe, "go", "test", "-vet=off", ".")
	assert.False(t, ok)
	assert.Contains(t, out, "loop/brain/clock.go:3: [purity]")
}

func TestTheRulesRunUnderGoVet(t *testing.T) {
	t.Parallel()
	root, vet := farm(t), []string{"go", "vet", "-vettool=" + build(t, "archvet"), "work"}
	mustRun(t, root, vet...)

	// No Go file changes, so a cached pass would hide these.
	edit(t, root, "archtests/matrix.toml", `"loop/guard.Host", `, "")
	edit(t, root, "core/layer.toml", `own = ["api"]`, "")
	out, ok := run(root, vet...)
	assert.False(t, ok)
	assert.Regexp(t, `guard.go:\d+:\d+: \[ports\] loop/guard.Host implements`, out)
	assert.Regexp(t, `core.go:\d+:\d+: \[boundaries\] core may not reach api`, out)
}

func TestTheLayersCommand(t *testing.T) {
	t.Parallel()
	root, layers := farm(t), build(t, "layers")
	mustRun(t, filepath.Join(root, "loop"), layers, "page")
	for _, line := range []string{"| core | authority | ✓ | | | |", "  loop_base --> core", "1. `loop/guard.Host`\n1. `loop/base.Base`"} {
		assert.Contains(t, read(t, root, "docs/layers.md"), line)
	}

	mustRun(t, root, "git", "init")
	mustRun(t, root, "git", "add", ".")
	base := mustRun(t, root, "git", "write-tree")[:12]
	assert.Equal(t, "This change widens no permission.\n", mustRun(t, root, layers, "diff", base))

	edit(t, root, "loop/guard/layer.toml", "[imports]", "[imports]\nstd = [\"net/http\"]")
	edit(t, root, "archtests/matrix.toml", `"fmt.Println"`, `"fmt.Scan"`)
	edit(t, root, "core/layer.toml", `own = ["api"]`, "")
	assert.Equal(t, `This change widens:
  now: loop/guard may import net/http from the standard library (loop/guard/layer.toml)
  no longer: pure code may not use fmt.Println (archtests/matrix.toml)

It narrows:
  now: pure code may not use fmt.Scan (archtests/matrix.toml)
  no longer: core may import our api (core/layer.toml)
`, mustRun(t, root, layers, "diff", base))

	out, ok := run(root, layers, "diff", "no-such-branch")
	assert.False(t, ok)
	assert.Contains(t, out, `cannot read the layers at "no-such-branch"`)
}
