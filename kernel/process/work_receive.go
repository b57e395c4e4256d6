package process

import (
	"context"
	"slices"
	"time"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/journal"
)

// Receive takes up the runs that a fleet dispatches, until the worker drains.
// Scan finds those that it misses, and those that another worker could not drive.
func (w *Worker) Receive(failed func(error)) {
	for {
		err := w.supervisor.store.Receive(w.receiving, w.limit, w.deliver)
		if err == nil || w.receiving.Err() != nil {
			return
		}
		failed(err)
		select {
		case <-time.After(firstPause):
		case <-w.receiving.Done():
		}
	}
}

// deliver returns when the run's drive does, so that a busy worker is sent no more.
func (w *Worker) deliver(ctx context.Context, id contracts.RunID) {
	gates, _ := w.supervisor.store.PendingGates(id) // on an error, a scan finds it
	due := slices.ContainsFunc(gates, func(g journal.Gate) bool { return g.Kind == event.TimeGate && !g.Until.After(time.Now()) })

	w.mu.Lock()
	if w.jobs[id] == nil {
		w.jobs[id] = &job{id: id}
	}
	j := w.jobs[id]
	if j.pause > 0 { // letting go of a run that failed here dispatches it again
		w.mu.Unlock()
		return
	}
	j.due = j.due || due
	w.take(j)
	finished := j.finished
	w.mu.Unlock()
	select {
	case <-finished:
	case <-ctx.Done():
	}
}
