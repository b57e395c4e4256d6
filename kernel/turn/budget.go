package turn

import (
	"math"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
)

// Quote describes a model call that is about to be made.
type Quote struct {
	Model  string
	Prices *contracts.Prices // nil when unknown
	Prompt Size
	// MaxOutput is the most that the model can write; 0 when unknown.
	MaxOutput int
	// Retry marks a further attempt at the last call.
	Retry bool
}

// turns is how many the call takes.
func (q Quote) turns() int {
	if q.Retry {
		return 0
	}
	return 1
}

// Lengths of output, in tokens.
const (
	assumedOutput = 32_768 // for a model whose limit is unknown
	ampleOutput   = 4096   // worth starting at once, though waiting might free more
	leastOutput   = 64     // not worth starting
)

// worst returns the most that the call can consume if it writes up to output tokens.
func (q Quote) worst(output int) event.Amount {
	amount := event.Amount{Tokens: q.Prompt.Most + output}
	if p := q.Prices; p != nil {
		perMillion := float64(q.Prompt.Most)*max(p.Input, p.CacheWrite) + float64(output)*p.Output
		amount.Cost = event.Money(math.Ceil(perMillion * 1e3))
	}
	return amount
}

// affordable returns how much of the wanted output fits under caps once used
// is taken out. It is negative if not even the prompt fits.
func (q Quote) affordable(want int, caps, used event.Amount) int {
	left := caps.Minus(used).Minus(q.worst(0))
	if caps.Tokens > 0 {
		want = min(want, left.Tokens)
	}
	if caps.Cost > 0 && q.Prices != nil {
		if left.Cost < 0 {
			return -1
		}
		if q.Prices.Output > 0 {
			want = int(min(float64(want), float64(left.Cost-1)/(q.Prices.Output*1e3)))
		}
	}
	return want
}

// allowance is a budget's answer to a quote. With neither field set, the budget is spent.
type allowance struct {
	output int
	wait   bool // until other calls have settled and freed what they did not use
}

// allow never lets what is spent and held pass the caps, provided that the call
// is limited to the output that it allows.
func (q Quote) allow(want int, caps, spent, held event.Amount) allowance {
	now, later := q.affordable(want, caps, spent.Plus(held)), q.affordable(want, caps, spent)
	switch {
	case later < min(want, leastOutput):
		return allowance{}
	case now < min(later, ampleOutput):
		return allowance{wait: true}
	}
	return allowance{output: now}
}
