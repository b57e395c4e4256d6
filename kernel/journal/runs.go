package journal

import (
	"cmp"
	"encoding/json"
	"iter"
	"math"
	"time"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
)

// Run is a run's entry in the index.
type Run struct {
	ID        contracts.RunID
	Thread    contracts.ThreadID
	Scope     string
	Parent    contracts.RunID // empty for a root
	Root      contracts.RunID
	Title     string // the start of the task
	Model     string
	Loop      string
	Dir       string
	CreatedAt time.Time

	Status  event.Status
	Outcome event.Outcome
	Usage   event.Usage // with its descendants'
	// Cancelling means that whoever drives it next will end it.
	Cancelling bool

	Owner      string    // the worker that holds its lease, if any
	LeaseUntil time.Time // by this machine's clock; for a fleet's queued run, the end of its courtesy
	// Machine has the run's stage and undo data. It is empty on SQLite, and for a run that may go anywhere.
	Machine string

	number int64
}

// inSubtree joins each run r to itself and its descendants d.
const inSubtree = `d.root = r.root AND substr(d.lineage, 1, length(r.lineage)) = r.lineage`

func queryRuns(s *statements, where, order string, args ...any) ([]Run, error) {
	return collect(s, scanRun, `
		SELECT r.number, r.id, r.thread, r.scope, r.parent, r.root, r.title, r.model, r.loop, r.dir, r.created_at,
			r.status, r.cancelling, r.outcome, coalesce(r.owner, ''), r.lease_until, `+s.clock+`, r.machine,
			sum(d.model_calls), sum(d.tool_calls), sum(d.input_tokens), sum(d.output_tokens), sum(d.cost), sum(d.unpriced)
		FROM runs r JOIN runs d ON `+inSubtree+` WHERE `+where+` GROUP BY r.number ORDER BY r.number `+order, args...)
}

func scanRun(row scanner, r *Run) error {
	var created, leaseUntil, clock int64
	var outcome []byte
	u := &r.Usage
	err := row.Scan(&r.number, &r.ID, &r.Thread, &r.Scope, &r.Parent, &r.Root, &r.Title, &r.Model, &r.Loop, &r.Dir, &created,
		&r.Status, &r.Cancelling, &outcome, &r.Owner, &leaseUntil, &clock, &r.Machine,
		&u.ModelCalls, &u.ToolCalls, &u.InputTokens, &u.OutputTokens, &u.Cost, &u.Unpriced)
	if err != nil {
		return err
	}
	r.CreatedAt, r.LeaseUntil = time.UnixMilli(created), time.UnixMilli(leaseUntil)
	if clock != 0 {
		r.LeaseUntil = time.Now().Add(time.Duration(leaseUntil-clock) * time.Millisecond)
	}
	if err := json.Unmarshal(outcome, &r.Outcome); err != nil {
		// One bad row must not hide every other run from a list.
		r.Outcome.Failure = contracts.Failf(contracts.JournalDamaged, "%v", &DamagedError{r.ID, "its outcome is unreadable"})
	}
	return nil
}

func findRun(s *statements, id contracts.RunID) (Run, error) {
	runs, err := queryRuns(s, `r.id = $1`, `ASC`, id)
	if err != nil {
		return Run{}, err
	}
	if len(runs) == 0 {
		return Run{}, notFound("run", string(id))
	}
	return runs[0], nil
}

// Run returns one run.
func (s *Store) Run(id contracts.RunID) (Run, error) { return findRun(s.reads, id) }

// Status returns where a run stands, for much less than Run costs.
func (s *Store) Status(id contracts.RunID) (status event.Status, err error) {
	err = s.reads.row(`SELECT status FROM runs WHERE id = $1`, id).Scan(&status)
	return status, missing(err, "run", string(id))
}

// Pages are the parts of a long list, each read when it is wanted. An error is the last.
type Pages = iter.Seq2[[]Run, error]

// pages reads up to limit runs, or all if that is 0. read is given the number of the last run so far, at first from.
func pages(from int64, limit int, read func(last int64, count int) ([]Run, error)) Pages {
	const pageSize = 1000
	return func(yield func([]Run, error) bool) {
		for last, left := from, cmp.Or(limit, math.MaxInt); left > 0; left -= pageSize {
			page, err := read(last, min(left, pageSize))
			if len(page) == 0 && err == nil || !yield(page, err) || err != nil || len(page) < pageSize {
				return
			}
			last = page[len(page)-1].number
		}
	}
}

// Roots yields the newest runs that have no parent: of one scope or, if scope
// is nil, of all but the trials'; older than before, unless that is empty; and
// all of them if limit is 0.
func (s *Store) Roots(scope *string, before contracts.RunID, limit int) Pages {
	from := int64(math.MaxInt64)
	if before != "" {
		if err := s.reads.row(`SELECT number FROM runs WHERE id = $1`, before).Scan(&from); err != nil {
			return func(yield func([]Run, error) bool) { yield(nil, missing(err, "run", string(before))) }
		}
	}
	inScope, named := `scope <> $3`, TrialScope
	if scope != nil {
		inScope, named = `scope = $3`, *scope
	}
	return pages(from, limit, func(last int64, count int) ([]Run, error) {
		return queryRuns(s.reads, `r.number IN (SELECT number FROM runs WHERE parent = '' AND number < $2 AND `+inScope+` ORDER BY number DESC LIMIT $1)`,
			`DESC`, count, last, named)
	})
}

// Gated yields the roots whose tree has a gate pending, oldest first.
func (s *Store) Gated() Pages {
	return pages(0, 0, func(last int64, count int) ([]Run, error) {
		return queryRuns(s.reads, `r.number IN (SELECT number FROM runs WHERE id IN (SELECT root FROM gates WHERE answer = 'pending') AND number > $2 ORDER BY number LIMIT $1)`,
			`ASC`, count, last)
	})
}

// Unfinished returns the roots that are queued or running, oldest first.
func (s *Store) Unfinished() ([]Run, error) {
	return queryRuns(s.reads, `r.parent = '' AND r.status IN ('queued', 'running')`, `ASC`)
}

// Thread returns a thread's runs, oldest first.
func (s *Store) Thread(id contracts.ThreadID) ([]Run, error) { return threadRuns(s.reads, id) }

func threadRuns(s *statements, id contracts.ThreadID) ([]Run, error) {
	return queryRuns(s, `r.thread = $1`, `ASC`, id)
}

// Tree returns a root and all its descendants, oldest first.
func (s *Store) Tree(root contracts.RunID) ([]Run, error) {
	return queryRuns(s.reads, `r.root = $1`, `ASC`, root)
}

// Children returns the runs that a run has spawned, oldest first.
func (s *Store) Children(parent Run) ([]Run, error) {
	return queryRuns(s.reads, `r.root = $1 AND r.parent = $2`, `ASC`, parent.Root, parent.ID)
}
