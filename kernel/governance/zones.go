package governance

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/halter-run/halter/kernel/event"
)

// Zone says what it takes to try a change to a module.
type Zone string

// The zones, from the most open.
const (
	// Learnable changes may be proposed and tried with nobody watching.
	Learnable Zone = "learnable"
	// Governed changes are tried only with a person's consent.
	Governed Zone = "governed"
	// Protected changes are refused.
	Protected Zone = "protected"
)

func (z Zone) rank() int { return slices.Index([]Zone{Learnable, Governed, Protected}, z) }

// Zones gives modules their zones. Whatever it does not list is protected.
type Zones map[string]Zone

// Of returns a module's zone.
func (z Zones) Of(module string) Zone { return cmp.Or(z[module], Protected) }

// Facts are what the runner reads in a program. The kernel does not read Zio.
type Facts struct {
	Modules map[string]Module
	// Bindings are the host's functions that the program names, and Reaching
	// those of them with which it could call a tool.
	Bindings, Reaching []string
	// Loaded are the modules that it runs inside another, which can then redefine their names.
	Loaded []string
	// Faults say why it cannot be a loop, such as that it redefines a name that it imports.
	Faults []string
	// Turns is the budget that it asks for when a person names none.
	Turns int
}

// Module is one file of a program.
type Module struct {
	// Code is blind to layout and comments.
	Code event.Digest
	// Shipped marks an unaltered part of Halter's own library.
	Shipped bool
}

// Touch is one thing that a change does, and the zone that it falls in.
type Touch struct {
	Zone Zone   `json:"zone"`
	What string `json:"what"`
}

// Touches lists what a change does, with the strictest zone first. That zone is the whole change's.
func (z Zones) Touches(from, to Facts) (touches []Touch) {
	touch := func(zone Zone, format string, args ...any) {
		touches = append(touches, Touch{zone, fmt.Sprintf(format, args...)})
	}
	all := slices.AppendSeq(slices.Collect(maps.Keys(from.Modules)), maps.Keys(to.Modules))
	slices.Sort(all)
	for _, file := range slices.Compact(all) {
		before, had := from.Modules[file]
		after, has := to.Modules[file]
		switch {
		case before.Code == after.Code:
		case had && has:
			touch(z.Of(file), "changes %s", file)
		case (before.Shipped || after.Shipped) && z[file] == "": // any loop may use the library, or do without it
		case has:
			touch(z.Of(file), "adds %s", file)
		default:
			touch(z.Of(file), "drops %s", file)
		}
	}
	for _, file := range Gained(from.Loaded, to.Loaded) {
		touch(z.Of(file), "loads %s, whose names it could then redefine", file)
	}
	for _, binding := range Gained(from.Reaching, to.Reaching) {
		touch(Governed, "gains %s", binding)
	}
	if from.Turns != to.Turns {
		touch(Protected, "changes its own budget, default-max-turns")
	}
	slices.SortStableFunc(touches, func(a, b Touch) int { return b.Zone.rank() - a.Zone.rank() })
	return touches
}

// Gained returns the names in to that are not in from.
func Gained(from, to []string) []string {
	return slices.DeleteFunc(append([]string{}, to...), func(name string) bool { return slices.Contains(from, name) })
}
