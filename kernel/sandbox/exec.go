package sandbox

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"time"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/jail"
)

// maxScript is the kernel's limit on one argument.
const maxScript = 128<<10 - 1

// Command is a script, or else a program with its arguments.
type Command struct {
	// Script runs in bash, or in sh where there is none.
	Script string
	Argv   []string
	// Stdin is the input of Exec, which is otherwise empty.
	Stdin []byte
	// Env adds NAME=value entries to the sandbox's.
	Env []string
	// Timeout bounds Exec. Zero means the sandbox's limit.
	Timeout time.Duration
	// SplitStderr keeps standard error out of Result.Output.
	SplitStderr bool
}

// Result is how a command ended. Of more than 2 MiB in a stream, it keeps the
// first and the last MiB, with a marker between them.
type Result struct {
	Output, Stderr string
	// ExitCode is 128 plus the signal's number for a command that was killed.
	ExitCode int
	TimedOut bool
	// Hint explains output that the sandbox may have caused, and gives the cure.
	Hint string
}

// Exec runs a command on the stage and returns when it exits; what it leaves
// in the background runs until Quiesce or Close. A *contracts.Failure means
// that the command never ran. If ctx ends, the command is killed, and the
// context's cause is returned with the output so far.
func (s *Sandbox) Exec(ctx context.Context, command Command) (Result, error) {
	r, err := s.forCommand(ctx)
	if err != nil {
		return Result{}, err
	}
	return r.exec(ctx, command, s.config.Limits)
}

// ExecApart is Exec in a new jail with caches of its own, so that the command
// depends on the stage's files and on nothing else that earlier commands wrote.
// No other command may run meanwhile.
func (s *Sandbox) ExecApart(ctx context.Context, command Command) (Result, error) {
	if err := s.Quiesce(); err != nil {
		return Result{}, err
	}
	s.apart.Store(true)
	defer s.apart.Store(false)
	defer s.end(false)
	return s.Exec(ctx, command)
}

func (s *Sandbox) forCommand(ctx context.Context) (*running, error) {
	r, err := s.ensure(ctx)
	if err != nil {
		return nil, refuse(ctx, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.used = r
	return r, nil
}

// refuse reports that there is no jail for a command.
func refuse(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return contracts.Failf(contracts.CapabilityDenied, "commands cannot run: %v", err)
}

func (r *running) exec(ctx context.Context, command Command, limits Limits) (result Result, err error) {
	var streams streams
	defer streams.close()
	stdin := streams.input(command.Stdin)
	stdout, output := streams.capture()
	stderr, errorOutput := stdout, func() string { return "" }
	if command.SplitStderr {
		stderr, errorOutput = streams.capture()
	}
	process, err := r.spawn(ctx, r.Spawn, command, &streams, stdin, stdout, stderr)
	if err != nil {
		return Result{}, err
	}

	bounded, cancel := context.WithTimeout(ctx, cmp.Or(command.Timeout, limits.Timeout))
	defer cancel()
	spare := context.AfterFunc(bounded, process.Kill)
	result.ExitCode, err = process.Wait()
	if killed := !spare(); killed && ctx.Err() != nil {
		err = context.Cause(ctx)
	} else if killed {
		result.TimedOut, err = true, nil
	}
	result.Output, result.Stderr = output(), errorOutput()
	result.Hint = r.hint(command.Script, result)
	return result, err
}

type starter func(argv, env []string, stdin, stdout, stderr *os.File) (*jail.Process, error)

func (r *running) spawn(ctx context.Context, start starter, command Command, streams *streams, stdin, stdout, stderr *os.File) (*jail.Process, error) {
	argv := command.Argv
	switch {
	case streams.err != nil || ctx.Err() != nil:
		return nil, refuse(ctx, streams.err)
	case len(command.Script) > maxScript:
		return nil, contracts.Failf(contracts.InvalidCall, "the command is over 128 KiB long: write it to a file and run that")
	case len(argv) > 0:
	case exists("/bin/bash"):
		argv = []string{"/bin/bash", "-c", command.Script}
	default:
		argv = []string{"/bin/sh", "-c", command.Script}
	}
	process, err := start(argv, lastWins(slices.Concat(r.env, command.Env)), stdin, stdout, stderr)
	streams.close()
	if err != nil && !errors.Is(err, jail.ErrGone) {
		return nil, contracts.Failf(contracts.InvalidCall, "the command did not start: %v", err)
	}
	return process, err
}

// Process is a long-lived command.
type Process struct {
	Stdin  io.WriteCloser
	Stdout Output

	process *jail.Process
}

// Output is a long-lived command's standard output.
type Output struct {
	io.ReadCloser
	stderr func() string
}

// Stderr returns what the command, which must have ended, wrote to standard error.
func (o Output) Stderr() string { return o.stderr() }

// Start starts a command that has no time limit. It lives until it exits or
// Close, Quiesce or its own Close ends it; ctx bounds only the start. If it has
// variables of its own, which may be secrets, other commands cannot inspect it.
func (s *Sandbox) Start(ctx context.Context, command Command) (*Process, error) {
	r, err := s.forCommand(ctx)
	if err != nil {
		return nil, err
	}
	var streams streams
	defer streams.close()
	stdin, toStdin := streams.pipeTo()
	stdout, fromStdout := streams.pipeFrom()
	stderr, errorOutput := streams.capture()
	start := r.Spawn
	if len(command.Env) > 0 {
		start = r.SpawnApart
	}
	process, err := r.spawn(ctx, start, command, &streams, stdin, stdout, stderr)
	if err != nil {
		toStdin.Close()
		fromStdout.Close()
		return nil, err
	}
	return &Process{Stdin: toStdin, Stdout: Output{fromStdout, errorOutput}, process: process}, nil
}

// Wait returns the exit status and standard error once the process has ended.
func (p *Process) Wait() (Result, error) {
	code, err := p.process.Wait()
	return Result{ExitCode: code, Stderr: p.Stdout.Stderr()}, err
}

// Close kills the process and closes its pipes.
func (p *Process) Close() error {
	p.process.Kill()
	p.Stdin.Close()
	p.Stdout.Close()
	return nil
}
