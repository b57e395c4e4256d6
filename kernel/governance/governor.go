// Package governance decides which version of a loop runs. A version takes
// another's place only on evidence that the host gathered, through gates that
// nobody can waive, and by a person's approval. No port leads here, so no run
// can propose, consent or approve.
//
// Every decision is an entry in an append-only log, and is made in the
// transaction that adds it. Zones, statistics and gates are pure functions.
package governance

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/journal"
	"github.com/halter-run/halter/kernel/turn"
)

// Governor makes the decisions. It keeps nothing in memory.
type Governor struct {
	store  *journal.Store
	kernel *turn.Kernel
}

// New returns the governor of a store.
func New(store *journal.Store, kernel *turn.Kernel) *Governor { return &Governor{store, kernel} }

// DigestOf names plain data by its JSON form. A version is the digest of its *event.Program.
func DigestOf[T any](data T) event.Digest { return event.DigestOf(encode(data)) }

func encode[T any](data T) []byte {
	encoded, err := json.Marshal(data)
	if err != nil {
		panic(err) // only plain data comes here
	}
	return encoded
}

// Version is a program that never changes.
type Version struct {
	ID event.Digest `json:"id"`
	// Parent is empty for a loop's first version, and Author for a program that is not stored.
	Parent event.Digest `json:"parent,omitempty"`
	Author string       `json:"author,omitempty"`
	*event.Program
}

// Active returns the program that a name stands for, or nil if no such loop is registered.
func (g *Governor) Active(loop string) (*event.Program, error) {
	version, err := g.store.ActiveVersion(loop)
	if version == "" {
		return nil, err
	}
	return g.Program(version)
}

// Program returns a stored version's program.
func (g *Governor) Program(version event.Digest) (program *event.Program, err error) {
	stored, err := g.store.LoopProgram(version)
	if err == nil {
		err = json.Unmarshal(stored, &program)
	}
	return program, err
}

// shortest is the least of a digest that names a version.
const shortest = 6

// Version finds a version by its loop's name, a proposal's id, or the start of its digest.
func (g *Governor) Version(name string) (v Version, err error) {
	loops, err := g.Loops()
	if err != nil {
		return v, err
	}
	for _, loop := range loops {
		for _, e := range loop.History {
			named := loop.Name == name && e.Version == loop.Active || e.Proposal == name
			if e.Action != Registered && e.Action != Proposed || v.ID == e.Version {
				continue
			}
			if name != "" && named || len(name) >= shortest && strings.HasPrefix(string(e.Version), name) {
				if v.ID != "" {
					return v, turn.Invalid(fmt.Errorf("%q could be several versions: give more of the digest", name))
				}
				v = Version{ID: e.Version, Parent: e.Replaces, Author: e.By}
			}
		}
	}
	if v.ID == "" {
		return v, fmt.Errorf("loop, proposal or version %q %w: see `halter loop list`", name, journal.ErrNotFound)
	}
	v.Program, err = g.Program(v.ID)
	return v, err
}

// Loops returns the registered loops, by name.
func (g *Governor) Loops() ([]*Loop, error) {
	s, err := g.read()
	if err != nil {
		return nil, err
	}
	return slices.SortedFunc(maps.Values(s.loops), func(a, b *Loop) int { return strings.Compare(a.Name, b.Name) }), nil
}

// Loop returns one registered loop.
func (g *Governor) Loop(name string) (*Loop, error) {
	s, err := g.read()
	if err != nil {
		return nil, err
	}
	return s.loop(name)
}

// Proposal returns one proposal.
func (g *Governor) Proposal(id string) (*Proposal, error) {
	s, err := g.read()
	if err != nil {
		return nil, err
	}
	return s.proposal(id)
}

func (g *Governor) read() (*state, error) {
	log, err := g.store.LoopLog()
	if err != nil {
		return nil, err
	}
	return fold(log)
}

// decide adds the record that rule makes of the present state, unless that is nil.
func (g *Governor) decide(by string, rule func(*state) (*record, error)) error {
	if strings.TrimSpace(by) == "" {
		return turn.Invalid(errors.New("a decision about a loop needs the name of whoever makes it"))
	}
	return g.store.DecideLoop(func(log [][]byte) (*journal.LoopDecision, error) {
		s, err := fold(log)
		if err != nil {
			return nil, err
		}
		r, err := rule(s)
		if r == nil || err != nil {
			return nil, err
		}
		r.At, r.By = time.Now().UTC().Truncate(time.Second), by
		return r.decision(), nil
	})
}

// decision keeps a proposal's runs from being pruned, unless it is declined.
func (r *record) decision() *journal.LoopDecision {
	d := &journal.LoopDecision{Loop: r.Loop, Body: encode(r), Citer: "proposal " + r.Proposal, Uncite: r.Action == Declined}
	if r.Action == Registered || r.Action == Approved || r.Action == RolledBack {
		d.Activates = r.Version
	}
	if r.program != nil {
		d.Program = encode(r.program)
	}
	for _, pair := range r.Pairs {
		d.Cites = append(d.Cites, pair.Incumbent.Run, pair.Proposed.Run)
	}
	return d
}
