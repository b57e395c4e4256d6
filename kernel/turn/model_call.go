package turn

import (
	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/feed"
	"github.com/halter-run/halter/kernel/secret"
)

// ModelCall is a reserved model call. Exactly one of End and Lose must follow.
type ModelCall struct {
	// MaxOutput is not 0 if the reply must be limited to keep within a budget.
	MaxOutput int

	run    *Run
	prices *contracts.Prices
	held   event.Amount
	ifLost event.Charge
	text   *secret.Stream
}

// ShowText shows more of the reply, holding back what may be the start of a secret.
func (c *ModelCall) ShowText(delta string) {
	if safe := c.text.Write(delta); safe != "" {
		c.run.Show(feed.Delta, safe)
	}
}

// Retract voids the text shown so far.
func (c *ModelCall) Retract() {
	c.text.Flush()
	c.run.Show(feed.Retraction, "")
}

// End settles the call. A reply that is not nil joins the transcript, unless it is empty.
func (c *ModelCall) End(tokens contracts.Tokens, reply *contracts.Message) contracts.Reply {
	r := c.run
	if rest := c.text.Flush(); rest != "" && reply != nil {
		r.Show(feed.Delta, rest)
	}
	shape := contracts.Reply{Ref: r.ref(r.settle(c.held, event.Price(tokens, c.prices), reply))}
	if reply != nil {
		shape.HasText = HasText(reply)
		r.mu.Lock()
		defer r.mu.Unlock()
		for _, call := range r.calls.ofReply {
			shape.Calls = append(shape.Calls, call.handle())
		}
	}
	return shape
}

// Lose settles a call that was cut off, at what the provider is likely to charge for its prompt.
func (c *ModelCall) Lose() { c.run.settle(c.held, c.ifLost, nil) }

// settleLost settles the call that a dead worker was making.
func (r *Run) settleLost() {
	r.mu.Lock()
	lost := r.modelCall
	r.mu.Unlock()
	if lost != nil {
		r.settle(event.Amount{}, lost.IfLost, nil)
	}
}

func (r *Run) settle(held event.Amount, charge event.Charge, reply *contracts.Message) (seq int) {
	r.tree.meter.release(0, held, event.Amount{Cost: charge.Cost, Tokens: charge.Input + charge.Output})
	return r.record(event.Event{ModelEnded: &event.ModelEnded{Charge: charge}, Message: reply})
}
