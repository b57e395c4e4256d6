package halter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/journal"
	"github.com/halter-run/halter/kernel/process"
	"github.com/halter-run/halter/kernel/turn"
)

// DefaultConcurrency is how many runs a Worker drives at once, unless it is told otherwise.
const DefaultConcurrency = 16

// With returns a runtime that has other options, such as one workspace's, and
// shares rt's folders, journal and live events. Close it before rt.
func (rt *Runtime) With(options Options) (*Runtime, error) {
	options.Home, options.StateDir, options.CacheDir = rt.options.Home, rt.options.StateDir, rt.options.CacheDir
	options.DatabaseURL = rt.options.DatabaseURL
	return open(options, rt)
}

// CanDrive says what this runtime lacks to drive a run: a loop, a model's key, a tool or a variable.
func (rt *Runtime) CanDrive(id string) error {
	spec, err := rt.store.Spec(contracts.RunID(id))
	if _, damaged := errors.AsType[*journal.DamagedError](err); damaged {
		return nil // driving it is what marks it as failed
	}
	if err != nil {
		return err
	}
	if err := rt.kernel.CheckMachine(spec.Thread); err != nil {
		return err
	}
	if spec.Workspace != nil {
		for _, name := range spec.Workspace.Env {
			if rt.options.getenv(name) == "" {
				return turn.Invalid(fmt.Errorf("the run passes %s to its commands, and this process does not have it", name))
			}
		}
	}
	return rt.runner.Ready(spec)
}

// WorkOptions configure a Worker.
type WorkOptions struct {
	// Concurrency bounds the runs that are driven at once. A run's subagents go with it.
	Concurrency int
	// Runtime, if set, chooses the runtime that drives a run, and is told when
	// that is done. An error leaves the run as it is, to be tried again later.
	Runtime func(Run) (rt *Runtime, done func(), err error)
	// Driven, if set, gets a run as it stands whenever the worker has let go of it.
	Driven func(Run)
	// Failed, if set, is told why a run could not be driven or, with no id, why the journal could not be read.
	Failed func(id string, err error)
}

// Worker drives runs in the background.
type Worker struct {
	rt       *Runtime
	options  WorkOptions
	worker   *process.Worker
	scanning sync.WaitGroup
}

// Work starts a worker. It takes up runs whose process has died and runs whose
// time has come, and leaves a queued run for a second to a process that may be about to drive it. It
// leaves the trials of loops to their evaluation. Drain it before Close.
func (rt *Runtime) Work(options WorkOptions) *Worker {
	w := &Worker{rt: rt, options: options}
	w.worker = rt.supervisor.NewWorker(max(cmp.Or(options.Concurrency, DefaultConcurrency), 1), w.drive)
	failed := func(err error) { w.fail("", err) }
	w.scanning.Go(func() { w.worker.Scan(failed) })
	w.scanning.Go(func() { w.worker.Receive(failed) })
	return w
}

// Offer has the worker take up a run as soon as it has room, if the run then needs driving.
func (w *Worker) Offer(id string) { w.worker.Offer(contracts.RunID(id)) }

// Load returns how many runs the worker is driving, and how many wait for room.
func (w *Worker) Load() (active, queued int) { return w.worker.Load() }

// Drain takes up no more runs, and returns when those under way have ended or
// parked. When ctx ends it suspends them, and any worker can resume them.
func (w *Worker) Drain(ctx context.Context) {
	w.worker.Drain(ctx)
	w.scanning.Wait()
}

var errTrial = errors.New("a trial is driven by its evaluation")

func (w *Worker) drive(ctx context.Context, row journal.Run) error {
	if row.Scope == journal.TrialScope {
		return errTrial
	}
	err := w.driveConfigured(ctx, row)
	switch {
	case errors.Is(err, journal.ErrHeld):
	case err != nil && !errors.Is(err, contracts.Parked) && ctx.Err() == nil:
		w.fail(string(row.ID), err)
	case w.options.Driven != nil:
		if run, err := w.rt.Get(string(row.ID)); err == nil {
			w.options.Driven(run)
		}
	}
	return err
}

func (w *Worker) driveConfigured(ctx context.Context, row journal.Run) error {
	rt := w.rt
	if w.options.Runtime != nil {
		run, err := rt.view(row, nil)
		if err != nil {
			return err
		}
		var done func()
		if rt, done, err = w.options.Runtime(run); err != nil {
			return err
		}
		defer done()
	}
	// Asking before the claim leaves the run free for a process that has what it needs. To end, it needs nothing.
	if err := rt.CanDrive(string(row.ID)); err != nil && (!row.Cancelling || !errors.Is(err, ErrInvalid)) {
		return err
	}
	return rt.supervisor.Drive(ctx, row.ID)
}

func (w *Worker) fail(id string, err error) {
	if w.options.Failed != nil {
		w.options.Failed(id, err)
	}
}
