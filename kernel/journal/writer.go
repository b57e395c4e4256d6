package journal

import (
	"cmp"
	"runtime"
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
	done       sync.WaitGroup
}

// A committer has a database's one turn to write while it applies a batch. A
// write seldom fails, so rather than pay for a savepoint each, it leaves the
// failed one out and starts again.
type committer interface {
	commit(batch []*write) error
	close() error
}

// writer commits together whatever arrived while it was committing, which is
// what makes a sync for a hundred runs cost about as much as for one. A caller
// who finds it idle commits without waking another goroutine.
type writer struct {
	committer
	writes sync.WaitGroup

	mu      sync.Mutex
	queue   []*write
	busy    bool
	closing bool
}

func (w *writer) do(d durability, apply func(tx *statements) error) error {
	job := &write{durability: d, apply: apply}
	job.done.Add(1)
	w.mu.Lock()
	if w.closing {
		w.mu.Unlock()
		return ErrClosed
	}
	w.writes.Add(1)
	defer w.writes.Done()
	idle := !w.busy
	w.queue, w.busy = append(w.queue, job), true
	w.mu.Unlock()

	if idle && w.commitQueue() {
		go w.drain()
	}
	job.done.Wait()
	return job.err
}

// drain serves a crowd. Whoever is ready to run goes first, and so joins the batch.
func (w *writer) drain() {
	for more := true; more; {
		runtime.Gosched()
		more = w.commitQueue()
	}
}

// commitQueue reports whether more writes have arrived, which the caller must then see to.
func (w *writer) commitQueue() (more bool) {
	w.mu.Lock()
	batch := w.queue
	w.queue = nil
	w.mu.Unlock()

	err := w.commit(batch)
	for _, job := range batch {
		job.err = cmp.Or(job.err, err)
		job.done.Done()
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.busy = w.queue != nil
	return w.busy
}

func (w *writer) stop() error {
	w.mu.Lock()
	w.closing = true
	w.mu.Unlock()
	w.writes.Wait()
	return w.close()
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
