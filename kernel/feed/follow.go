package feed

import (
	"context"
	"iter"
	"time"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
)

// Item is a recorded event or, if Event is nil, a live item.
type Item struct {
	Event *event.Event
	Live  Live
}

// Follow yields what happens to a run after the given seq, in order, until the
// run has ended or waits. Recorded events come with no gap or repeat. The deltas
// before a reply are a prefix of its text, and may be none.
func (f *Feed) Follow(ctx context.Context, id contracts.RunID, after int) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		r := &reader{board: f.Board(id), cursor: after, yield: yield}
		defer r.board.Close()
		wake := make(chan struct{}, 1)
		defer f.store.Watch(id, wake)()

		for {
			// The status is read first, so that the events that led to it are read after.
			status, err := f.store.Status(id)
			if err != nil {
				yield(Item{}, err)
				return
			}
			if !r.catchUp() || status.Final() || status == event.Waiting {
				return
			}
			select {
			case <-wake:
			case <-time.After(f.store.PollInterval()):
			case <-ctx.Done():
				yield(Item{}, context.Cause(ctx))
				return
			}
		}
	}
}

type reader struct {
	board  *Board
	cursor int // the seq of the last event yielded
	seen   int // the number of the last live item dealt with
	yield  func(Item, error) bool
}

// catchUp reports whether the caller wants more.
func (r *reader) catchUp() bool {
	for e, err := range r.board.feed.store.Events(r.board.run, r.cursor) {
		if err != nil {
			r.yield(Item{}, err)
			return false
		}
		if !r.yieldLive() || !r.yield(Item{Event: &e}, nil) {
			return false
		}
		r.cursor = e.Seq
	}
	return r.yieldLive()
}

func (r *reader) yieldLive() bool {
	for _, item := range r.board.since(r.seen) {
		if item.After > r.cursor {
			break
		}
		r.seen = item.number
		if item.After == r.cursor && !r.yield(Item{Live: item}, nil) {
			return false
		}
	}
	return true
}
