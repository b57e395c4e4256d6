// Package turnrunner is the executor that the kernel's supervisor calls. For
// each claimed run it picks the driver, builds the chain of ports, lets the
// loop run, and hands its exit to the kernel. It decides nothing that lasts.
package turnrunner

import (
	"context"

	"go.opentelemetry.io/otel/trace"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/process"
	"github.com/halter-run/halter/kernel/turn"
	"github.com/halter-run/halter/loop/hooks"
	loophost "github.com/halter-run/halter/loop/loop-host"
)

// Runner drives runs.
type Runner struct {
	Kernel     *turn.Kernel
	Supervisor *process.Supervisor
	Hosts      *loophost.Factory
	Drivers    *Registry
	Hooks      *hooks.Set
	// Traces is nil if runs make no spans.
	Traces trace.TracerProvider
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
	spans  *spans
}

// execute takes an empty parent for a root.
func (r *Runner) execute(ctx context.Context, lease *process.Lease, parent *session) error {
	run, err := r.Kernel.Open(ctx, lease, parent.run)
	if err != nil {
		return err
	}
	s := &session{runner: r, run: run, spans: startSpans(ctx, r.Traces, run, parent.spans)}
	defer s.spans.end()
	var exit contracts.Exit
	// A run that was cancelled, or died while applying, needs no loop, model or tool to end.
	if run.Signal() == "" && !run.Accepted() {
		exit, err = s.drive(parent.base)
	}
	if status, _ := run.Ending(exit); err == nil && status.Final() {
		err = s.cancelChildren()
	}
	if err != nil {
		run.Abandon()
		return err
	}
	return run.Finish(exit)
}

// chain is the order in which a port call travels: hooks, the guard, the base.
func chain(screen *hooks.Session, base contracts.Host) contracts.Host {
	return screen.Wrap(&guard{next: base})
}

func (s *session) drive(parent *loophost.Base) (contracts.Exit, error) {
	driver, err := s.runner.Drivers.Driver(s.run.Spec)
	if err == nil {
		err = s.runner.Hosts.Ready(s.run.Spec)
	}
	if err != nil {
		return contracts.Exit{}, turn.Invalid(err)
	}
	screen := s.runner.Hooks.Open(s.run.Ledger())
	s.base, err = s.runner.Hosts.Open(s.run, loophost.Wiring{Parent: parent, Spawn: s.spawn, Screen: screen, Restrict: screen.Restrict})
	if err != nil && s.run.Loop() == "" { // there is no work to keep for when the cause is fixed
		return contracts.ExitFor(contracts.Failf(contracts.HostError, "%v", err)), nil
	}
	if err != nil {
		return contracts.Exit{}, turn.Invalid(err)
	}
	defer s.base.Close()
	host := chain(screen, s.base)
	return contain(s.run, func() contracts.Exit {
		if err := begin(s.run, driver, host); err != nil {
			return contracts.ExitFor(err)
		}
		return play(driver, host, s.run.Accepted)
	}), nil
}
