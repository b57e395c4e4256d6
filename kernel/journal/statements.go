package journal

import (
	"context"
	"database/sql"
	"sync"
	"sync/atomic"
	"time"

	"github.com/halter-run/halter/contracts"
)

// statements runs queries on the readers' pool or the writer's connection,
// preparing each one once.
type statements struct {
	*dialect
	// outage is nil unless a query may be repeated; send, unless there is a fleet to dispatch runs to.
	outage *outage
	send   func(run contracts.RunID, machine string, at time.Time) error

	prepare  func(context.Context, string) (*sql.Stmt, error)
	prepared sync.Map // query to *sql.Stmt
	closed   atomic.Bool
}

func (s *statements) statement(query string, args []any) (*sql.Stmt, error) {
	if s.closed.Load() {
		return nil, ErrClosed
	}
	s.storable(args)
	if stmt, ok := s.prepared.Load(query); ok {
		return stmt.(*sql.Stmt), nil
	}
	stmt, err := s.prepare(context.Background(), s.reword(query))
	if err == nil {
		s.prepared.Store(query, stmt)
	}
	return stmt, err
}

func (s *statements) close() {
	s.closed.Store(true)
	for _, stmt := range s.prepared.Range {
		_ = stmt.(*sql.Stmt).Close()
	}
}

// change runs a statement and reports whether it touched a row.
func (s *statements) change(query string, args ...any) (bool, error) {
	stmt, err := s.statement(query, args)
	if err != nil {
		return false, err
	}
	result, err := stmt.Exec(args...)
	if err != nil {
		return false, err
	}
	n, err := result.RowsAffected()
	return n > 0, err
}

func (s *statements) exec(query string, args ...any) error {
	_, err := s.change(query, args...)
	return err
}

type scanner interface {
	Scan(into ...any) error
}

// oneRow is a query that runs when it is scanned.
type oneRow struct {
	on    *statements
	query string
	args  []any
}

func (s *statements) row(query string, args ...any) scanner { return oneRow{s, query, args} }

func (r oneRow) Scan(into ...any) error {
	return r.on.outage.ride(func() error {
		stmt, err := r.on.statement(r.query, r.args)
		if err != nil {
			return err
		}
		return stmt.QueryRow(r.args...).Scan(into...)
	})
}

// collect runs a query and scans each of its rows.
func collect[T any](s *statements, scan func(scanner, *T) error, query string, args ...any) (all []T, err error) {
	err = s.outage.ride(func() (err error) {
		all, err = collectOnce(s, scan, query, args)
		return err
	})
	return all, err
}

func collectOnce[T any](s *statements, scan func(scanner, *T) error, query string, args []any) ([]T, error) {
	stmt, err := s.statement(query, args)
	if err != nil {
		return nil, err
	}
	rows, err := stmt.Query(args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		var one T
		if err := scan(rows, &one); err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	return all, rows.Err()
}

// column scans a row of one value.
func column[T any](row scanner, into *T) error { return row.Scan(into) }
