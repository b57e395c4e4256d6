package event

import (
	"math"

	"github.com/halter-run/halter/contracts"
)

// Money is in billionths of a US dollar, so that sums are exact.
type Money int64

// Dollars converts from US dollars.
func Dollars(usd float64) Money { return Money(math.Round(usd * 1e9)) }

// USD converts to US dollars.
func (m Money) USD() float64 { return float64(m) / 1e9 }

// Charge is what one model call consumed.
type Charge struct {
	contracts.Tokens
	Cost     Money `json:"cost,omitempty"`
	Unpriced bool  `json:"unpriced,omitempty"`
}

// Price charges for tokens. Nil prices are unknown, which is not the same as free.
func Price(t contracts.Tokens, p *contracts.Prices) Charge {
	if p == nil {
		return Charge{Tokens: t, Unpriced: true}
	}
	fresh := max(t.Input-t.CacheRead-t.CacheWrite, 0)
	perMillion := float64(fresh)*p.Input + float64(t.CacheRead)*p.CacheRead +
		float64(t.CacheWrite)*p.CacheWrite + float64(t.Output)*p.Output
	return Charge{Tokens: t, Cost: Dollars(perMillion / 1e6)}
}

// Usage is a sum over events.
type Usage struct {
	ModelCalls   int
	ToolCalls    int
	InputTokens  int
	OutputTokens int
	Cost         Money
	Unpriced     int // model calls that Cost leaves out
}

// Count adds what e consumed.
func (u *Usage) Count(e *Event) {
	switch {
	case e.ModelBegan != nil && !e.ModelBegan.Retry:
		u.ModelCalls++
	case e.CallEnded != nil:
		u.ToolCalls++
	case e.ModelEnded != nil:
		u.InputTokens += e.ModelEnded.Input
		u.OutputTokens += e.ModelEnded.Output
		u.Cost += e.ModelEnded.Cost
		if e.ModelEnded.Unpriced {
			u.Unpriced++
		}
	}
}

// Amount is a quantity of the two things that budgets cap.
type Amount struct {
	Cost   Money
	Tokens int
}

// Amount returns the part of the usage that budgets cap.
func (u Usage) Amount() Amount { return Amount{u.Cost, u.InputTokens + u.OutputTokens} }

// Plus returns the sum of two amounts.
func (a Amount) Plus(b Amount) Amount { return Amount{a.Cost + b.Cost, a.Tokens + b.Tokens} }

// Minus returns the difference of two amounts.
func (a Amount) Minus(b Amount) Amount { return Amount{a.Cost - b.Cost, a.Tokens - b.Tokens} }
