package journal

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/halter-run/halter/contracts"
)

// Cancellations is watched in place of a run, to hear that another process has asked to cancel one.
const Cancellations contracts.RunID = "cancellations"

// StatusOf is watched in place of a run, to hear when it has been let go of, and not of each of its commits.
func StatusOf(id contracts.RunID) contracts.RunID { return "status of " + id }

// changes tells watchers in this process of commits to a run.
type changes struct {
	mu       sync.Mutex
	watchers map[contracts.RunID]map[chan<- struct{}]struct{}

	listen, stop func() // for other processes' commits; nil on SQLite
}

// Watch sends on wake, if there is room, whenever this process commits to the
// run. On PostgreSQL it does so for most commits of other processes; poll for the rest.
// A wake may be for nothing.
func (s *Store) Watch(id contracts.RunID, wake chan<- struct{}) (stop func()) {
	c := &s.changes
	if c.listen != nil {
		defer c.listen()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.watchers == nil {
		c.watchers = map[contracts.RunID]map[chan<- struct{}]struct{}{}
	}
	if c.watchers[id] == nil {
		c.watchers[id] = map[chan<- struct{}]struct{}{}
	}
	c.watchers[id][wake] = struct{}{}
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if delete(c.watchers[id], wake); len(c.watchers[id]) == 0 {
			delete(c.watchers, id)
		}
	}
}

// PollInterval is how often a watcher should look for what it was not told of. On SQLite that is all that other processes do.
func (s *Store) PollInterval() time.Duration {
	if s.fleet != nil {
		return time.Second
	}
	return 50 * time.Millisecond
}

// wakeAll is for when notices may have been missed.
func (s *Store) wakeAll() {
	s.changes.mu.Lock()
	watched := slices.Collect(maps.Keys(s.changes.watchers))
	s.changes.mu.Unlock()
	for _, id := range watched {
		s.Wake(id)
	}
}

// Wake wakes the run's watchers.
func (s *Store) Wake(id contracts.RunID) {
	s.changes.mu.Lock()
	defer s.changes.mu.Unlock()
	for wake := range s.changes.watchers[id] {
		select {
		case wake <- struct{}{}:
		default:
		}
	}
}
