package governance

import (
	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
)

// Score is the host's verdict on one run of one task.
type Score struct {
	Run    contracts.RunID `json:"run"`
	Passed bool            `json:"passed,omitempty"`
	// Completed is what the loop claimed. Violated means that it forged evidence or was not deterministic.
	Completed bool `json:"completed,omitempty"`
	Violated  bool `json:"violated,omitempty"`
	// Why explains a failure, and tells nothing of a hidden case.
	Why      string      `json:"why,omitempty"`
	Turns    int         `json:"turns"`
	Tokens   int         `json:"tokens"`
	Cost     event.Money `json:"cost,omitempty"`
	Unpriced bool        `json:"unpriced,omitempty"`
}

// Pair is how the two sides did on one task.
type Pair struct {
	Task      string `json:"task"`
	Holdout   bool   `json:"holdout,omitempty"`
	MustPass  bool   `json:"must_pass,omitempty"`
	Incumbent Score  `json:"incumbent"`
	Proposed  Score  `json:"proposed"`
}

// Side is one of the two things that an evaluation compares.
type Side struct {
	Loop string `json:"loop"`
	// Version is empty for a loop that is written in Go.
	Version event.Digest `json:"version,omitempty"`
	Model   string       `json:"model"`
}

// Terms say what an evaluation compares, and on what.
type Terms struct {
	// ID is the same whenever the same things are compared on the same terms.
	ID string `json:"id"`
	// Proposal is empty for a comparison that no approval can rest on.
	Proposal  string       `json:"proposal,omitempty"`
	Suite     event.Digest `json:"suite"`
	Incumbent Side         `json:"incumbent"`
	Proposed  Side         `json:"proposed"`
	MaxTurns  int          `json:"max_turns"`
}

// Report is all that anyone is shown of an evaluation.
type Report struct {
	Terms
	Training Tally `json:"training"`
	// Cases are the training split's. Of the holdout there are only totals.
	Cases []Case `json:"cases"`
	// Holdout is nil if it was not queried. Query is which of its Queries this was.
	Holdout *Tally `json:"holdout"`
	Query   int    `json:"query,omitempty"`
	Gates   []Gate `json:"gates"`
	Passed  bool   `json:"passed"`
}

// Case is the outcome of one training task.
type Case struct {
	Task string `json:"task"`
	// Outcome is the proposed side's: "won", "lost", "both passed" or "both failed".
	Outcome      string          `json:"outcome"`
	Why          string          `json:"why,omitempty"`
	IncumbentRun contracts.RunID `json:"incumbent_run"`
	ProposedRun  contracts.RunID `json:"proposed_run"`
}

// Tally sums up a split.
type Tally struct {
	Tasks     int    `json:"tasks"`
	Incumbent Totals `json:"incumbent"`
	Proposed  Totals `json:"proposed"`
	Won       int    `json:"won"`
	Lost      int    `json:"lost"`
	// P is the chance of so good a record for a side that is no better.
	P float64 `json:"p"`
}

// Totals sum up one side's runs.
type Totals struct {
	Passed   int      `json:"passed"`
	Rate     float64  `json:"rate"`
	Interval Interval `json:"interval"`
	// FalseClaims counts the runs that completed and did not pass.
	FalseClaims int `json:"false_claims"`
	Violations  int `json:"violations"`
	Turns       int `json:"turns"`
	Tokens      int `json:"tokens"`
	// CostUSD is nil if a model's price is unknown.
	CostUSD *float64 `json:"cost_usd"`
}

// Gate is a condition of approval that nobody can waive.
type Gate struct {
	Name   string `json:"name"`
	Passed bool   `json:"passed"`
	Detail string `json:"detail"`
}

// The gates.
const (
	GainGate     = "gain"
	MustPassGate = "must-pass"
	CostGate     = "cost"
	ProtocolGate = "protocol"
)

const won, lost = "won", "lost"

func (p Pair) outcome() string {
	switch {
	case p.Proposed.Passed && p.Incumbent.Passed:
		return "both passed"
	case p.Proposed.Passed:
		return won
	case p.Incumbent.Passed:
		return lost
	}
	return "both failed"
}

func tally(pairs []Pair) Tally {
	t := Tally{Tasks: len(pairs)}
	for _, p := range pairs {
		t.Won += count(p.outcome() == won)
		t.Lost += count(p.outcome() == lost)
	}
	t.Incumbent = total(pairs, func(p *Pair) *Score { return &p.Incumbent })
	t.Proposed = total(pairs, func(p *Pair) *Score { return &p.Proposed })
	t.P = SignTest(t.Won, t.Lost)
	return t
}

func total(pairs []Pair, side func(*Pair) *Score) (t Totals) {
	var cost event.Money
	priced := true
	for i := range pairs {
		s := side(&pairs[i])
		priced = priced && !s.Unpriced
		t.Passed += count(s.Passed)
		t.FalseClaims += count(s.Completed && !s.Passed)
		t.Violations += count(s.Violated)
		t.Turns, t.Tokens, cost = t.Turns+s.Turns, t.Tokens+s.Tokens, cost+s.Cost
	}
	t.Rate, t.Interval = float64(t.Passed)/float64(max(len(pairs), 1)), Wilson(t.Passed, len(pairs))
	if priced {
		t.CostUSD = new(cost.USD())
	}
	return t
}

func count(holds bool) int {
	if holds {
		return 1
	}
	return 0
}
