package agentloop

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Registry is a fixed set of families.
type Registry struct {
	families map[string]Family
}

// NewRegistry returns a registry of families, whose ids must differ.
func NewRegistry(families ...*Family) (*Registry, error) {
	r := &Registry{families: make(map[string]Family, len(families))}
	for _, f := range families {
		if f == nil || f.id == "" {
			return nil, errors.New("a family in a registry must come from NewFamily")
		}
		if _, taken := r.families[f.id]; taken {
			return nil, fmt.Errorf("two families have the id %q: rename one", f.id)
		}
		r.families[f.id] = *f
	}
	return r, nil
}

// Family returns the family with the given id.
func (r *Registry) Family(id string) (*Family, error) {
	f, ok := r.families[id]
	if !ok {
		return nil, fmt.Errorf("no loop family %.140q: choose one of %s", id, strings.Join(r.IDs(), ", "))
	}
	return &f, nil
}

// IDs returns the families' ids, sorted.
func (r *Registry) IDs() []string {
	return slices.Sorted(maps.Keys(r.families))
}
