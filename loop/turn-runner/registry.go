package turnrunner

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	agentloop "github.com/halter-run/halter/loop/agent-loop"
	"github.com/halter-run/halter/loop/zio/loops"
)

// Registry finds the driver for a run's loop.
type Registry struct {
	drivers map[string]contracts.Driver
}

// NewRegistry returns the shipped drivers together with a host program's own.
func NewRegistry(own map[string]contracts.Driver) (*Registry, error) {
	drivers := map[string]contracts.Driver{"text": textDriver{}}
	families := agentloop.Builtin()
	for _, id := range families.IDs() {
		family, err := families.Family(id)
		if err != nil {
			return nil, err
		}
		drivers[id] = familyDriver{family}
	}
	for name, driver := range own {
		if drivers[name] != nil || slices.Contains(loops.Names(), name) {
			return nil, fmt.Errorf("the loop %q ships with Halter: give yours another name", name)
		}
		drivers[name] = driver
	}
	return &Registry{drivers}, nil
}

// Driver returns the driver that a run asks for.
func (r *Registry) Driver(spec event.Spec) (contracts.Driver, error) {
	if spec.Program != nil {
		return zioDriver{spec.Program}, nil
	}
	if driver := r.drivers[spec.Loop]; driver != nil {
		return driver, nil
	}
	return nil, fmt.Errorf("there is no loop %q: name a .zio file, or one of %s", spec.Loop, strings.Join(r.Names(), ", "))
}

// Names returns the loops that need no file.
func (r *Registry) Names() []string {
	return append(slices.Sorted(maps.Keys(r.drivers)), loops.Names()...)
}

// DefaultLoop names the family for a run that names none.
func DefaultLoop(spec event.Spec) string {
	switch {
	case spec.Schema != nil:
		return "unbound_structured"
	case spec.Unattended:
		return "unbound_default"
	}
	return "default"
}
