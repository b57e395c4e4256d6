package scale

import (
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/tools/halterbin"
)

// project is a workspace, and the kind of stage that runs on it get.
type project struct {
	home
	isolation string
}

func newProject(b *testing.B) project {
	p := project{home{User: halterbin.NewOrdinary(b)}, "namespaces"}
	p.Run("list").Exited(0) // builds the binary and makes the journal
	// Removing files one at a time takes minutes on a disk that is told of each freed block.
	b.Cleanup(func() { p.Shell("find ~ -path ~/.halter -prune -o -type f -print0 | xargs -0 -r -P 32 -n 500 rm -f") })
	return p
}

// inACopy uses the tier that cannot mount an overlay.
func (p project) inACopy() project { return project{p.home, "landlock"} }

func shell(command string) fields {
	return fields{"tool": "shell", "arguments": fields{"command": command}}
}

// step is a benchmark of a command that changes what the next one finds, and so cannot be repeated.
func (p project) step(b *testing.B, name string, do func(*testing.B)) {
	b.Run(name, func(b *testing.B) {
		require.Equal(b, 1, b.N, "pass -benchtime 1x")
		do(b)
	})
}

// run is a step in which a model makes the calls. What show says of the run must hold want.
func (p project) run(b *testing.B, name, want string, calls []fields, flags ...string) {
	model := p.script(b, filepath.Join(p.Home, "model"), calls...)
	p.step(b, name, func(b *testing.B) {
		p.measure(b, slices.Concat([]string{"run", "--isolation", p.isolation, "--model", model}, flags, []string{"Work."})...)
		b.StopTimer()
		require.Contains(b, p.Run("show", p.latest()).Exited(0).Stdout, want)
	})
}

// review is a step that gives a command the latest run. Its output must hold want.
func (p project) review(b *testing.B, command, want string) {
	p.step(b, command, func(b *testing.B) {
		b.StopTimer()
		id := p.latest()
		b.StartTimer()
		require.Contains(b, p.measure(b, command, "--json", id), want)
	})
}

func (p project) latest() string {
	var runs []struct{ ID string }
	p.Run("list", "--json").Exited(0).Decode(&runs)
	return runs[0].ID
}

// peer is a step that does the same work without Halter.
func (p project) peer(b *testing.B, name, program string, args ...string) {
	p.step(b, "peer-"+name, func(b *testing.B) {
		if _, err := exec.LookPath(program); err != nil {
			b.Skip(err)
		}
		p.measureProgram(b, program, args...)
	})
}
