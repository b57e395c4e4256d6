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
	// Reaching are the host's functions that it names, and with which it could call a tool.
	Reaching []string
	// MakesCode marks one that has eval or a macro, and so can call what it does not name.
	MakesCode bool
	// Loads are the modules that run inside it, so that each can redefine the other's
	// names. Absorbs are those, and any others all of whose names it takes as its own.
	Loads, Absorbs []string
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
			continue
		case had && has:
			touch(z.Of(file), "changes %s", file)
			for _, host := range to.absorbing(file) {
				touch(z.Of(host), "changes %s, which can redefine names in %s", file, host)
			}
		case (before.Shipped || after.Shipped) && z[file] == "": // any loop may use the library, or do without it
		case has:
			touch(z.Of(file), "adds %s", file)
		default:
			touch(z.Of(file), "drops %s", file)
		}
		for _, loaded := range Gained(before.Loads, after.Loads) {
			touch(z.Of(loaded), "loads %s, whose names it could then redefine", loaded)
		}
		for _, binding := range Gained(before.Reaching, after.Reaching) {
			touch(Governed, "gains %s in %s", binding, file)
		}
		if after.MakesCode {
			touch(Governed, "has eval or defmacro in %s, whose text then does not show what it calls", file)
		}
	}
	if from.Turns != to.Turns {
		touch(Protected, "changes its own budget, default-max-turns")
	}
	slices.SortStableFunc(touches, func(a, b Touch) int { return b.Zone.rank() - a.Zone.rank() })
	return touches
}

// absorbing returns the modules that take in all of a module's names, however indirectly.
func (f Facts) absorbing(file string) []string {
	found, files := []string{file}, slices.Sorted(maps.Keys(f.Modules))
	for i := 0; i < len(found); i++ {
		for _, host := range files {
			if slices.Contains(f.Modules[host].Absorbs, found[i]) && !slices.Contains(found, host) {
				found = append(found, host)
			}
		}
	}
	return found[1:]
}

// Gained returns the names in to that are not in from.
func Gained(from, to []string) []string {
	return slices.DeleteFunc(append([]string{}, to...), func(name string) bool { return slices.Contains(from, name) })
}
