package halter

import (
	"iter"

	"github.com/halter-run/halter/contracts"
)

// Get returns a run as it stands.
func (rt *Runtime) Get(id string) (Run, error) { return rt.view(rt.store.Run(contracts.RunID(id))) }

// ListOptions narrow a list.
type ListOptions struct {
	// Scope, unless it is nil, keeps to one scope's runs.
	Scope *string
	// Before, unless it is empty, is the id of a run: only older ones are listed.
	Before string
	// Limit of 0 means all.
	Limit int
}

// List returns runs, newest first, without their children.
func (rt *Runtime) List(options ListOptions) ([]Run, error) { return gather(rt.Runs(options)) }

// Runs yields what List returns, in constant memory.
func (rt *Runtime) Runs(options ListOptions) iter.Seq2[Run, error] {
	return rt.each(rt.store.Roots(options.Scope, contracts.RunID(options.Before), options.Limit))
}

// Children returns a run's subagents, oldest first.
func (rt *Runtime) Children(id string) ([]Run, error) {
	parent, err := rt.store.Run(contracts.RunID(id))
	if err != nil {
		return nil, err
	}
	return rt.views(rt.store.Children(parent))
}
