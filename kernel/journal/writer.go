package journal

import (
	"sync"
)

// durability is how far a write must get before its caller goes on.
type durability bool

const (
	committed durability = false // it survives the death of the process
	synced    durability = true  // it survives the loss of power
)

// A write is one caller's share of a transaction. If apply fails, that share
// alone is rolled back.
type write struct {
	durability durability
	apply      func(tx *statements) error
	err        error
	done       chan struct{}
}

// A committer has a database's one turn to write while it applies a batch. A
// write seldom fails, so rather than pay for a savepoint each, it leaves the
// failed one out and starts again.
type committer interface {
	commit(batch []*write) error
	close() error
}

// writer commits together whatever arrived while it was committing, which is
// what makes a sync for a hundred runs cost about as much as for one.
type writer struct {
	committer
	stopped chan struct{}

	mu      sync.Mutex
	arrived sync.Cond
	queue   []*write
	closing bool
}

func startWriter(c committer) *writer {
	w := &writer{committer: c, stopped: make(chan struct{})}
	w.arrived.L = &w.mu
	go w.run()
	return w
}

func (w *writer) do(d durability, apply func(tx *statements) error) error {
	job := &write{durability: d, apply: apply, done: make(chan struct{})}
	w.mu.Lock()
	if w.closing {
		w.mu.Unlock()
		return ErrClosed
	}
	w.queue = append(w.queue, job)
	w.mu.Unlock()
	w.arrived.Signal()
	<-job.done
	return job.err
}

func (w *writer) stop() error {
	w.mu.Lock()
	w.closing = true
	w.mu.Unlock()
	w.arrived.Signal()
	<-w.stopped
	return w.close()
}

func (w *writer) run() {
	defer close(w.stopped)
	for batch := w.take(); batch != nil; batch = w.take() {
		err := w.commit(batch)
		for _, job := range batch {
			if job.err == nil {
				job.err = err
			}
			close(job.done)
		}
	}
}

// take waits for writes, and returns nil when there will be no more.
func (w *writer) take() []*write {
	w.mu.Lock()
	defer w.mu.Unlock()
	for w.queue == nil && !w.closing {
		w.arrived.Wait()
	}
	batch := w.queue
	w.queue = nil
	return batch
}

// applyAll stops at the first write that fails, and returns it.
func applyAll(tx *statements, batch []*write) (failed *write) {
	for _, job := range batch {
		if job.err != nil {
			continue
		}
		if job.err = job.apply(tx); job.err != nil {
			return job
		}
	}
	return nil
}
