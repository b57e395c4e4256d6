package halter

import (
	"iter"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/journal"
	turnrunner "github.com/halter-run/halter/loop/turn-runner"
	"github.com/halter-run/halter/loop/zio/loops"
)

// Machine returns this machine's name in its fleet, or "" without a DatabaseURL.
func (rt *Runtime) Machine() string { return rt.store.Machine() }

// awaited says what keeps a fleet's run from being driven, if that is a machine.
func (rt *Runtime) awaited(r journal.Run) string {
	switch {
	case rt.Machine() == "" || r.Parent != "" || r.Dir == "" || r.Status != Queued && !rt.supervisor.Abandoned(r):
		return ""
	case r.Machine == "":
		return "a worker that has " + r.Dir
	}
	return "a worker on the machine " + r.Machine + ", which has its stage"
}

// Gated returns the runs that have a gate pending, their own or a subagent's, oldest first.
func (rt *Runtime) Gated() ([]Run, error) { return gather(rt.GatedRuns()) }

// GatedRuns yields what Gated returns, in constant memory.
func (rt *Runtime) GatedRuns() iter.Seq2[Run, error] { return rt.each(rt.store.Gated()) }

// AtGate returns the root run that a gate belongs to.
func (rt *Runtime) AtGate(gate string) (Run, error) {
	found, err := rt.store.Gate(gate)
	if err != nil {
		return Run{}, err
	}
	return rt.Get(string(found.Root))
}

// Thread returns a thread's runs, oldest first. A thread that does not exist has none.
func (rt *Runtime) Thread(id string) ([]Run, error) {
	return rt.views(rt.store.Thread(contracts.ThreadID(id)))
}

// Program is a Zio loop: its entry file, and the text of that and of every module that it names.
type Program = event.Program

// ShippedLoops returns the Zio loops that come with Halter, by name.
func ShippedLoops() (programs map[string]*Program, err error) {
	programs = map[string]*Program{}
	for _, name := range loops.Names() {
		if programs[name], err = turnrunner.ShippedProgram(name); err != nil {
			return nil, err
		}
	}
	return programs, nil
}

// Terms are what a run was admitted with, beyond what Run shows.
type Terms struct {
	// Program is nil unless the loop is in Zio.
	Program *Program
	// Workspace is nil for a run without files.
	Workspace *Workspace
}

// Terms returns the program that a run has pinned, and its workspace.
func (rt *Runtime) Terms(id string) (Terms, error) {
	spec, err := rt.store.Spec(contracts.RunID(id))
	terms := Terms{Program: spec.Program}
	if w := spec.Workspace; w != nil {
		terms.Workspace = &Workspace{Dir: w.Dir, Check: w.Check, Protect: w.Protect, Review: w.Review, Isolation: Isolation(w.Isolation), Env: w.Env, Read: w.Read}
	}
	return terms, err
}
