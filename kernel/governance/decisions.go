package governance

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/journal"
	"github.com/halter-run/halter/kernel/turn"
)

// Draft is a program together with the runner's reading of it.
type Draft struct {
	*event.Program
	Facts Facts
}

func (d Draft) fault() error {
	if d.Facts.Faults == nil {
		return nil
	}
	return turn.Invalid(errors.New(strings.Join(d.Facts.Faults, "; ")))
}

// Register makes a program the first version of a new loop. Its policy can never be changed.
func (g *Governor) Register(name string, first Draft, policy Policy, by string) error {
	if valid, _ := regexp.MatchString(`^[\pL\d][\pL\d_-]{0,63}$`, name); !valid {
		return turn.Invalid(fmt.Errorf("a loop's name is up to 64 letters, digits, - and _, not %.80q: give one with --name", name))
	}
	if !(policy.CostBound > 0 && policy.CostBound <= 100) {
		return turn.Invalid(fmt.Errorf("a bound on cost is a factor above 0 and up to 100, not %v", policy.CostBound))
	}
	for file, zone := range policy.Zones {
		if _, exists := first.Sources[file]; !exists || zone.rank() < 0 {
			return turn.Invalid(fmt.Errorf("cannot make %s %s: the zones are learnable, governed and protected, and the modules are %s", file, zone, slices.Sorted(maps.Keys(first.Sources))))
		}
	}
	if err := first.fault(); err != nil {
		return err
	}
	return g.decide(by, func(s *state) (*record, error) {
		if s.loops[name] != nil {
			return nil, journal.Conflictf("the loop %s is registered already: `halter loop propose %[1]s FILE` offers a new version", name)
		}
		return &record{Entry: Entry{Loop: name, Action: Registered, Version: DigestOf(first.Program)}, Policy: &policy, program: first.Program}, nil
	})
}

// Propose offers next in place of parent, the loop's active version. It refuses
// a change to anything protected. The same offer made twice is one proposal.
func (g *Governor) Propose(name string, parent, next Draft, author, note string) (*Proposal, error) {
	e := Entry{Loop: name, Action: Proposed, Note: note, Version: DigestOf(next.Program), Replaces: DigestOf(parent.Program)}
	e.Proposal = string(DigestOf([]event.Digest{event.Digest(name), e.Replaces, e.Version})[:12])
	return g.decideOn(e.Proposal, author, func(s *state) (*record, error) {
		loop, err := s.loop(name)
		if err != nil || s.proposals[e.Proposal] != nil {
			return nil, err
		}
		switch touches := loop.Zones.Touches(parent.Facts, next.Facts); {
		case loop.Active != e.Replaces:
			return nil, journal.Conflictf("the active version of %s has just changed: propose again", name)
		case touches == nil:
			return nil, journal.Conflictf("this is the same code as the active version of %s", name)
		case touches[0].Zone == Protected:
			return nil, journal.Conflictf("refused, since it touches a protected part: it %s", touches[0].What)
		default:
			return &record{Entry: e, Touches: touches, program: next.Program}, next.fault()
		}
	})
}

// Refused reports whether an error is a no, and not trouble on the host.
func Refused(err error) bool {
	return errors.Is(err, turn.ErrInvalid) || errors.Is(err, journal.ErrConflict)
}

// Consent lets a proposal in the governed zone be evaluated.
func (g *Governor) Consent(id, by string) (*Proposal, error) {
	return g.decideOn(id, by, func(s *state) (*record, error) {
		p, err := s.proposalIn(id, NeedsConsent, Untested, Failed, Qualified)
		if err != nil || p.Status != NeedsConsent {
			return nil, err
		}
		return p.record(Consented, ""), nil
	})
}

// Approval is a person's yes. The fields after Note, where set, say what they
// were shown, and the approval fails if it would bind anything else.
type Approval struct {
	Proposal, By, Note string
	// Version and Replaces are digests, or their beginnings.
	Version, Replaces string
	Evaluations       []string
}

// Approve makes a proposal the active version, if at that moment it passes
// every gate against the version that is active.
func (g *Governor) Approve(a Approval) (*Proposal, error) {
	return g.decideOn(a.Proposal, a.By, func(s *state) (*record, error) {
		p, err := s.proposalIn(a.Proposal, Qualified, WasRolledBack)
		if err != nil {
			return nil, err
		}
		r := p.record(Approved, a.Note)
		for _, report := range p.Evaluations {
			r.Evaluations = append(r.Evaluations, report.ID)
		}
		if !strings.HasPrefix(string(p.Version), a.Version) || !strings.HasPrefix(string(p.Parent), a.Replaces) ||
			a.Evaluations != nil && !slices.Equal(a.Evaluations, r.Evaluations) {
			return nil, journal.Conflictf("proposal %s is not what was expected: it puts %.12s in place of %.12s, on the evaluations %s", p.ID, p.Version, p.Parent, r.Evaluations)
		}
		return r, nil
	})
}

// Decline closes a proposal for good, and keeps the reason.
func (g *Governor) Decline(id, by, reason string) (*Proposal, error) {
	return g.decideOn(id, by, func(s *state) (*record, error) {
		p, err := s.proposalIn(id, NeedsConsent, Untested, Failed, Qualified, Stale, WasRolledBack)
		if err != nil {
			return nil, err
		}
		return p.record(Declined, reason), nil
	})
}

// Rollback undoes the latest approval that still stands.
func (g *Governor) Rollback(name, by, reason string) error {
	return g.decide(by, func(s *state) (*record, error) {
		loop, err := s.loop(name)
		if err != nil {
			return nil, err
		}
		if len(loop.approved) == 0 {
			return nil, journal.Conflictf("%s is at its first version, so there is nothing to roll back", name)
		}
		undone := loop.approved[len(loop.approved)-1]
		return &record{Entry: Entry{Loop: name, Action: RolledBack, Note: reason, Version: undone.Parent, Replaces: undone.Version, Proposal: undone.ID}}, nil
	})
}

func (g *Governor) decideOn(proposal, by string, rule func(*state) (*record, error)) (*Proposal, error) {
	if err := g.decide(by, rule); err != nil {
		return nil, err
	}
	return g.Proposal(proposal)
}

func (p *Proposal) record(action Action, note string) *record {
	return &record{Entry: Entry{Loop: p.Loop, Action: action, Note: note, Version: p.Version, Replaces: p.Parent, Proposal: p.ID}}
}

// proposalIn returns a proposal that has one of the standings, or says what is in the way.
func (s *state) proposalIn(id string, standings ...Standing) (*Proposal, error) {
	p, err := s.proposal(id)
	if err != nil || slices.Contains(standings, p.Status) {
		return p, err
	}
	why := "has been " + string(p.Status)
	switch p.Status {
	case NeedsConsent:
		why = fmt.Sprintf("%s, so it is tried only with a person's consent: `halter loop consent %s`", p.Touches[0].What, id)
	case Untested:
		why = fmt.Sprintf("has no evaluation on a holdout: `halter loop eval %s --suite FILE`", id)
	case Failed:
		gate := p.Objections()[0]
		why = fmt.Sprintf("failed the %s gate: %s", gate.Name, gate.Detail)
	case Stale:
		why = fmt.Sprintf("is stale: it would replace %.12s, but %.12s is active now; propose it again", p.Parent, s.loops[p.Loop].Active)
	}
	return nil, journal.Conflictf("proposal %s %s", id, why)
}
