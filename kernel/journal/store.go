// Package journal stores runs as append-only, hash-chained events, with the
// index tables that derive from them and change in the same transaction.
//
// Any number of processes may share a store. Within one, a single writer
// batches the commits of all runs.
package journal

import (
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	_ "modernc.org/sqlite" // the database/sql driver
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
}

// Open opens the journal in dir, creating or migrating it if need be.
func Open(dir string) (*Store, error) {
	path := filepath.Join(dir, "journal.db")
	store, err := open(path)
	if err != nil {
		return nil, fmt.Errorf("open the journal %s: %w", path, err)
	}
	return store, nil
}

func open(path string) (*Store, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	source := url.URL{Scheme: "file", Path: path, RawQuery: "_pragma=busy_timeout(60000)&_pragma=secure_delete(on)"}
	db, err := sql.Open("sqlite", source.String())
	if err != nil {
		return nil, err
	}
	const connections = 5 // the writer's, and some for readers
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	if err := migrate(db, path); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	w, err := startWriter(db)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &Store{db: db, reads: &statements{prepare: db.PrepareContext}, writer: w}, nil
}

// Close finishes the commits under way and closes the store.
func (s *Store) Close() error {
	err := s.writer.stop()
	s.reads.close()
	return errors.Join(err, s.db.Close())
}

// Verify runs the database's own integrity check and a synced write.
func (s *Store) Verify() error {
	var report string
	if err := s.reads.row(`PRAGMA quick_check(1)`).Scan(&report); err != nil {
		return err
	}
	if report != "ok" {
		return fmt.Errorf("the database is damaged: %s", report)
	}
	return s.writer.do(synced, func(tx *statements) error {
		return tx.exec(`UPDATE goose_db_version SET tstamp = CURRENT_TIMESTAMP WHERE version_id = 0`)
	})
}
