package hooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/loop/hooks/predicate"
)

// Rule is a hook that has no effects of its own: where a condition holds, it
// answers through its class's sink, or takes a share of a cap.
type Rule[S Sink] struct {
	Binding
	// When is nil for a rule that always holds.
	When *predicate.Program
	// Then answers. If When could not be decided for this subject, the rule holds, and doubt says why.
	Then func(sink S, doubt string)
	// Cap replaces Then.
	Cap *Cap
}

// Cap limits the calls for which a rule holds, across the runs of a scope.
type Cap struct {
	// Counter is the rule's class and name, unless it is set.
	Counter string
	Limit   float64
	Window  time.Duration
	// Amount is nil to count each call as one.
	Amount *predicate.Program
	Reason string
}

// TrustedRule installs one of the user's own rules.
func (b *Builder) TrustedRule(r Rule[TrustedSink]) { b.add(bindRule(Trusted, r, trustedSink)) }

// InstalledRule installs a third party's rule.
func (b *Builder) InstalledRule(r Rule[InstalledSink]) { b.add(bindRule(Installed, r, installedSink)) }

func bindRule[S Sink](class Class, r Rule[S], sink func(*draft, contracts.Ledger) S) *entry {
	e := &entry{Binding: r.Binding, class: class, pure: true}
	e.call = func(ctx context.Context, o *occasion, d *draft) error {
		var doubt string
		if r.When != nil {
			holds, err := r.When.Holds(ctx, o.facts)
			if undecided(err) {
				doubt = fmt.Sprintf(" (the rule applies because it could not be decided: %v)", err)
			} else if !holds {
				return err
			}
		}
		if r.Cap != nil {
			return r.Cap.charge(ctx, e, o, d)
		}
		r.Then(sink(d, o.ledger), doubt)
		return nil
	}
	return e
}

func undecided(err error) bool {
	_, is := errors.AsType[predicate.Undecided](err)
	return is
}

func (c *Cap) charge(ctx context.Context, e *entry, o *occasion, d *draft) (err error) {
	amount := 1.0
	if c.Amount != nil {
		amount, err = c.Amount.Value(ctx, o.facts)
	}
	switch {
	case undecided(err):
		d.decide(contracts.Deny, fmt.Sprintf("the call has no amount to count against the cap: %v", err))
	case err != nil:
		return err
	case !(amount >= 0):
		d.decide(contracts.Deny, fmt.Sprintf("the amount %v cannot be counted against the cap", amount))
	default:
		d.charge(contracts.Cap{
			Counter: cmp.Or(c.Counter, string(e.class)+"/"+e.Name), Window: c.Window,
			Amount: millionths(amount), Limit: millionths(c.Limit),
			Exceeded: e.finding(contracts.Deny, clip(c.Reason, MaxReason)),
		})
	}
	return nil
}

// millionths keeps a tiny amount from being free, and a huge one from overflowing.
func millionths(amount float64) int64 {
	if amount == 0 {
		return 0
	}
	return max(1, int64(math.Round(min(amount, 2*MaxLimit)*1e6)))
}
