package turn

import (
	"cmp"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/journal"
)

// Bounds on a tree of runs.
const (
	MaxDepth    = 3
	MaxChildren = 64 // in the whole tree
)

// Child is what a child run may differ from its parent in. All else is inherited.
type Child struct {
	Task   string
	Agent  string
	System string
	Loop   string
	Model  string // empty for the subagent slot's
	// Tools must be among the parent's.
	Tools []string
}

// ChildSpec returns the spec that a child of this run would have.
func (r *Run) ChildSpec(c Child) event.Spec {
	spec := r.Spec
	spec.Thread, spec.Parent, spec.Depth, spec.Schema, spec.Fork, spec.Program = "", r.ID, spec.Depth+1, nil, nil, nil
	spec.Agent, spec.System, spec.Loop, spec.Tools = c.Agent, c.System, c.Loop, c.Tools
	spec.Models.Main = cmp.Or(c.Model, spec.Models.Subagent, spec.Models.Main)
	spec.Limits = r.limits
	return spec
}

// AdmitChild returns the child that the call with this key has, admitting it
// if the call is new. A *contracts.Failure means that there is none.
func (r *Run) AdmitChild(key string, c Child) (contracts.RunID, error) {
	a := journal.Admission{Spec: r.ChildSpec(c), Task: contracts.TextMessage(contracts.RoleUser, r.Clean(c.Task)), Key: "child of " + key}
	r.tree.admitting.Lock()
	defer r.tree.admitting.Unlock()
	if id, err := r.kernel.store.Keyed(a); id != "" || err != nil {
		return id, err
	}
	tree, err := r.kernel.store.Tree(r.tree.root)
	if err != nil {
		return "", err
	}
	if err := CheckInput("task", c.Task); err != nil {
		return "", contracts.Failf(contracts.InvalidCall, "%v", err)
	}
	if a.Spec.Depth > MaxDepth || len(tree) > MaxChildren {
		return "", contracts.Failf(contracts.CapabilityDenied, "a run may have %d subagents in all, at most %d levels deep: do this task yourself", MaxChildren, MaxDepth)
	}
	a.Spec.Thread, a.Spec.RefSpace, a.Spec.System = contracts.ThreadID(event.NewID()), newRefSpace(), r.Clean(c.System)
	return r.kernel.store.Admit(a)
}

// Dependency is a child as its parent's wait sees it.
type Dependency struct {
	ID      contracts.RunID
	Status  event.Status
	Outcome event.Outcome
}

// Dependencies returns the run's children, oldest first.
func (r *Run) Dependencies() (children []Dependency, err error) {
	tree, err := r.kernel.store.Tree(r.tree.root)
	for _, run := range tree {
		if run.Parent == r.ID {
			children = append(children, Dependency{run.ID, run.Status, run.Outcome})
		}
	}
	return children, err
}

// ForgoAsking makes the run, and the children that it starts from now on, unattended.
func (r *Run) ForgoAsking() { r.Spec.Unattended = true }
