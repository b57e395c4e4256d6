package journal

import (
	"github.com/halter-run/halter/contracts"
)

// RequestCancel asks whoever holds or next claims an unfinished run to cancel it.
func (s *Store) RequestCancel(id contracts.RunID) error {
	return s.writer.do(synced, func(tx *statements) error {
		err := tx.exec(`UPDATE runs SET cancelling = TRUE WHERE id = $1 AND status IN ('queued', 'running', 'waiting')`, id)
		if err != nil {
			return err
		}
		return s.queueIfCancelling(tx, id)
	})
}

// queueIfCancelling hands a fleet's waiting run to the workers, since only the machine that has its files can end it.
func (s *Store) queueIfCancelling(tx *statements, id contracts.RunID) error {
	if s.fleet == nil {
		return nil
	}
	queued, err := tx.change(`UPDATE runs SET status = 'queued' WHERE id = $1 AND status = 'waiting' AND cancelling`, id)
	if !queued {
		return err
	}
	return dispatchQueued(tx, id)
}

// Cancelling returns the runs that owner holds and should cancel.
func (s *Store) Cancelling(owner string) ([]contracts.RunID, error) {
	return collect(s.reads, column[contracts.RunID], `SELECT id FROM runs WHERE owner = $1 AND cancelling AND status = 'running'`, owner)
}
