package process

import (
	"maps"
	"time"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/journal"
)

const (
	scanInterval = 200 * time.Millisecond
	// Courtesy is how long a run that another process queued is left to it. A
	// command that admits or approves a run in order to drive it claims it at once.
	Courtesy = time.Second
)

// Scan finds work in the journal until the worker has drained: roots that are
// queued, were left by a dead worker, or wait for a time that has come. It
// passes what it cannot read to failed, and goes on.
func (w *Worker) Scan(failed func(error)) {
	for {
		began := time.Now()
		pause := scanInterval
		if err := w.scan(began); err != nil && w.ctx.Err() == nil {
			failed(err)
			pause = firstPause
		}
		rest := 20 * time.Since(began) // a large journal gets at most a twentieth of a core
		if w.supervisor.store.Machine() != "" {
			rest = min(rest, time.Second) // the time may have gone on waiting for the database to come back
		}
		select {
		case <-time.After(max(pause, rest)):
		case <-w.ctx.Done():
			return
		}
	}
}

func (w *Worker) scan(now time.Time) error {
	found, err := w.supervisor.needingWork(now)
	if err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	seen := map[contracts.RunID]bool{}
	for _, run := range found {
		j := w.jobs[run.ID]
		if j == nil {
			j = &job{id: run.ID, notBefore: w.supervisor.leftUntil(run, now)}
			w.jobs[run.ID] = j
		}
		seen[run.ID] = true
		if !j.taken && !now.Before(j.notBefore) {
			j.due = run.Status == event.Waiting
			w.take(j)
		}
	}
	maps.DeleteFunc(w.jobs, func(id contracts.RunID, j *job) bool { return !j.taken && !seen[id] })
	return nil
}

// leftUntil returns when a run that is first seen now may be taken. A fleet's journal knows if anyone means to claim it.
func (s *Supervisor) leftUntil(run journal.Run, now time.Time) time.Time {
	switch {
	case run.Status != event.Queued:
		return time.Time{}
	case s.store.Machine() != "":
		return run.LeaseUntil
	}
	return now.Add(Courtesy)
}
