package stage

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/contracts"
)

// roleVariable makes the test binary act as a child process.
const roleVariable = "STAGE_TEST_ROLE"

func TestMain(m *testing.M) {
	var err error
	switch args := os.Args[1:]; os.Getenv(roleVariable) {
	case "":
		syscall.Umask(0o022)
		for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "40", "rapid.nofailfile": "true"} {
			_ = flag.Set(name, value) // the command line may override these
		}
		os.Exit(m.Run())
	case "mount":
		err = mountAndRun(args[0], args[1], args[2])
	case "apply":
		var s *Stage
		if s, err = Open(args[0], args[1], Options{}); err == nil {
			_, err = s.Apply(args[2])
		}
	case "undo":
		_, err = Undo(args[2])
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func child(role string, args ...string) *exec.Cmd {
	cmd := exec.Command(os.Args[0], args...)
	cmd.Env = append(testEnvironment(), roleVariable+"="+role)
	return cmd
}

func testEnvironment() []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GORACE=atexit_sleep_ms=0",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
	}
}

// testingT is what the testing and rapid packages have in common.
type testingT interface {
	require.TestingT
	Helper()
	Cleanup(func())
}

// project is a workspace with a stage.
type project struct {
	*Stage
	t        testingT
	kind     Kind
	top      string
	undoDir  string
	settings Options
}

func forBothKinds(t *testing.T, test func(*testing.T, Kind)) {
	t.Run(string(Copy), func(t *testing.T) { test(t, Copy) })
	t.Run(string(Overlay), func(t *testing.T) {
		requireOverlay(t)
		test(t, Overlay)
	})
}

// newProject makes a workspace by running a script in it.
func newProject(t testingT, kind Kind, setup string, hide ...string) *project {
	top, err := os.MkdirTemp("", "stage-test-")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, RemoveAll(top)) })
	p := &project{t: t, kind: kind, top: top, undoDir: top + "/undo", settings: Options{Hide: hide}}
	require.NoError(t, os.Mkdir(top+"/workspace", 0o755))
	p.reopen()
	p.user(setup)
	return p
}

// reopen does what a new process would.
func (p *project) reopen() {
	var err error
	p.Stage, err = Open(p.top+"/stage", p.top+"/workspace", p.settings)
	require.NoError(p.t, err)
}

func shell(dir, script string) *exec.Cmd {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, testEnvironment()
	return cmd
}

func (p *project) output(cmd *exec.Cmd) string {
	p.t.Helper()
	out, err := cmd.CombinedOutput()
	require.NoError(p.t, err, "%s", out)
	return string(out)
}

// user runs a script in the workspace.
func (p *project) user(script string) string {
	p.t.Helper()
	return p.output(shell(p.workspace, script))
}

// run runs a script in the stage.
func (p *project) run(script string) string {
	p.t.Helper()
	if p.kind == Overlay {
		return p.output(p.inOverlay(script))
	}
	dir, err := p.Copy()
	require.NoError(p.t, err)
	return p.output(shell(dir, script))
}

func (p *project) inOverlay(script string) *exec.Cmd {
	layers, err := p.Overlay()
	require.NoError(p.t, err)
	options := fmt.Sprintf("userxattr,volatile,lowerdir=%s,upperdir=%s,workdir=%s", strings.Join(layers.Lower, ":"), layers.Upper, layers.Work)
	return inUserNamespace(child("mount", options, p.workspace, script))
}

// spell writes changes as "added a", one for each.
func spell(changes []contracts.Change) (lines []string) {
	for _, c := range changes {
		lines = append(lines, string(c.Kind)+" "+c.Path)
	}
	return lines
}

func (p *project) changes() []string {
	p.t.Helper()
	changes, err := p.Changes()
	require.NoError(p.t, err)
	return spell(changes)
}

func (p *project) apply() []string {
	p.t.Helper()
	changes, err := p.Apply(p.undoDir)
	require.NoError(p.t, err)
	return spell(changes)
}

func (p *project) undo() []string {
	p.t.Helper()
	changes, err := Undo(p.undoDir)
	require.NoError(p.t, err)
	return spell(changes)
}

func (p *project) diff() string {
	var patch strings.Builder
	require.NoError(p.t, p.Diff(&patch))
	return patch.String()
}

// refuses checks that an apply or an undo names these conflicts and changes nothing.
func (p *project) refuses(action func(string) ([]contracts.Change, error), paths ...string) {
	p.t.Helper()
	before, staged := p.snapshot(), p.changes()
	_, err := action(p.undoDir)
	var conflict *ConflictError
	require.ErrorAs(p.t, err, &conflict)
	require.Equal(p.t, paths, conflict.Paths)
	require.Equal(p.t, before, p.snapshot())
	require.Equal(p.t, staged, p.changes())
	require.False(p.t, Applying(p.undoDir))
}

func (p *project) snapshot() map[string]string { return snapshot(p.t, p.workspace) }

// snapshot describes every path below dir by its mode and content.
func snapshot(t testingT, dir string) map[string]string {
	found := map[string]string{}
	require.NoError(t, filepath.WalkDir(dir, func(name string, d fs.DirEntry, err error) error {
		if err != nil || name == dir {
			return err
		}
		info, err := d.Info()
		if err != nil {
			return err
		}
		var content []byte
		target, _ := os.Readlink(name)
		if info.Mode().IsRegular() {
			content, err = os.ReadFile(name)
		}
		found[name[len(dir)+1:]] = fmt.Sprintf("%v %s%s", info.Mode(), target, content)
		return err
	}))
	return found
}
