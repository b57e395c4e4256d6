package halter

import (
	"io"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/journal"
	"github.com/halter-run/halter/kernel/process"
)

// Diff writes a run's changes, staged or applied, as a unified diff.
func (rt *Runtime) Diff(id string, w io.Writer) error { return rt.kernel.Diff(contracts.RunID(id), w) }

// Apply carries a finished run's staged changes over to the workspace. If the
// user has changed one of those files meanwhile, it returns ErrConflict and
// changes nothing.
func (rt *Runtime) Apply(id string) (Run, error) { return rt.review(id, rt.kernel.Apply) }

// Discard throws a finished run's staged changes away.
func (rt *Runtime) Discard(id string) (Run, error) { return rt.review(id, rt.kernel.Discard) }

// Undo puts back what a run's apply changed, unless one of those files has changed since.
func (rt *Runtime) Undo(id string) (Run, error) { return rt.review(id, rt.kernel.Undo) }

func (rt *Runtime) review(id string, act func(*process.Lease) error) (Run, error) {
	run, err := rt.root(id)
	if err == nil && !run.Status.Final() {
		err = journal.Conflictf("run %s has not ended: resume or cancel it first", id)
	}
	if err == nil {
		err = rt.hold(run.ID, act)
	}
	if err != nil {
		return Run{}, err
	}
	return rt.Get(id)
}
