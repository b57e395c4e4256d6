package journal

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/halter-run/halter/contracts"
)

// One transaction deletes at most this many threads, and no more once their runs
// have made this many calls, so that other processes soon get their turn to write.
const (
	threadsPerDeletion = 500
	callsPerDeletion   = 5000
)

// Deletion is what became of a thread that was to be deleted.
type Deletion struct {
	Thread contracts.ThreadID
	// Roots are empty if there was no such thread, or it had not been quiet.
	Roots []Run
	// Refusal says why it is still there.
	Refusal error
}

// DeleteThreads deals with the first of the threads and as many more as suit one
// transaction. It removes their runs, their descendants, and the content that no
// other run uses; what they spent still counts for its day. It passes over a thread
// that has recorded anything after quietSince, unless that is zero. It refuses
// one that is unfinished, held or cited, or that object finds a reason to keep.
// It calls vacate for each that goes, before a new thread can take its name. Both
// may be called again. Follow it with Shrink or Scrub.
func (s *Store) DeleteThreads(
	ids []contracts.ThreadID, quietSince time.Time, object func(roots []Run) error, vacate func(Deletion) error,
) (done []Deletion, err error) {
	ids = ids[:min(len(ids), threadsPerDeletion)]
	err = s.writer.do(synced, func(tx *statements) error {
		threads, err := quietThreads(tx, ids, quietSince)
		if err != nil {
			return err
		}
		citers, err := citersOf(tx, ids)
		if err != nil {
			return err
		}
		var doomed []Run
		done = nil
		for calls := 0; len(done) < len(ids) && calls < callsPerDeletion; {
			d := Deletion{Thread: ids[len(done)], Roots: threads[ids[len(done)]]}
			if d.Refusal = object(d.Roots); d.Refusal == nil {
				d.Refusal = s.checkDeletable(d, citers[d.Thread])
			}
			if d.Refusal == nil && len(d.Roots) > 0 {
				d.Refusal = vacate(d)
			}
			if done = append(done, d); d.Refusal == nil {
				doomed = append(doomed, d.Roots...)
				for _, r := range d.Roots {
					calls += r.Usage.ModelCalls + r.Usage.ToolCalls
				}
			}
		}
		return deleteTrees(tx, doomed)
	})
	return done, err
}

// inThreads picks the runs r of the threads in the JSON array $1.
const inThreads = `r.thread IN (SELECT value FROM json_each($1))`

func jsonArray[T ~string](texts []T) string {
	names := make([]string, len(texts))
	for i, text := range texts {
		names[i] = storableText(string(text))
	}
	encoded, _ := json.Marshal(names) // any string can be encoded
	return string(encoded)
}

// quietThreads returns the roots of those threads that have recorded nothing after since.
func quietThreads(tx *statements, ids []contracts.ThreadID, since time.Time) (map[contracts.ThreadID][]Run, error) {
	runs, err := queryRuns(tx, inThreads, `ASC`, jsonArray(ids))
	threads := map[contracts.ThreadID][]Run{}
	for _, r := range runs {
		threads[r.Thread] = append(threads[r.Thread], r)
	}
	if err != nil || since.IsZero() {
		return threads, err
	}
	type lastRecord struct {
		thread contracts.ThreadID
		body   []byte
	}
	records, err := collect(tx, func(row scanner, last *lastRecord) error { return row.Scan(&last.thread, &last.body) }, `
		SELECT r.thread, (SELECT body FROM records WHERE run = d.number AND seq = d.head_seq)
		FROM runs r JOIN runs d ON d.root = r.id WHERE `+inThreads, jsonArray(ids))
	for _, last := range records {
		if recordTime(last.body) > since.UnixMilli() {
			delete(threads, last.thread)
		}
	}
	return threads, err
}

