package halter

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/governance"
	"github.com/halter-run/halter/kernel/turn"
	loophost "github.com/halter-run/halter/loop/loop-host"
	turnrunner "github.com/halter-run/halter/loop/turn-runner"
)

type (
	// Loop is a registered loop, with its zones, proposals and history.
	Loop = governance.Loop
	// LoopVersion is a loop's program at one time, named by its digest.
	LoopVersion = governance.Version
	// LoopDiff is how two versions differ as code.
	LoopDiff = turnrunner.CodeDiff
	// Zone says what it takes to try a change to a module.
	Zone = governance.Zone
)

// The zones.
const (
	Learnable = governance.Learnable
	Governed  = governance.Governed
	Protected = governance.Protected
)

// SampleSuite returns a small suite of tasks in Zio, as the text of its file.
func SampleSuite() string { return loophost.SampleSuite }

// BuiltInLoops returns the names of the loops that ship with Halter or come from Options.Drivers. They are protected.
func (rt *Runtime) BuiltInLoops() []string { return rt.runner.Drivers.Names() }

// Loops returns the registered loops, by name.
func (rt *Runtime) Loops() ([]*Loop, error) { return rt.governor().Loops() }

// Loop returns a registered loop.
func (rt *Runtime) Loop(name string) (*Loop, error) {
	if rt.isBuiltIn(name) {
		return nil, turn.Invalid(fmt.Errorf("%s is built in, and so protected: `halter loop init FILE`, or `halter loop init revise --name NAME`, registers a loop that can learn", name))
	}
	return rt.governor().Loop(name)
}

// LoopVersion finds a program by its file, its loop's name, a proposal's id or the start of its digest.
func (rt *Runtime) LoopVersion(name string) (LoopVersion, error) {
	if !strings.HasSuffix(name, ".zio") && !rt.isBuiltIn(name) {
		return rt.governor().Version(name)
	}
	var spec event.Spec
	if err := rt.setLoop(&spec, name); err != nil {
		return LoopVersion{}, err
	}
	if spec.Program == nil {
		return LoopVersion{}, turn.Invalid(fmt.Errorf("the loop %s is written in Go, and has no program to read", name))
	}
	return LoopVersion{ID: governance.DigestOf(spec.Program), Program: spec.Program}, nil
}

// DiffLoops compares two programs, each named as for LoopVersion.
func (rt *Runtime) DiffLoops(from, to string) (LoopDiff, error) {
	old, err := rt.LoopVersion(from)
	if err != nil {
		return LoopDiff{}, err
	}
	next, err := rt.LoopVersion(to)
	if err != nil {
		return LoopDiff{}, err
	}
	return turnrunner.Compare(old.Program, next.Program), nil
}

// Registration describes a new loop. Its zones and its bound on cost are fixed for good.
type Registration struct {
	// From names the first version, as for LoopVersion.
	From string
	// Name is that of its entry file by default.
	Name string
	By   string
	// Zones gives modules a zone. Otherwise the program's own are learnable, and Halter's library is protected.
	Zones map[string]Zone
	// CostBound is how many times the incumbent's turns and cost a proposal may take: 1.5 by default.
	CostBound float64
}

// InitLoop registers a loop, which requests can then name.
func (rt *Runtime) InitLoop(r Registration) (*Loop, error) {
	first, err := rt.LoopVersion(r.From)
	if err != nil {
		return nil, err
	}
	name := cmp.Or(r.Name, strings.TrimSuffix(first.Entry, ".zio"))
	if rt.isBuiltIn(name) {
		return nil, turn.Invalid(fmt.Errorf("a loop called %s is built in: give yours another name with --name", name))
	}
	draft := turnrunner.DraftOf(first.Program)
	policy := governance.Policy{Zones: governance.Zones{}, CostBound: cmp.Or(r.CostBound, governance.DefaultCostBound)}
	for file, module := range draft.Facts.Modules {
		if !module.Shipped {
			policy.Zones[file] = Learnable
		}
	}
	for file, zone := range r.Zones {
		policy.Zones[file] = zone
	}
	if err := rt.governor().Register(name, draft, policy, r.By); err != nil {
		return nil, err
	}
	return rt.Loop(name)
}

// RollbackLoop brings back the version that the latest standing approval replaced. Runs under way keep theirs.
func (rt *Runtime) RollbackLoop(name, by, reason string) (*Loop, error) {
	if err := rt.governor().Rollback(name, by, reason); err != nil {
		return nil, err
	}
	return rt.Loop(name)
}
