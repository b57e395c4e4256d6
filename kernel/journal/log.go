package journal

import (
	"sync"
	"time"

	"github.com/halter-run/halter/kernel/event"
)

// Events that nothing is waiting for are committed after this long, unless
// they have ridden along with a later commit by then.
const commitDelay = 5 * time.Millisecond

// Log appends to one run's chain, for as long as its lease is the latest. It
// is safe for concurrent use. After one failed commit, all fail.
type Log struct {
	store *Store
	lease *Lease

	mu       sync.Mutex
	last     int // the seq of the latest event, committed or not
	pending  []event.Event
	spare    []event.Event
	whole    int // how many pending events may be committed without the rest
	contents map[event.Digest][]byte
	timer    *time.Timer

	committing sync.Mutex
	head       head
	err        error
}

// Log returns the appender for a lease. There must be only one.
func (s *Store) Log(lease *Lease) *Log {
	return &Log{store: s, lease: lease, head: lease.head, last: lease.head.seq}
}

// Append numbers an event and queues it.
func (l *Log) Append(e event.Event) (seq int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.last++
	e.Seq = l.last
	l.pending = append(l.pending, e)
	return e.Seq
}

// Keep stores content with the next commit, for an event to name by digest.
func (l *Log) Keep(data []byte) event.Digest {
	l.mu.Lock()
	defer l.mu.Unlock()
	return keep(&l.contents, data)
}

// CommitSoon says that the events so far make sense without those to come.
func (l *Log) CommitSoon() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.whole == 0 {
		if l.timer == nil {
			// A failure is sticky, so the next commit that someone waits for reports it.
			l.timer = time.AfterFunc(commitDelay, func() { _ = l.commit(committed, false) })
		} else {
			l.timer.Reset(commitDelay)
		}
	}
	l.whole = len(l.pending)
}

// Commit returns when the events so far would survive kill -9.
func (l *Log) Commit() error { return l.commit(committed, true) }

// Sync returns when the events so far would survive a loss of power.
func (l *Log) Sync() error { return l.commit(synced, true) }

func (l *Log) commit(d durability, everything bool) error {
	l.committing.Lock()
	defer l.committing.Unlock()
	events, contents := l.take(everything)
	if l.err != nil {
		return l.err
	}
	if len(events) == 0 {
		if d == synced {
			// The events are committed, but only a commit that writes something is synced.
			l.err = l.store.writer.do(synced, l.lease.touch)
		}
		return l.err
	}
	var r *record
	if r, l.err = seal(l.head, events, contents); l.err != nil {
		return l.err
	}
	if l.err = l.store.writer.do(d, func(tx *statements) error { return r.insert(tx, l.lease) }); l.err != nil {
		return l.err
	}
	l.head = r.head
	l.store.Wake(l.lease.Run)
	return nil
}

func (l *Log) take(everything bool) ([]event.Event, map[event.Digest][]byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	n := l.whole
	if everything {
		n = len(l.pending)
	}
	if n == 0 {
		return nil, nil
	}
	if l.timer != nil {
		l.timer.Stop()
	}
	// The two buffers take turns: the last commit is done with its own.
	events, contents := l.pending[:n], l.contents
	l.pending, l.spare, l.whole, l.contents = append(l.spare[:0], l.pending[n:]...), events, 0, nil
	return events, contents
}
