// Package feed lets a person follow a run: its recorded events from any
// process, and in the process that drives it, the text as it arrives. A
// follower only ever reads, so a slow one cannot slow the run.
package feed

import (
	"slices"
	"sync"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/journal"
)

// LiveKind says what a live item is.
type LiveKind int

// The kinds of live item.
const (
	Delta      LiveKind = iota // more of the reply's text
	Retraction                 // the reply's text so far is void
	Note                       // a line of progress
)

// Live is something that is shown and not recorded.
type Live struct {
	Kind LiveKind
	Text string
	// After is the seq of the event that it follows.
	After int

	number int
}

// keptNotes bounds how far behind a follower may be and still see every note and retraction.
const keptNotes = 256

// Feed carries the live items of all runs in this process.
type Feed struct {
	store *journal.Store

	mu     sync.Mutex
	boards map[contracts.RunID]*Board
}

// New returns a feed over the store's runs.
func New(store *journal.Store) *Feed {
	return &Feed{store: store, boards: map[contracts.RunID]*Board{}}
}

// Board holds one run's recent live items. The reply under way is all there,
// so that a follower who comes late still sees it from its start.
type Board struct {
	feed  *Feed
	run   contracts.RunID
	users int // guarded by feed.mu

	mu    sync.Mutex
	items []Live
	last  Live
}

// Board returns a run's board, which must be closed.
func (f *Feed) Board(run contracts.RunID) *Board {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.boards[run] == nil {
		f.boards[run] = &Board{feed: f, run: run}
	}
	f.boards[run].users++
	return f.boards[run]
}

// Close ends one use of the board.
func (b *Board) Close() {
	b.feed.mu.Lock()
	defer b.feed.mu.Unlock()
	if b.users--; b.users == 0 {
		delete(b.feed.boards, b.run)
	}
}

// Post adds an item.
func (b *Board) Post(item Live) {
	b.mu.Lock()
	// The reply that was under way is in the journal now. Its retractions stay,
	// for a follower who has seen the text that they void.
	if item.After != b.last.After {
		b.items = slices.DeleteFunc(b.items, func(old Live) bool { return old.Kind == Delta })
	}
	if item.Kind != Delta && len(b.items) > keptNotes && b.items[0].Kind != Delta {
		b.items = b.items[1:]
	}
	item.number = b.last.number + 1
	b.items, b.last = append(b.items, item), item
	b.mu.Unlock()
	b.feed.store.Wake(b.run)
}

func (b *Board) since(number int) []Live {
	b.mu.Lock()
	defer b.mu.Unlock()
	first, _ := slices.BinarySearchFunc(b.items, number+1, func(item Live, n int) int { return item.number - n })
	return slices.Clone(b.items[first:])
}
