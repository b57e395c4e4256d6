package hooks

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/loop/hooks/predicate"
)

// Bounds on the rules that an agent puts on itself.
const (
	maxOwnRules = 32
	maxOwnRule  = 1 << 10 // bytes of its condition, and of its reason
)

// Restrict checks a rule that the agent puts on its own later calls, and keeps
// it for the rest of the run. Nothing takes one away.
func (s *Session) Restrict(rule contracts.OwnRule) error {
	kept := s.ledger.OwnRules()
	switch {
	case slices.Contains(kept, rule):
		return nil
	case len(kept) >= maxOwnRules:
		return fmt.Errorf("a run can have at most %d rules of its own", maxOwnRules)
	case len(rule.When) > maxOwnRule || len(rule.Reason) > maxOwnRule:
		return fmt.Errorf("a condition and a reason can each be at most %d bytes long", maxOwnRule)
	}
	if _, err := predicate.Condition(rule.When, contracts.BeforeTool); err != nil {
		return fmt.Errorf("when: %w", err)
	}
	s.ledger.KeepOwnRule(rule)
	return nil
}

// ownRules binds the ledger's rules. It asks each time, since an ancestor may have added one.
func (s *Session) ownRules() (entries []*entry) {
	rules := s.ledger.OwnRules()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, rule := range rules {
		if s.own[rule] == nil {
			s.own[rule] = selfAuthored(rule)
		}
		entries = append(entries, s.own[rule])
	}
	return entries
}

// selfAuthored is that class's installer. It takes data, so no code can have the class.
func selfAuthored(own contracts.OwnRule) *entry {
	when, err := predicate.Condition(own.When, contracts.BeforeTool)
	e := bindRule(SelfAuthored, Rule[SelfSink]{
		Binding: Binding{Name: "restrict", Version: Version([]byte(own.When)), On: contracts.BeforeTool, Timeout: DefaultTimeout},
		When:    when,
		Then:    func(sink SelfSink, doubt string) { sink.Deny(cmp.Or(own.Reason, own.When) + doubt) },
	}, func(d *draft, _ contracts.Ledger) SelfSink { return SelfSink{denier{d}} })
	if err != nil { // another version of Halter accepted it
		e.call = func(context.Context, *occasion, *draft) error { return err }
	}
	return e
}
