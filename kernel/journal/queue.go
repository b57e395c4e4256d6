package journal

import "github.com/halter-run/halter/contracts"

// Enqueue queues a run that waits, so that a worker looks at its gates afresh.
func (s *Store) Enqueue(id contracts.RunID) error {
	return s.writer.do(synced, func(tx *statements) error {
		return tx.exec(`UPDATE runs SET status = 'queued' WHERE id = $1 AND status = 'waiting'`, id)
	})
}

// Gated returns the roots whose tree has a gate pending, oldest first.
func (s *Store) Gated() ([]Run, error) {
	return queryRuns(s.reads, `r.id IN (SELECT root FROM gates WHERE answer = 'pending')`, `ASC`)
}
