package journal

import (
	"cmp"
	"math"

	"github.com/halter-run/halter/contracts"
)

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

// RootsBefore is Roots, for those that are older than a run.
func (s *Store) RootsBefore(id contracts.RunID, scope *string, limit int) ([]Run, error) {
	var number int64
	if err := s.reads.row(`SELECT number FROM runs WHERE id = $1`, id).Scan(&number); err != nil {
		return nil, missing(err, "run", string(id))
	}
	where, named := `r.scope <> $3`, TrialScope
	if scope != nil {
		where, named = `r.scope = $3`, *scope
	}
	return queryRuns(s.reads, `r.parent = '' AND r.number < $2 AND `+where, `DESC LIMIT $1`, cmp.Or(limit, math.MaxInt32), number, named)
}
