// Package turnrunner is the executor that the kernel's supervisor calls. For
// each claimed run it picks the driver, builds the chain of ports, lets the
// loop run, and hands its exit to the kernel. It decides nothing that lasts.
package turnrunner

import (
	"context"
	"time"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/process"
	"github.com/halter-run/halter/kernel/turn"
	"github.com/halter-run/halter/loop/hooks"
	loophost "github.com/halter-run/halter/loop/loop-host"
)

// stepGrace is how long a stopped run waits for a tool that ignores its context.
const stepGrace = 30 * time.Second

// settling stands for the loop while the host closes the calls that an older loop left open.
const settling event.Digest = "settling"

// Runner drives runs.
type Runner struct {
	Kernel     *turn.Kernel
	Supervisor *process.Supervisor
	Hosts      *loophost.Factory
	Drivers    *Registry
}

// Ready says why a run could not be driven here. Nothing is ever substituted for what is missing.
func (r *Runner) Ready(spec event.Spec) error {
	if _, err := r.Drivers.Driver(spec); err != nil {
		return turn.Invalid(err)
	}
	return turn.Invalid(r.Hosts.Ready(spec))
}

// Execute implements process.Executor.
func (r *Runner) Execute(ctx context.Context, lease *process.Lease) error {
	return r.execute(ctx, lease, &session{runner: r})
}

// session is a run for as long as this worker holds it.
type session struct {
	runner *Runner
	run    *turn.Run
	base   *loophost.Base
}

// execute takes an empty parent for a root.
func (r *Runner) execute(ctx context.Context, lease *process.Lease, parent *session) error {
	run, err := r.Kernel.Open(ctx, lease, parent.run)
	if err != nil {
		return err
	}
	s := &session{runner: r, run: run}
	var exit contracts.Exit
	// A run that was cancelled, or died while applying, needs no loop, model or tool to end.
	if run.Signal() == "" && !run.Accepted() {
		exit, err = s.drive(parent.base)
	}
	if status, _ := run.Ending(exit); err == nil && status.Final() && !run.Accepted() {
		err = s.cancelChildren()
	}
	if err != nil {
		run.Abandon()
		return err
	}
	return run.Finish(exit)
}

// chain is the order in which a port call travels: hooks, the guard, the base.
func chain(base contracts.Host) contracts.Host {
	return hooks.Wrap(&guard{next: base})
}

func (s *session) drive(parent *loophost.Base) (contracts.Exit, error) {
	driver, err := s.runner.Drivers.Driver(s.run.Spec)
	if err == nil {
		err = s.runner.Hosts.Ready(s.run.Spec)
	}
	if err == nil {
		s.base, err = s.runner.Hosts.Open(s.run, parent, s.spawn)
	}
	if err != nil {
		return contracts.Exit{}, turn.Invalid(err)
	}
	defer s.base.Close()

	// The loop has a goroutine of its own, so that one that never returns can be left behind.
	exits := make(chan contracts.Exit, 1)
	go func() {
		exit := contracts.ExitFor(contracts.Failf(contracts.LoopError, "the loop stopped without an exit"))
		defer func() {
			if cause := recover(); cause != nil {
				exit = contracts.ExitFor(contracts.Failf(contracts.LoopError, "the loop panicked: %v", cause))
			}
			exits <- exit
		}()
		exit = s.play(driver, chain(s.base))
	}()
	select {
	case exit := <-exits:
		return exit, nil
	case <-s.run.Context().Done():
		s.awaitStep()
		return contracts.Exit{}, nil // the kernel knows why it stopped the run
	}
}

func (s *session) play(driver contracts.Driver, host contracts.Host) contracts.Exit {
	loop := event.DigestOf([]byte(driver.Describe()))
	if open := s.run.OpenCalls(); loop != s.run.Loop() && len(open) > 0 {
		s.run.Begin(settling)
		var batch contracts.Batch
		for _, call := range open {
			batch.Calls = append(batch.Calls, call.Ref)
		}
		if _, err := host.Invoke(batch); err != nil {
			return contracts.ExitFor(err)
		}
	}
	s.run.Begin(loop)

	exit := driver.Drive(host)
	if exit.Kind != contracts.ExitCompleted || s.run.Accepted() {
		return exit
	}
	// The loop returned a completion without claiming it, so this is its only attempt.
	verdict, err := host.ClaimExit(exit)
	if err == nil && verdict.Rejection != nil {
		return contracts.Exit{Kind: contracts.ExitFailed, Failure: verdict.Rejection, Result: exit.Result}
	}
	if err != nil {
		return contracts.ExitFor(err)
	}
	return exit
}

// awaitStep lets the step under way wind down, so that no work goes on after the run is said to have stopped.
func (s *session) awaitStep() {
	idle := make(chan struct{})
	go func() {
		s.run.AwaitStep()
		close(idle)
	}()
	select {
	case <-idle:
	case <-time.After(stepGrace):
	}
}
