package journal

import (
	"cmp"
	"encoding/json"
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

	Owner      string    // the worker that holds its lease, if any
	LeaseUntil time.Time // by this machine's clock
	// Machine has the run's stage and undo data. It is empty on SQLite, and for a run that may go anywhere.
	Machine string
}

// inSubtree joins each run r to itself and its descendants d.
const inSubtree = `d.root = r.root AND substr(d.lineage, 1, length(r.lineage)) = r.lineage`

func queryRuns(s *statements, where, order string, args ...any) ([]Run, error) {
	return collect(s, scanRun, `
		SELECT r.id, r.thread, r.scope, r.parent, r.root, r.title, r.model, r.loop, r.dir, r.created_at,
			r.status, r.outcome, coalesce(r.owner, ''), r.lease_until, `+s.clock+`, r.machine,
			sum(d.model_calls), sum(d.tool_calls), sum(d.input_tokens), sum(d.output_tokens), sum(d.cost), sum(d.unpriced)
		FROM runs r JOIN runs d ON `+inSubtree+` WHERE `+where+` GROUP BY r.number ORDER BY r.number `+order, args...)
}

func scanRun(row scanner, r *Run) error {
	var created, leaseUntil, clock int64
	var outcome []byte
	u := &r.Usage
	err := row.Scan(&r.ID, &r.Thread, &r.Scope, &r.Parent, &r.Root, &r.Title, &r.Model, &r.Loop, &r.Dir, &created,
		&r.Status, &outcome, &r.Owner, &leaseUntil, &clock, &r.Machine,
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

// Roots returns the newest runs that have no parent: of one scope or, if scope
// is nil, of all but the trials'; older than before, unless that is empty; and
// all of them if limit is 0.
func (s *Store) Roots(scope *string, before contracts.RunID, limit int) ([]Run, error) {
	number := int64(math.MaxInt64)
	if before != "" {
		if err := s.reads.row(`SELECT number FROM runs WHERE id = $1`, before).Scan(&number); err != nil {
			return nil, missing(err, "run", string(before))
		}
	}
	inScope, named := `r.scope <> $3`, TrialScope
	if scope != nil {
		inScope, named = `r.scope = $3`, *scope
	}
	return queryRuns(s.reads, `r.parent = '' AND r.number < $2 AND `+inScope, `DESC LIMIT $1`, cmp.Or(limit, math.MaxInt32), number, named)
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
