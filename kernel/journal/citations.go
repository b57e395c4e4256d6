package journal

import (
	"github.com/halter-run/halter/contracts"
)

// Cite keeps a run from being deleted, for as long as citer rests on it.
func (s *Store) Cite(run contracts.RunID, citer string) error {
	return s.writer.do(synced, func(tx *statements) error { return cite(tx, run, citer) })
}

func cite(tx *statements, run contracts.RunID, citer string) error {
	if _, err := findRun(tx, run); err != nil {
		return err
	}
	return tx.exec(`INSERT INTO citations VALUES ($1, $2) ON CONFLICT DO NOTHING`, run, citer)
}

// forkCiter is the name under which a fork's thread cites its source, until it is deleted.
func forkCiter(thread contracts.ThreadID) string { return "the fork in thread " + string(thread) }

// citersOf returns, by thread, one thing that rests on one of its runs or their descendants.
func citersOf(tx *statements, threads []contracts.ThreadID) (map[contracts.ThreadID]string, error) {
	type citation struct {
		thread contracts.ThreadID
		citer  string
	}
	found, err := collect(tx, func(row scanner, c *citation) error { return row.Scan(&c.thread, &c.citer) }, `
		SELECT r.thread, min(c.citer) FROM runs r JOIN runs d ON d.root = r.id JOIN citations c ON c.run = d.id
		WHERE `+inThreads+` GROUP BY r.thread`, jsonArray(threads))
	citers := map[contracts.ThreadID]string{}
	for _, c := range found {
		citers[c.thread] = c.citer
	}
	return citers, err
}
