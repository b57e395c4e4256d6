package governance

import (
	"fmt"
	"slices"
)

// Judge sums up an evaluation and applies the gates. The proposed side may use
// costBound times what the incumbent does.
func Judge(terms Terms, pairs []Pair, costBound float64) Report {
	r := Report{Terms: terms, Cases: []Case{}}
	training, holdout := []Pair{}, make([]Pair, 0, len(pairs))
	var mustPassLost []string
	for _, p := range pairs {
		if p.Holdout {
			holdout = append(holdout, p)
			continue
		}
		training = append(training, p)
		r.Cases = append(r.Cases, Case{p.Task, p.outcome(), p.Proposed.Why, p.Incumbent.Run, p.Proposed.Run})
		if p.MustPass && p.outcome() == lost {
			mustPassLost = append(mustPassLost, p.Task)
		}
	}
	r.Training = tally(training)

	gain := Gate{GainGate, false, "the holdout has not been queried"}
	if len(holdout) > 0 {
		h := tally(holdout)
		r.Holdout, gain.Passed = &h, h.P <= levelPerQuery
		gain.Detail = fmt.Sprintf("won %d and lost %d on the holdout: p = %.2g, and at most %g is needed", h.Won, h.Lost, h.P, levelPerQuery)
	}
	mustPass := Gate{MustPassGate, true, "no must-pass task was lost"}
	if mustPassLost != nil {
		mustPass = Gate{MustPassGate, false, fmt.Sprintf("lost %q", mustPassLost)}
	}
	all := tally(pairs)
	protocol := Gate{ProtocolGate, all.Proposed.Violations == 0, fmt.Sprintf("%d runs forged evidence or diverged", all.Proposed.Violations)}
	r.Gates = []Gate{gain, mustPass, costGate(all.Incumbent, all.Proposed, costBound), protocol}
	r.Passed = !slices.ContainsFunc(r.Gates, func(g Gate) bool { return !g.Passed })
	return r
}

// Objections returns the gates that have failed for good. A gain that has not been tested is not one.
func (r Report) Objections() []Gate {
	return slices.DeleteFunc(slices.Clone(r.Gates), func(g Gate) bool { return g.Passed || g.Name == GainGate && r.Holdout == nil })
}

// costGate bounds the calls as well as the money, and tokens stand in for money that is unknown or nothing.
func costGate(incumbent, proposed Totals, bound float64) Gate {
	before, after, format := float64(incumbent.Tokens), float64(proposed.Tokens), "%.0f tokens against %.0f"
	if incumbent.CostUSD != nil && proposed.CostUSD != nil && *incumbent.CostUSD+*proposed.CostUSD > 0 {
		before, after, format = *incumbent.CostUSD, *proposed.CostUSD, "$%.4f against $%.4f"
	}
	return Gate{
		Name:   CostGate,
		Passed: after <= bound*before && float64(proposed.Turns) <= bound*float64(incumbent.Turns),
		Detail: fmt.Sprintf("%d turns against %d, "+format+"; the bound is %g times", proposed.Turns, incumbent.Turns, after, before, bound),
	}
}