func (s *Store) checkDeletable(d Deletion, citer string) error {
	if err := s.CheckHere(lastPinned(d.Roots)); err != nil || len(d.Roots) == 0 {
		return err
	}
	if citer != "" {
		return Conflictf("thread %q is needed by %s", d.Thread, citer)
	}
	for _, r := range d.Roots {
		switch {
		case r.Parent != "":
			return Conflictf("thread %q belongs to a subagent, and goes with the thread of run %s", d.Thread, r.Root)
		case !r.Status.Final() || r.Owner != "" && r.LeaseUntil.After(time.Now()):
			return Conflictf("thread %q has a run that is not over: cancel run %s first", d.Thread, r.ID)
		}
	}
	return nil
}

func deleteTrees(tx *statements, roots []Run) error {
	if len(roots) == 0 {
		return nil
	}
	var ids, citers []string
	for _, r := range roots {
		ids, citers = append(ids, string(r.ID)), append(citers, forkCiter(r.Thread))
	}
	const (
		listed  = `(SELECT value FROM json_each($1))`
		inTrees = ` FROM runs WHERE root IN ` + listed
		numbers = `(SELECT number` + inTrees + `)`
	)
	for _, statement := range []string{
		`DELETE FROM contents WHERE digest IN (SELECT digest FROM content_uses WHERE run IN ` + numbers + `)
			AND NOT EXISTS (SELECT 1 FROM content_uses u WHERE u.digest = contents.digest AND u.run NOT IN ` + numbers + `)`,
		`DELETE FROM content_uses WHERE run IN ` + numbers,
		`DELETE FROM records WHERE run IN ` + numbers,
		`DELETE FROM inputs WHERE thread IN (SELECT thread` + inTrees + `)`,
		`DELETE FROM trial_scores WHERE run IN ` + listed,
		`DELETE FROM gates WHERE root IN ` + listed,
		`DELETE` + inTrees,
	} {
		if err := tx.exec(statement, jsonArray(ids)); err != nil {
			return err
		}
	}
	return tx.exec(`DELETE FROM citations WHERE citer IN `+listed, jsonArray(slices.Compact(citers)))
}

// OldThreads returns the roots' threads in which no run has begun since a time, newest first.
func (s *Store) OldThreads(since time.Time) ([]contracts.ThreadID, error) {
	return collect(s.reads, column[contracts.ThreadID],
		`SELECT thread FROM runs WHERE parent = '' GROUP BY thread HAVING max(created_at) <= $1 ORDER BY max(number) DESC`, since.UnixMilli())
}

// Workspace is a folder as the runs of one scope use it.
type Workspace struct{ Scope, Dir string }

// WithWorkspaces gives use the workspaces of all runs but the finished ones in the idle threads,
// and lets no process admit or change a run until it returns. It may call use again.
func (s *Store) WithWorkspaces(idle []contracts.ThreadID, use func([]Workspace) error) error {
	return s.writer.do(committed, func(tx *statements) error {
		used, err := collect(tx, func(row scanner, w *Workspace) error { return row.Scan(&w.Scope, &w.Dir) }, `
			SELECT DISTINCT scope, dir FROM runs r
			WHERE parent = '' AND (status IN ('queued', 'running', 'waiting') OR NOT `+inThreads+`)`, jsonArray(idle))
		if err != nil {
			return err
		}
		return use(used)
	})
}

// Scrub empties the write-ahead log, which still has deleted pages as they were.
func (s *Store) Scrub() error { return s.tidy(`PRAGMA wal_checkpoint(TRUNCATE)`) }

// Shrink is Scrub, and gives the space of deleted runs back to the file system
// if that is a quarter of the file. Less is not worth rewriting it all for.
func (s *Store) Shrink() error {
	if s.fleet != nil {
		return nil
	}
	var worthIt bool
	err := s.reads.row(`SELECT 4 * freelist_count >= page_count FROM pragma_freelist_count, pragma_page_count`).Scan(&worthIt)
	if err == nil && worthIt {
		err = s.tidy(`VACUUM`)
	}
	if err != nil {
		return err
	}
	return s.Scrub()
}
