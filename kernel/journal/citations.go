package journal

import (
	"encoding/json"
	"time"

	"github.com/halter-run/halter/contracts"
)

// Cite keeps a run from being deleted, for as long as citer rests on it.
func (s *Store) Cite(run contracts.RunID, citer string) error {
	return s.writer.do(synced, func(tx *statements) error {
		if _, err := findRun(tx, run); err != nil {
			return err
		}
		return tx.exec(`INSERT INTO citations VALUES ($1, $2) ON CONFLICT DO NOTHING`, run, citer)
	})
}

// Uncite ends all of citer's citations.
func (s *Store) Uncite(citer string) error {
	return s.writer.do(committed, func(tx *statements) error {
		return tx.exec(`DELETE FROM citations WHERE citer = $1`, citer)
	})
}

// checkUncited refuses a thread if anything rests on one of its runs or their descendants.
func checkUncited(tx *statements, thread contracts.ThreadID) error {
	citers, err := collect(tx, column[string], `SELECT c.citer FROM runs r JOIN runs d ON d.root = r.id JOIN citations c ON c.run = d.id WHERE r.thread = $1 LIMIT 1`, thread)
	if err == nil && len(citers) > 0 {
		return Conflictf("thread %q is needed by %s", thread, citers[0])
	}
	return err
}

// QuietThreads returns the roots' threads in which nothing has been recorded since a time, newest first.
func (s *Store) QuietThreads(since time.Time) (quiet []contracts.ThreadID, err error) {
	old, err := collect(s.reads, column[contracts.ThreadID],
		`SELECT thread FROM runs WHERE parent = '' GROUP BY thread HAVING max(created_at) <= $1 ORDER BY max(number) DESC`, since.UnixMilli())
	if err != nil {
		return nil, err
	}
threads:
	for _, thread := range old {
		times, err := collect(s.reads, scanRecordTime,
			`SELECT last.body FROM runs r JOIN runs d ON d.root = r.id JOIN records last ON last.run = d.number AND last.seq = d.head_seq WHERE r.thread = $1`, thread)
		if err != nil {
			return nil, err
		}
		for _, at := range times {
			if at > since.UnixMilli() {
				continue threads
			}
		}
		quiet = append(quiet, thread)
	}
	return quiet, nil
}

func scanRecordTime(row scanner, at *int64) error {
	var stored []byte
	var b body
	err := row.Scan(&stored)
	_ = json.Unmarshal(expand(stored), &b) // a damaged run is as old as its start
	*at = b.At
	return err
}

// WithRoots gives use every root, and lets no process admit or change a run until it returns. It may call use again.
func (s *Store) WithRoots(use func([]Run) error) error {
	return s.writer.do(committed, func(tx *statements) error {
		roots, err := queryRuns(tx, `r.parent = ''`, `ASC`)
		if err != nil {
			return err
		}
		return use(roots)
	})
}

// Shrink gives the space of deleted runs back to the file system.
func (s *Store) Shrink() error {
	return s.tidy(`VACUUM; PRAGMA wal_checkpoint(TRUNCATE)`)
}
