package journal

import (
	"time"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
)

// Enqueue queues a run that waits, so that a worker looks at its gates afresh.
func (s *Store) Enqueue(id contracts.RunID) error {
	return s.writer.do(synced, func(tx *statements) error { return enqueue(tx, id) })
}

func enqueue(tx *statements, id contracts.RunID) error {
	queued, err := tx.change(`UPDATE runs SET status = 'queued' WHERE id = $1 AND status = 'waiting'`, id)
	if !queued {
		return err
	}
	return dispatchQueued(tx, id)
}

func dispatchQueued(tx *statements, id contracts.RunID) error {
	return dispatchIf(tx, id, event.Queued, time.Time{})
}

// dispatchIf sends a root that has the given status to the fleet's workers, now
// or at a time. Trials are left to their evaluation.
func dispatchIf(tx *statements, id contracts.RunID, status event.Status, at time.Time) error {
	if tx.send == nil {
		return nil
	}
	var machine string
	err := tx.row(`SELECT machine FROM runs WHERE id = $1 AND status = $2 AND parent = '' AND scope <> $3`, id, status, TrialScope).Scan(&machine)
	if err != nil {
		return unlessAbsent(err)
	}
	return tx.send(id, machine, at)
}

// EndCourtesy says that this process will claim no more runs, so those that it queues go to the fleet's workers at once.
func (s *Store) EndCourtesy() {
	if c, inFleet := s.writer.committer.(*postgresCommitter); inFleet {
		c.courtesy.Store(0)
	}
}
