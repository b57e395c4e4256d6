package turnrunner

import (
	"sync"

	"github.com/halter-run/halter/kernel/event"
)

// purse shares one cap on cost among runs that go on at once. Each is limited
// to what it holds, so together they never pass the cap.
type purse struct {
	mu      sync.Mutex
	settled sync.Cond
	free    event.Money
	holders int
}

// hold takes an amount, waiting for it if others may give some back. With
// nobody to wait for it takes what there is, and reports that this is all.
func (p *purse) hold(want event.Money) (held event.Money, all bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.free < want && p.holders > 0 {
		p.settled.Wait()
	}
	held = max(min(want, p.free), 0)
	all = p.holders == 0 && p.free <= want
	p.free, p.holders = p.free-held, p.holders+1
	return held, all
}

func (p *purse) settle(held, spent event.Money) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.free, p.holders = p.free+held-spent, p.holders-1
	p.settled.Broadcast()
}
