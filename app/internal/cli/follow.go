package cli

import (
	"context"
	"errors"
	"sync"
	"time"

	halter "github.com/halter-run/halter/app"
)

// follow attends a started run, reports, and returns the run's exit status.
func (c *console) follow(signals context.Context, h *host, t *timeline) error {
	run, err := c.attend(signals, h, t)
	if err != nil {
		if run, unknown := h.Get(t.run); unknown == nil {
			_ = c.print(run, func() {})
		}
		return err
	}
	return c.report(run, t.lastReply)
}

// attend shows a started run until it ends or parks, asking for approvals if a person is there.
func (c *console) attend(signals context.Context, h *host, t *timeline) (halter.Run, error) {
	run, err := t.watch(signals, h)
	for err == nil && c.canSettle(run) {
		if err = c.settle(signals, h, run); err == nil {
			run, err = t.watch(signals, h)
		}
	}
	switch {
	case errors.Is(err, errInterrupted):
		if c.editor == nil {
			c.err.say(yellow, "cancelling; Ctrl-C again exits at once")
		}
		run, err = h.Cancel(context.Background(), t.run)
	case errors.Is(err, errTerminated):
		if err = h.reopen(); err == nil {
			run, err = h.Get(t.run)
		}
	case errors.Is(err, errUndecided):
		run, err = h.Get(t.run)
	}
	if err == nil {
		_ = t.catchUp(h) // a damaged journal shows in the run's own error
	}
	return run, err
}

const (
	// subagentPoll is how often a followed run's subagents are looked at.
	subagentPoll = 100 * time.Millisecond
	// frame is a delay that nobody sees.
	frame = 16 * time.Millisecond
)

// watch shows what happens until the run ends or waits.
func (t *timeline) watch(signals context.Context, h *host) (halter.Run, error) {
	following, stopFollowing := context.WithCancel(signals)
	defer stopFollowing()
	over := make(chan struct{})
	rest := func(d time.Duration) (goesOn bool) {
		select {
		case <-over:
			return false
		case <-time.After(d):
			return true
		}
	}
	var followers sync.WaitGroup
	var showing sync.Mutex
	followers.Go(func() {
		for e, err := range h.Events(following, t.run, t.cursor) {
			if err != nil {
				return
			}
			showing.Lock()
			t.add(h, e)
			showing.Unlock()
			// Having caught up, rest, so that a fast run is read in batches and not after each commit.
			if e.Kind == halter.EventModelCall && time.Since(e.At) < frame/2 {
				rest(frame)
			}
		}
	})
	followers.Go(func() {
		for rest(subagentPoll) {
			showing.Lock()
			t.catchUpChildren(h)
			showing.Unlock()
		}
	})
	run, err := h.Wait(signals, t.run)
	close(over)
	switch { // now, since a follower may be stuck on a full pipe
	case errors.Is(err, errInterrupted):
		go func() { _, _ = h.Cancel(context.Background(), t.run) }()
	case errors.Is(err, errTerminated):
		_ = h.Close()
	}
	// The follower shows the last notes and ends by itself, unless the run was left unfinished or has gone on elsewhere.
	defer time.AfterFunc(time.Second, stopFollowing).Stop()
	followers.Wait()
	if err == nil {
		_ = t.catchUp(h)
	}
	return run, err
}
