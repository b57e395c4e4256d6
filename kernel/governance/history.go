package governance

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/journal"
)

// Action is something that was done about a loop.
type Action string

// The actions.
const (
	Registered Action = "registered"
	Proposed   Action = "proposed"
	Consented  Action = "consented"
	Evaluated  Action = "evaluated"
	Approved   Action = "approved"
	Declined   Action = "declined"
	RolledBack Action = "rolled back"

	exposed Action = "exposed" // tasks were put to use; it concerns no one loop
)

// Entry says who did what to a loop, and on which evidence.
type Entry struct {
	At     time.Time `json:"at"`
	Loop   string    `json:"loop"`
	Action Action    `json:"action"`
	By     string    `json:"by"`
	Note   string    `json:"note,omitempty"`
	// Version is the one that the entry is about. It replaced, or would replace, Replaces.
	Version     event.Digest `json:"version,omitempty"`
	Replaces    event.Digest `json:"replaces,omitempty"`
	Proposal    string       `json:"proposal,omitempty"`
	Evaluations []string     `json:"evaluations,omitempty"`
}

// record is an entry as it is stored, so fields may be added but never renamed.
type record struct {
	Entry
	Policy   *Policy   `json:"policy,omitempty"`
	Touches  []Touch   `json:"touches,omitempty"`
	Exposure *exposure `json:"exposure,omitempty"`
	Terms    *Terms    `json:"terms,omitempty"`
	Pairs    []Pair    `json:"pairs,omitempty"`

	program *event.Program // to store with it
}

// Policy is fixed when a loop is registered.
type Policy struct {
	Zones Zones `json:"zones"`
	// CostBound is how many times the incumbent's turns, and its cost, a proposal may take.
	CostBound float64 `json:"cost_bound"`
}

// DefaultCostBound is for a policy that names none, and for comparisons.
const DefaultCostBound = 1.5

// Loop is a registered loop.
type Loop struct {
	Name   string       `json:"id"`
	Active event.Digest `json:"active"`
	Policy
	Proposals []*Proposal `json:"proposals"`
	History   []Entry     `json:"history"`

	approved []*Proposal // those that still stand, oldest first
}

// Standing is where a proposal stands.
type Standing string

// The standings.
const (
	NeedsConsent Standing = "needs consent"
	Untested     Standing = "needs evaluation"
	Failed       Standing = "failed"
	Qualified    Standing = "qualified"
	// Stale means that the version it would replace is no longer the active one.
	Stale       Standing = "stale"
	WasApproved Standing = "approved"
	WasDeclined Standing = "declined"
	// WasRolledBack means that its approval was undone. It waits for nobody, but may be approved again.
	WasRolledBack Standing = "rolled back"
)

// Proposal is a version that is offered in place of its parent.
type Proposal struct {
	ID          string       `json:"id"`
	Loop        string       `json:"loop"`
	Version     event.Digest `json:"version"`
	Parent      event.Digest `json:"parent"`
	Author      string       `json:"author"`
	Note        string       `json:"note,omitempty"`
	Status      Standing     `json:"status"`
	Zone        Zone         `json:"zone"`
	Touches     []Touch      `json:"touches"`
	ConsentedBy string       `json:"consented_by,omitempty"`
	// Reason is why it was declined.
	Reason      string   `json:"reason,omitempty"`
	Evaluations []Report `json:"evaluations"`

	verdict Standing // a person's
}

// state is what the log adds up to. Gates are applied afresh each time that it is read.
type state struct {
	loops     map[string]*Loop
	proposals map[string]*Proposal
	exposures []exposure
}

func fold(log [][]byte) (*state, error) {
	s := &state{loops: map[string]*Loop{}, proposals: map[string]*Proposal{}}
	for i, body := range log {
		var r record
		if err := json.Unmarshal(body, &r); err != nil {
			return nil, fmt.Errorf("entry %d of the loops' history is damaged: %w", i+1, err)
		}
		s.apply(r)
	}
	for _, p := range s.proposals {
		p.Status = p.standing(s.loops[p.Loop].Active)
	}
	return s, nil
}

func (s *state) apply(r record) {
	loop, p := s.loops[r.Loop], s.proposals[r.Proposal]
	switch r.Action {
	case exposed:
		s.exposures = append(s.exposures, *r.Exposure)
		return
	case Registered:
		loop = &Loop{Name: r.Loop, Active: r.Version, Policy: *r.Policy, Proposals: []*Proposal{}}
		s.loops[r.Loop] = loop
	case Proposed:
		p = &Proposal{
			ID: r.Proposal, Loop: r.Loop, Version: r.Version, Parent: r.Replaces, Author: r.By, Note: r.Note,
			Zone: r.Touches[0].Zone, Touches: r.Touches, Evaluations: []Report{},
		}
		s.proposals[p.ID], loop.Proposals = p, append(loop.Proposals, p)
	case Consented:
		p.ConsentedBy = r.By
	case Evaluated: // one with the holdout takes the place of the same one without
		p.Evaluations = slices.DeleteFunc(p.Evaluations, func(e Report) bool { return e.ID == r.Terms.ID })
		p.Evaluations = append(p.Evaluations, s.report(*r.Terms, r.Pairs))
	case Approved:
		p.verdict, loop.Active, loop.approved = WasApproved, r.Version, append(loop.approved, p)
	case Declined:
		p.verdict, p.Reason = WasDeclined, r.Note
	case RolledBack:
		last := len(loop.approved) - 1
		loop.approved[last].verdict = WasRolledBack
		loop.Active, loop.approved = r.Version, loop.approved[:last]
	}
	loop.History = append(loop.History, r.Entry)
}

// standing lets no evaluation outvote another: trying suites until one passes gains nothing.
func (p *Proposal) standing(active event.Digest) Standing {
	switch {
	case p.verdict == WasApproved || p.verdict == WasDeclined:
		return p.verdict
	case p.Parent != active:
		return Stale
	case p.Zone != Learnable && p.ConsentedBy == "":
		return NeedsConsent
	case len(p.Objections()) > 0:
		return Failed
	case slices.ContainsFunc(p.Evaluations, func(r Report) bool { return r.Passed }):
		return cmp.Or(p.verdict, Qualified)
	}
	return Untested
}

// WaitsForPerson reports whether the proposal has gone as far as it can by itself.
func (p *Proposal) WaitsForPerson() bool { return p.Status == Qualified || p.Status == NeedsConsent }

// Objections returns the gates that it has failed, in any of its evaluations.
func (p *Proposal) Objections() (gates []Gate) {
	for _, report := range p.Evaluations {
		gates = append(gates, report.Objections()...)
	}
	return gates
}

func (s *state) loop(name string) (*Loop, error) {
	if loop := s.loops[name]; loop != nil {
		return loop, nil
	}
	return nil, fmt.Errorf("loop %q %w: `halter loop init FILE` registers one", name, journal.ErrNotFound)
}

func (s *state) proposal(id string) (*Proposal, error) {
	if p := s.proposals[id]; p != nil {
		return p, nil
	}
	return nil, fmt.Errorf("proposal %q %w: `halter loop show NAME` lists a loop's proposals", id, journal.ErrNotFound)
}
