package hooks

import (
	"bytes"
	"context"
	"slices"
	"sync"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/loop/hooks/predicate"
)

// Session is a Set at work for one run, until it ends or is parked. All that
// hooks remember is here or in the run's ledger, so nothing reaches another run.
type Session struct {
	at     map[contracts.Point][]*entry
	ledger contracts.Ledger

	mu     sync.Mutex
	broken map[identity]contracts.Finding
	own    map[contracts.OwnRule]*entry
}

// Open starts a session. Call it for each run, and again for each resume.
func (s *Set) Open(ledger contracts.Ledger) *Session {
	session := &Session{ledger: ledger, broken: map[identity]contracts.Finding{}, own: map[contracts.OwnRule]*entry{}}
	if s != nil {
		session.at = s.at
	}
	for _, f := range ledger.BrokenHooks() {
		if _, known := session.broken[author(f)]; !known {
			session.broken[author(f)] = f
		}
	}
	return session
}

// Watches implements contracts.Screen.
func (s *Session) Watches(point contracts.Point) bool {
	return len(s.at[point]) > 0 || point == contracts.BeforeTool && len(s.ledger.OwnRules()) > 0
}

// occasion is an event together with what its hooks share.
type occasion struct {
	Event
	ledger contracts.Ledger
	facts  *predicate.Facts
}

// private returns a copy that a hook may scribble on.
func (o *occasion) private() Event {
	e := o.Event
	e.Arguments, e.Port.Request, e.Port.Result = bytes.Clone(e.Arguments), bytes.Clone(e.Port.Request), bytes.Clone(e.Port.Result)
	return e
}

// Rule implements contracts.Screen. Gates and mutators run in order until one
// denies, each on the text as redacted so far. Observers run last. If ctx ends
// meanwhile, the ruling is a denial that blames no hook and should not be kept.
func (s *Session) Rule(ctx context.Context, subject contracts.Subject) (ruling contracts.Ruling) {
	earlier := subject.Earlier
	subject.Earlier = nil
	o := &occasion{Event: Event{Subject: subject, Run: s.ledger.Facts()}, ledger: s.ledger}
	o.facts = predicate.NewFacts(o.Subject, o.Run)
	entries := s.at[subject.Point]
	if subject.Point == contracts.BeforeTool {
		entries = append(slices.Clip(entries), s.ownRules()...)
	}
	for _, e := range entries {
		if e.observer || !e.due(subject.Tool, earlier) {
			continue
		}
		if s.consult(ctx, e, o, &ruling) == contracts.Deny {
			ruling.Caps = nil
			if subject.Point == contracts.AfterTool {
				o.Text = "" // withheld from observers too: a redactor may not have had its turn
			}
			break
		}
	}
	if observed := s.observe(ctx, o, earlier); subject.Point == contracts.BeforeTool {
		ruling.Findings = append(ruling.Findings, observed...)
	}
	return ruling
}

// due reports whether a hook has yet to rule on a call.
func (e *entry) due(tool string, earlier []contracts.Finding) bool {
	return (e.Applies == nil || e.Applies(tool)) &&
		!slices.ContainsFunc(earlier, func(f contracts.Finding) bool { return author(f) == e.identity() })
}

// consult adds one hook's answer to the ruling.
func (s *Session) consult(ctx context.Context, e *entry, o *occasion, ruling *contracts.Ruling) contracts.Action {
	finding, broken := s.fault(e)
	if !broken {
		a, err := e.run(ctx, o)
		switch {
		case err == nil:
			finding = e.apply(a, o, ruling)
		case ctx.Err() != nil:
			finding = e.finding(contracts.Deny, "the run was stopped before the hook answered")
		default:
			finding = s.blame(e, contracts.Deny, "the hook failed, and denies for the rest of this run: "+err.Error())
		}
	}
	// A pass before a tool is kept so that a hook with effects is not run again when the call is resumed.
	if finding.Action != contracts.Pass || finding.Reason != "" || finding.Context != "" || finding.Redactions > 0 || !e.pure && o.Point == contracts.BeforeTool {
		ruling.Findings = append(ruling.Findings, finding)
	}
	return finding.Action
}

func (e *entry) apply(a answer, o *occasion, ruling *contracts.Ruling) contracts.Finding {
	finding := e.finding(contracts.Pass, a.reason)
	if a.action != "" {
		finding.Action = a.action
	}
	finding.Context = a.context
	if len(a.spans) > 0 {
		o.Text, finding.Redactions = strike(o.Text, a.spans)
		ruling.Redacted, o.facts = new(o.Text), predicate.NewFacts(o.Subject, o.Run)
	}
	ruling.Caps = append(ruling.Caps, a.caps...)
	return finding
}

// observe returns the observers' passes. Before a tool they are kept, so that a resumed call is not observed again.
func (s *Session) observe(ctx context.Context, o *occasion, earlier []contracts.Finding) (passes []contracts.Finding) {
	for _, e := range s.at[o.Point] {
		if !e.observer || !e.due(o.Tool, earlier) {
			continue
		} else if _, broken := s.fault(e); broken {
			continue
		}
		switch a, err := e.run(ctx, o); {
		case ctx.Err() != nil:
		case err != nil:
			s.ledger.Audit(s.blame(e, contracts.Pass, "the observer failed, and is off for the rest of this run: "+err.Error()))
		case a.reason != "" && o.Point != contracts.BeforeTool:
			s.ledger.Audit(e.finding(contracts.Pass, a.reason))
		default:
			passes = append(passes, e.finding(contracts.Pass, a.reason))
		}
	}
	return passes
}

func (s *Session) fault(e *entry) (contracts.Finding, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	finding, broken := s.broken[e.identity()]
	return finding, broken
}

func (s *Session) blame(e *entry, action contracts.Action, reason string) contracts.Finding {
	finding := e.finding(action, clip(reason, MaxReason))
	finding.Broken = true
	s.mu.Lock()
	defer s.mu.Unlock()
	s.broken[e.identity()] = finding
	return finding
}
