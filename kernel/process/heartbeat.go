package process

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/journal"
)

// Timing sets how long a lease lasts and how often it is renewed.
type Timing struct {
	Lease     time.Duration // 15 s by default
	Heartbeat time.Duration // a sixth of Lease by default, and at most a third
}

func (t Timing) withDefaults() (Timing, error) {
	t.Lease = cmp.Or(t.Lease, 15*time.Second)
	t.Heartbeat = cmp.Or(t.Heartbeat, t.Lease/6)
	if t.Heartbeat <= 0 || t.Heartbeat > t.Lease/3 {
		return t, fmt.Errorf("a heartbeat of %v does not fit a lease of %v: make it a third of the lease or less", t.Heartbeat, t.Lease)
	}
	return t, nil
}

// allowedFailures is how many heartbeats in a row may fail before the worker
// gives its runs up. Each takes up to two intervals, one to come due and one to
// time out, so the worker stops before anyone else may start.
func (t Timing) allowedFailures() int { return min(int(t.Lease/(2*t.Heartbeat)), 8) }

// heartbeat has a goroutine to itself, so that no amount of work delays it.
func (s *Supervisor) heartbeat() {
	failures := 0
	s.every(s.timing.Heartbeat, nil, func() {
		before := s.holdings()
		if len(before) == 0 {
			failures = 0
			return
		}
		kept, err := s.renew(before)
		if err == nil {
			failures = 0
		} else if failures++; failures < s.timing.allowedFailures() {
			return
		}
		for lease, interrupt := range before {
			if !kept[lease.Run] {
				interrupt(contracts.Suspended)
			}
		}
	})
}

func (s *Supervisor) renew(held map[*Lease]context.CancelCauseFunc) (map[contracts.RunID]bool, error) {
	var runs []contracts.RunID
	for lease := range held {
		runs = append(runs, lease.Run)
	}
	kept := map[contracts.RunID]bool{}
	renewed := make(chan error, 1)
	go func() {
		ids, err := s.store.Renew(s.presence.worker, s.timing.Lease, runs)
		for _, id := range ids {
			kept[id] = err == nil
		}
		renewed <- err
	}()
	select {
	case err := <-renewed:
		return kept, err
	case <-time.After(s.timing.Heartbeat):
		return nil, errors.New("the heartbeat timed out")
	}
}

func (s *Supervisor) watchCancellations() {
	asked := make(chan struct{}, 1)
	defer s.store.Watch(journal.Cancellations, asked)()
	s.every(PollInterval, asked, s.passOnCancellations)
}

func (s *Supervisor) passOnCancellations() {
	held := s.holdings()
	if len(held) == 0 {
		return
	}
	ids, _ := s.store.Cancelling(s.presence.worker) // on an error, the next poll tries again
	for lease, interrupt := range held {
		if slices.Contains(ids, lease.Run) {
			interrupt(contracts.Cancelled)
		}
	}
}

func (s *Supervisor) holdings() map[*Lease]context.CancelCauseFunc {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.held)
}

func (s *Supervisor) every(interval time.Duration, sooner <-chan struct{}, do func()) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			do()
		case <-sooner:
			do()
		case <-s.quit:
			return
		}
	}
}
