// Package journal stores runs as append-only, hash-chained events, with the
// index tables that derive from them and change in the same transaction.
//
// Any number of processes may share a store: a SQLite file on one machine, or
// a PostgreSQL database on many. One of them writes at a time. Within one, a
// single writer batches the commits of all runs.
package journal

import (
	"database/sql"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgxpool"
)

// ErrNotFound is wrapped by the error for a run, thread, gate or secret that does not exist.
var ErrNotFound = errors.New("not found")

// ErrClosed is returned by a store that has been closed.
var ErrClosed = errors.New("the runtime is closed")

// Store is an open journal.
type Store struct {
	db      *sql.DB
	reads   *statements
	writer  *writer
	changes changes

	fleet   *pgxpool.Config // nil on SQLite
	machine string
}

func limitConnections(db *sql.DB) *sql.DB {
	const connections = 5 // the writer's, and some for readers
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	return db
}

// Close finishes the commits under way and closes the store.
func (s *Store) Close() error {
	err := s.writer.stop()
	s.reads.close()
	if s.fleet != nil {
		s.changes.stop()
	}
	return errors.Join(err, s.db.Close())
}

// Verify runs SQLite's own integrity check, and a synced write.
func (s *Store) Verify() error {
	report := "ok"
	if s.fleet == nil {
		if err := s.reads.row(`PRAGMA quick_check(1)`).Scan(&report); err != nil {
			return err
		}
	}
	if report != "ok" {
		return fmt.Errorf("the database is damaged: %s", report)
	}
	return s.writer.do(synced, func(tx *statements) error {
		return tx.exec(`UPDATE goose_db_version SET tstamp = CURRENT_TIMESTAMP WHERE version_id = 0`)
	})
}
