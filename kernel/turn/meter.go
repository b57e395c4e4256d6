package turn

import (
	"cmp"
	"fmt"
	"sync"
	"time"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
)

// meter counts the model calls of a whole tree, across restarts.
type meter struct {
	limits event.Limits

	mu          sync.Mutex
	turns       int
	spent, held event.Amount
}

// hold takes a turn and the call's worst case, if it allows any output.
func (m *meter) hold(q Quote, want int) (a allowance, hasTurn bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.turns+q.turns() > m.limits.MaxTurns {
		return a, false
	}
	if a = q.allow(want, event.Amount{Cost: m.limits.MaxCost, Tokens: m.limits.MaxTokens}, m.spent, m.held); a.output > 0 {
		m.turns += q.turns()
		m.held = m.held.Plus(q.worst(a.output))
	}
	return a, true
}

func (m *meter) release(turns int, held, spent event.Amount) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.turns, m.held, m.spent = m.turns-turns, m.held.Minus(held), m.spent.Plus(spent)
}

// TurnsLeft returns how many more model calls the run's tree may make.
func (r *Run) TurnsLeft() int {
	m := &r.tree.meter
	m.mu.Lock()
	defer m.mu.Unlock()
	return max(m.limits.MaxTurns-m.turns, 0)
}

// BeginModelCall reserves a call's worst case against the run's budgets and the
// day's, and returns when the call may start. A spent budget parks the run.
func (r *Run) BeginModelCall(q Quote) (*ModelCall, error) {
	want := cmp.Or(q.MaxOutput, assumedOutput)
	r.drained = false
	call := &ModelCall{
		run: r, prices: q.Prices, text: r.tree.redactor.Stream(),
		ifLost: event.Price(contracts.Tokens{Input: q.Prompt.Likely}, q.Prices),
	}
	for {
		a, err := r.reserve(q, want, call)
		if err != nil {
			return nil, err
		}
		if !a.wait {
			if a.output < want {
				call.MaxOutput = a.output
			}
			break
		}
		select {
		case <-time.After(20 * time.Millisecond):
		case <-r.ctx.Done():
			return nil, r.Signal()
		}
	}
	r.record(event.Event{ModelBegan: &event.ModelBegan{Model: q.Model, IfLost: call.ifLost, Retry: q.Retry}})
	if err := r.persist(r.log.Commit); err != nil {
		call.End(contracts.Tokens{}, nil)
		return nil, err
	}
	return call, nil
}

func (r *Run) reserve(q Quote, want int, call *ModelCall) (allowance, error) {
	m := &r.tree.meter
	a, hasTurn := m.hold(q, want)
	switch {
	case !hasTurn:
		return a, r.Halt(contracts.Failf(contracts.MaxTurns, "the run used all %d of its turns: raise --max-turns to give it more", m.limits.MaxTurns))
	case a.wait:
		return a, nil
	case a.output == 0:
		return a, r.parkForBudget("the run's", event.Amount{Cost: m.limits.MaxCost, Tokens: m.limits.MaxTokens}, "resume it with a higher --max-cost or --max-tokens")
	}
	call.held = q.worst(a.output)

	caps := r.kernel.config.Daily
	if caps == (event.Amount{}) {
		return a, nil
	}
	daily, err := r.reserveDaily(q, a.output, caps)
	if err != nil || daily.output == 0 {
		m.release(q.turns(), call.held, event.Amount{})
	}
	if err == nil && daily == (allowance{}) {
		err = r.parkForBudget("today's", caps, "resume it after midnight UTC, or raise daily_cost or daily_tokens")
	}
	return daily, err
}

func (r *Run) reserveDaily(q Quote, want int, caps event.Amount) (a allowance, err error) {
	err = r.persist(func() error {
		if err := r.log.Commit(); err != nil { // so that the last call is settled first
			return err
		}
		return r.kernel.store.HoldDaily(r.lease, func(spent, held event.Amount) event.Amount {
			if a = q.allow(want, caps, spent, held); a.output == 0 {
				return event.Amount{}
			}
			return q.worst(a.output)
		})
	})
	return a, err
}

func (r *Run) parkForBudget(whose string, caps event.Amount, cure string) error {
	size := fmt.Sprintf("$%g", caps.Cost.USD())
	if caps.Cost == 0 {
		size = fmt.Sprintf("%d tokens", caps.Tokens)
	} else if caps.Tokens > 0 {
		size += fmt.Sprintf(" and %d tokens", caps.Tokens)
	}
	return r.ParkAt(event.Gate{Kind: event.BudgetGate, Reason: fmt.Sprintf("%s budget of %s has no room for another model call: %s", whose, size, cure)})
}
