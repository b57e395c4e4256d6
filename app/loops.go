package halter

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/governance"
	"github.com/halter-run/halter/kernel/journal"
	"github.com/halter-run/halter/kernel/turn"
	turnrunner "github.com/halter-run/halter/loop/turn-runner"
)

// TrialScope is the scope of the runs that evaluate loops. List leaves them out unless it is asked for them.
const TrialScope = journal.TrialScope

// setLoop gives a spec a loop by its name or its file, unless loop is empty.
func (rt *Runtime) setLoop(spec *event.Spec, loop string) (err error) {
	switch {
	case loop == "":
		return nil
	case strings.HasSuffix(loop, ".zio"):
		spec.Program, err = readProgram(loop)
	case rt.isBuiltIn(loop):
		spec.Program, err = turnrunner.ShippedProgram(loop)
	default:
		spec.Program, err = rt.governor().Active(loop)
	}
	spec.Loop = loop
	return turn.Invalid(err)
}

func (rt *Runtime) isBuiltIn(loop string) bool {
	return slices.Contains(rt.runner.Drivers.Names(), loop)
}

func (rt *Runtime) governor() *governance.Governor { return governance.New(rt.store, rt.kernel) }

// readProgram pins a file, with the modules that it names in its own folder.
func readProgram(file string) (*event.Program, error) {
	resolved, err := filepath.EvalSymlinks(file)
	if err != nil {
		return nil, fmt.Errorf("cannot read the loop: %w", err)
	}
	root, err := os.OpenRoot(filepath.Dir(resolved))
	if err != nil {
		return nil, fmt.Errorf("cannot read the loop: %w", err)
	}
	defer root.Close()
	return turnrunner.PinProgram(root.FS(), filepath.Base(resolved))
}
