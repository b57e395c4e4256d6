package journal

import (
	"context"
	"database/sql"
	"errors"
	"slices"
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

// writer commits together whatever arrived while it was committing, which is
// what makes a sync for a hundred runs cost about as much as for one.
type writer struct {
	conn    *sql.Conn
	tx      *statements
	mode    durability
	stopped chan struct{}

	mu      sync.Mutex
	arrived sync.Cond
	queue   []*write
	closing bool
}

func startWriter(db *sql.DB) (*writer, error) {
	conn, err := db.Conn(context.Background())
	if err != nil {
		return nil, err
	}
	w := &writer{conn: conn, tx: &statements{prepare: conn.PrepareContext}, stopped: make(chan struct{})}
	w.arrived.L = &w.mu
	if err := w.setMode(synced); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	go w.run()
	return w, nil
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
	w.tx.close()
	return w.conn.Close()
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

// commit tries the batch as a whole. A write seldom fails, so rather than pay
// for a savepoint each, it leaves the failed one out and starts again.
func (w *writer) commit(batch []*write) error {
	needed := durability(slices.ContainsFunc(batch, func(job *write) bool { return job.durability == synced }))
	if needed != w.mode {
		if err := w.setMode(needed); err != nil {
			return err
		}
	}
	for {
		if err := w.tx.exec(`BEGIN IMMEDIATE`); err != nil {
			return err
		}
		var err error
		if w.applyAll(batch) {
			if err = w.tx.exec(`COMMIT`); err == nil {
				return nil
			}
		}
		_ = w.tx.exec(`ROLLBACK`) // some errors have rolled back already
		if err != nil {
			return err
		}
	}
}

func (w *writer) applyAll(batch []*write) bool {
	for _, job := range batch {
		if job.err != nil {
			continue
		}
		if job.err = job.apply(w.tx); job.err != nil {
			return false
		}
	}
	return true
}

func (w *writer) setMode(d durability) error {
	pragma := `PRAGMA synchronous = NORMAL`
	if d == synced {
		pragma = `PRAGMA synchronous = FULL`
	}
	// A pragma acts when it is prepared, so this one cannot be kept.
	_, err := w.conn.ExecContext(context.Background(), pragma)
	if err == nil {
		w.mode = d
	}
	return err
}
