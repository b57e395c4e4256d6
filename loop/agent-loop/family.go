package agentloop

import (
	"fmt"
	"strings"
)

const (
	maxIDBytes = 128
	idAlphabet = "abcdefghijklmnopqrstuvwxyz0123456789_-:"
)

// Family is a named composition of strategies. It never changes, so any number
// of runs can share it.
type Family struct {
	id   string
	plan Planner
}

// NewFamily names a planner. An id is 1 to 128 bytes of a-z, 0-9, '_', '-' and ':'.
func NewFamily(id string, plan Planner) (*Family, error) {
	if id == "" || len(id) > maxIDBytes || strings.Trim(id, idAlphabet) != "" {
		return nil, fmt.Errorf("bad family id %.140q: use 1 to %d bytes of a-z, 0-9, '_', '-' and ':'", id, maxIDBytes)
	}
	for _, s := range plan.slots() {
		if s.strategy == nil {
			return nil, fmt.Errorf("family %q has no %s strategy: start from DefaultPlanner", id, s.name)
		}
	}
	return &Family{id: id, plan: plan}, nil
}

// Describe spells out the executor's version, each strategy with its parameters,
// and the layout of a checkpoint. It prints the values that Execute uses, so it
// cannot drift from them.
func (f *Family) Describe() string {
	lines := []string{
		"family " + f.id,
		fmt.Sprintf("executor %d, checkpoint every %d turns", executorVersion, checkpointEvery),
	}
	for _, s := range f.plan.slots() {
		lines = append(lines, fmt.Sprintf("%s %#v", s.name, s.strategy))
	}
	return strings.Join(append(lines, "state "+stateLayout()), "\n")
}
