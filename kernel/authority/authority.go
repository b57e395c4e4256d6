// Package authority joins the pure rules of package grant, and the sealed
// secrets of package secret, to the counters and rows that the journal keeps.
package authority

import (
	"slices"
	"time"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/grant"
	"github.com/halter-run/halter/kernel/journal"
)

// Authority is what a root run and all its descendants may do.
type Authority struct {
	store *journal.Store
	root  contracts.RunID
	own   []grant.Rule
	rules []grant.Rule
}

// New returns the authority of standing rules, whose uses are counted over all
// runs, together with one run's own.
func New(store *journal.Store, standing []grant.Rule, root contracts.RunID, own []grant.Rule) *Authority {
	return &Authority{store: store, root: root, own: own, rules: slices.Concat(standing, own)}
}

// Rules returns all the rules.
func (a *Authority) Rules() []grant.Rule { return a.rules }

// Decide judges a request without using a grant up.
func (a *Authority) Decide(req grant.Request) grant.Decision {
	return grant.Decide(a.rules, req, time.Now(), func(rule grant.Rule) bool {
		used, err := a.store.GrantUses(a.counter(rule))
		return err != nil || used >= rule.Uses
	})
}

// Use judges a request that is about to be carried out, and counts the use of
// the grant that allows it.
func (a *Authority) Use(req grant.Request) grant.Decision {
	for {
		decision := a.Decide(req)
		if decision.Action != grant.Allow || decision.Rule == nil || decision.Rule.Uses == 0 {
			return decision
		}
		granted, err := a.store.UseGrant(a.counter(*decision.Rule), decision.Rule.Uses)
		if err != nil {
			return grant.Decision{Action: grant.Deny, Reason: "the grant's use could not be counted: " + err.Error()}
		}
		if granted {
			return decision
		}
		// Another run took its last use, so another rule decides.
	}
}

func (a *Authority) counter(rule grant.Rule) string {
	id := rule.ID()
	if slices.ContainsFunc(a.own, func(own grant.Rule) bool { return own.ID() == id }) {
		return string(a.root) + "/" + id
	}
	return id
}
