package journal

import (
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
)

// ErrConflict is wrapped by the error for a request that the present state forbids.
var ErrConflict = errors.New("conflict")

type conflict string

func (c conflict) Error() string { return string(c) }
func (conflict) Unwrap() error   { return ErrConflict }

// Conflictf returns an ErrConflict with a message of its own.
func Conflictf(format string, args ...any) error { return conflict(fmt.Sprintf(format, args...)) }

// Admission is a new run.
type Admission struct {
	Spec event.Spec
	// Task is the run's first message.
	Task *contracts.Message
	// After is the run that the caller took for the thread's latest, if any.
	After contracts.RunID
	// A second admission with this Key, in this scope, returns the first run if
	// Request is the same too, and is refused if not.
	Key     string
	Request event.Digest
}

// Admit adds a queued run, and returns once it is synced.
func (s *Store) Admit(a Admission) (contracts.RunID, error) {
	id := contracts.RunID(event.NewID())
	first, err := seal(genesis(id), []event.Event{
		{Admitted: &a.Spec},
		{Told: &event.Told{From: event.FromTask}, Message: a.Task},
	}, nil)
	if err != nil {
		return "", err
	}
	var admitted contracts.RunID
	err = s.writer.do(synced, func(tx *statements) (err error) {
		if admitted, err = keyedRun(tx, a); admitted != "" || err != nil {
			return err
		}
		if err := checkThread(tx, a); err != nil {
			return err
		}
		if fork := a.Spec.Fork; fork != nil {
			if err := cite(tx, fork.Run, forkCiter(a.Spec.Thread)); err != nil {
				return err
			}
		}
		lease, err := insertRun(tx, id, a, first)
		if err != nil {
			return err
		}
		admitted = id
		if err := first.insert(tx, lease); err != nil || s.fleet == nil {
			return err
		}
		if err := followStage(tx, id, a.Spec.Thread); err != nil {
			return err
		}
		return dispatchQueued(tx, id)
	})
	return admitted, err
}

// Keyed returns the run that was admitted under a's key before, if any.
func (s *Store) Keyed(a Admission) (contracts.RunID, error) { return keyedRun(s.reads, a) }

func keyedRun(s *statements, a Admission) (id contracts.RunID, err error) {
	if a.Key == "" {
		return "", nil
	}
	var request event.Digest
	err = s.row(`SELECT id, request FROM runs WHERE scope = $1 AND key = $2`, a.Spec.Scope, a.Key).Scan(&id, &request)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return "", nil
	case err == nil && request != a.Request:
		return "", Conflictf("the idempotency key %q was used for a different request, run %s", a.Key, id)
	}
	return id, err
}

func checkThread(tx *statements, a Admission) error {
	now, err := tx.now()
	if err != nil {
		return err
	}
	var latest Run
	var held bool
	err = tx.row(`SELECT id, scope, parent, status, owner IS NOT NULL AND lease_until > $2 FROM runs WHERE thread = $1 ORDER BY number DESC LIMIT 1`,
		a.Spec.Thread, now.UnixMilli()).Scan(&latest.ID, &latest.Scope, &latest.Parent, &latest.Status, &held)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return nil
	case err != nil:
		return err
	case latest.Scope != a.Spec.Scope:
		return Conflictf("thread %q belongs to another scope", a.Spec.Thread)
	case latest.Parent != "":
		return Conflictf("thread %q belongs to a subagent of run %s", a.Spec.Thread, latest.Parent)
	case !latest.Status.Final():
		return Conflictf("thread %q has a run that is %s: resume, steer or cancel run %s", a.Spec.Thread, latest.Status, latest.ID)
	case held || latest.ID != a.After:
		return Conflictf("thread %q is in use by run %s: try again", a.Spec.Thread, latest.ID)
	}
	return nil
}

func insertRun(tx *statements, id contracts.RunID, a Admission, first *record) (*Lease, error) {
	lease := &Lease{Run: id, root: id, scope: a.Spec.Scope}
	var lineage, dir string
	if a.Spec.Parent != "" {
		if err := tx.row(`SELECT root, lineage FROM runs WHERE id = $1`, a.Spec.Parent).Scan(&lease.root, &lineage); err != nil {
			return nil, missing(err, "run", string(a.Spec.Parent))
		}
	}
	if a.Spec.Workspace != nil {
		dir = a.Spec.Workspace.Dir
	}
	title, _, _ := strings.Cut(strings.TrimSpace(a.Task.Text()), "\n")
	return lease, tx.row(`
		INSERT INTO runs (id, thread, scope, parent, root, lineage, title, model, loop, dir, created_at, key, request, status, head_hash)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, nullif($12, ''), $13, 'queued', $14) RETURNING number`,
		id, a.Spec.Thread, a.Spec.Scope, a.Spec.Parent, lease.root, lineage+string(id)+"/", fmt.Sprintf("%.120s", strings.TrimSpace(title)),
		a.Spec.Models.Main, a.Spec.Loop, dir, first.at.UnixMilli(), a.Key, a.Request, first.hash).Scan(&lease.number)
}
