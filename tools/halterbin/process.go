package halterbin

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// Patience is how long a test waits for what should happen at once. It only turns a hang into a failure.
const Patience = 2 * time.Minute

// Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	// Status is the exit status, or -1 after a fatal signal.
	Status int

	t testing.TB
}

// String gives all that a failing test should show.
func (r Result) String() string { return "stdout:\n" + r.Stdout + "\nstderr:\n" + r.Stderr }

// Exited ends the test unless the command had this exit status.
func (r Result) Exited(status int) Result {
	r.t.Helper()
	if r.Status != status {
		r.t.Fatalf("exit status %d, want %d\n%s", r.Status, status, r)
	}
	return r
}

// Decode reads the standard output, as JSON, into value.
func (r Result) Decode(value any) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.Stdout), value); err != nil {
		r.t.Fatalf("the output is not the JSON expected: %v\n%s", err, r)
	}
}

// Run runs halter to its end.
func (u *User) Run(args ...string) Result {
	u.t.Helper()
	return u.Start(args...).Wait()
}

// Start starts halter. If it is still running when the test ends, it is killed.
func (u *User) Start(args ...string) *Process {
	u.t.Helper()
	return u.StartCommand(u.Command(Path(u.t), args...))
}

// StartCommand is like Start, for a command that needs its input set or runs halter itself.
func (u *User) StartCommand(command *exec.Cmd) *Process {
	u.t.Helper()
	done := make(chan struct{})
	p := &Process{Done: done, t: u.t, command: command}
	command.Stdout, command.Stderr = &p.stdout, &p.stderr
	command.WaitDelay = Patience
	if u.Adjust != nil {
		u.Adjust(command)
	}
	u.must(command.Start())
	go func() {
		_ = command.Wait() // Wait reports the status
		close(done)
	}()
	u.t.Cleanup(func() { p.Kill() })
	return p
}

// Process is a command that has been started.
type Process struct {
	// Done is closed when the process has ended.
	Done <-chan struct{}

	t              testing.TB
	command        *exec.Cmd
	stdout, stderr strings.Builder
}

// Pid returns the process's id.
func (p *Process) Pid() int { return p.command.Process.Pid }

// Wait returns when the process has ended.
func (p *Process) Wait() Result {
	p.t.Helper()
	select {
	case <-p.Done:
	case <-time.After(Patience):
		p.t.Fatalf("%q did not end\n%s", p.command.Args, p.Kill())
	}
	return p.result()
}

// Signal sends the process a signal, and waits for it to end.
func (p *Process) Signal(signal os.Signal) Result {
	p.t.Helper()
	if err := p.command.Process.Signal(signal); err != nil {
		p.t.Fatalf("%q: %v\n%s", p.command.Args, err, p.Wait())
	}
	return p.Wait()
}

// Kill ends the process as kill -9 does, unless it has ended already.
func (p *Process) Kill() Result {
	_ = p.command.Process.Kill()
	<-p.Done
	return p.result()
}

func (p *Process) result() Result {
	return Result{Stdout: p.stdout.String(), Stderr: p.stderr.String(), Status: p.command.ProcessState.ExitCode(), t: p.t}
}
