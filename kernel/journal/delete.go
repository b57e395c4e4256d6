package journal

import (
	"time"

	"github.com/halter-run/halter/contracts"
)

// DeleteThread removes a thread's runs, their descendants, and the content that
// no other run uses. It refuses while one of them is unfinished or held, and
// returns the roots that it removed. What they spent still counts for its day.
func (s *Store) DeleteThread(id contracts.ThreadID) (roots []Run, err error) {
	err = s.writer.do(synced, func(tx *statements) (err error) {
		if roots, err = threadRuns(tx, id); err != nil {
			return err
		}
		if len(roots) == 0 {
			return notFound("thread", string(id))
		}
		if err := s.CheckHere(lastPinned(roots)); err != nil {
			return err
		}
		if err := checkUncited(tx, id); err != nil {
			return err
		}
		for _, r := range roots {
			switch {
			case r.Parent != "":
				return Conflictf("thread %q belongs to a subagent, and goes with the thread of run %s", id, r.Root)
			case !r.Status.Final() || r.Owner != "" && r.LeaseUntil.After(time.Now()):
				return Conflictf("thread %q has a run that is not over: cancel run %s first", id, r.ID)
			}
			if err := deleteTree(tx, r.ID); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	// The write-ahead log still has the pages as they were.
	return roots, s.tidy(`PRAGMA wal_checkpoint(TRUNCATE)`)
}

func deleteTree(tx *statements, root contracts.RunID) error {
	const numbers = `(SELECT number FROM runs WHERE root = $1)`
	for _, statement := range []string{
		`DELETE FROM contents WHERE digest IN (SELECT digest FROM content_uses WHERE run IN ` + numbers + `)
			AND NOT EXISTS (SELECT 1 FROM content_uses u WHERE u.digest = contents.digest AND u.run NOT IN ` + numbers + `)`,
		`DELETE FROM content_uses WHERE run IN ` + numbers,
		`DELETE FROM records WHERE run IN ` + numbers,
		`DELETE FROM inputs WHERE thread IN (SELECT thread FROM runs WHERE root = $1)`,
		`DELETE FROM gates WHERE root = $1`,
		`DELETE FROM runs WHERE root = $1`,
	} {
		if err := tx.exec(statement, root); err != nil {
			return err
		}
	}
	return nil
}
