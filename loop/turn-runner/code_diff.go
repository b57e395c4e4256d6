package turnrunner

import (
	"maps"
	"slices"

	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/governance"
	"github.com/halter-run/halter/loop/turn-runner/formdiff"
)

// CodeDiff is how two programs differ as code.
type CodeDiff struct {
	Edits []formdiff.Edit `json:"edits"`
	// Gained and Lost are the host's bindings that only the new, or only the old, one names.
	Gained []string `json:"bindings_gained"`
	Lost   []string `json:"bindings_lost"`
}

// Compare pairs the two entries, whatever they are called, and other modules by name.
func Compare(from, to *event.Program) CodeDiff {
	old, next := parse(from), parse(to)
	before, after := old.bindings(), next.bindings()
	edits := append([]formdiff.Edit{}, formdiff.Compare(old[from.Entry], next[to.Entry])...)
	delete(old, from.Entry)
	delete(next, to.Entry)
	files := maps.Clone(old)
	maps.Copy(files, next)
	for _, file := range slices.Sorted(maps.Keys(files)) {
		edits = append(edits, formdiff.Compare(old[file], next[file])...)
	}
	return CodeDiff{edits, governance.Gained(before, after), governance.Gained(after, before)}
}

func (p parsed) bindings() []string {
	return bindingsIn(slices.Concat(slices.Collect(maps.Values(p))...))
}
