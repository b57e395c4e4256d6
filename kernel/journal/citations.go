package journal

import (
	"time"

	"github.com/halter-run/halter/contracts"
)

// Cite keeps a run from being deleted, for as long as citer rests on it.
func (s *Store) Cite(run contracts.RunID, citer string) error {
	return s.writer.do(synced, func(tx *statements) error {
		return tx.exec(`INSERT INTO citations VALUES ($1, $2) ON CONFLICT DO NOTHING`, run, citer)
	})
}

// Uncite ends all of citer's citations.
func (s *Store) Uncite(citer string) error {
	return s.writer.do(committed, func(tx *statements) error {
		return tx.exec(`DELETE FROM citations WHERE citer = $1`, citer)
	})
}

// Citers returns what rests on any of a thread's runs.
func (s *Store) Citers(thread contracts.ThreadID) ([]string, error) {
	return collect(s.reads, column[string], `SELECT DISTINCT c.citer FROM citations c JOIN runs r ON r.id = c.run WHERE r.thread = $1`, thread)
}

// QuietThreads returns the roots' threads in which no run has begun since the given time, newest first.
func (s *Store) QuietThreads(since time.Time) ([]contracts.ThreadID, error) {
	return collect(s.reads, column[contracts.ThreadID],
		`SELECT thread FROM runs WHERE parent = '' GROUP BY thread HAVING max(created_at) <= $1 ORDER BY max(number) DESC`, since.UnixMilli())
}

// Shrink gives the space of deleted runs back to the file system.
func (s *Store) Shrink() error {
	_, err := s.db.Exec(`VACUUM; PRAGMA wal_checkpoint(TRUNCATE)`)
	return err
}
