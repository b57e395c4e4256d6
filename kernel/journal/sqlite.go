package journal

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"modernc.org/sqlite"
)

// Open opens the journal in dir, creating or migrating it if need be.
func Open(dir string) (*Store, error) {
	path := filepath.Join(dir, "journal.db")
	store, err := open(path)
	const ioError = 10 // the low byte of SQLite's extended codes for it
	if cause, ok := errors.AsType[*sqlite.Error](err); ok && cause.Code()&0xff == ioError {
		err = fmt.Errorf("%w; is the disk full?", err)
	}
	if err != nil {
		return nil, fmt.Errorf("open the journal %s: %w", path, err)
	}
	return store, nil
}

func open(path string) (*Store, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	_, _ = sqlite.Fdatasync(true) // as durable as fsync, without the files' times; macOS has none
	source := url.URL{Scheme: "file", Path: path, RawQuery: "_pragma=busy_timeout(60000)&_pragma=secure_delete(on)"}
	db, err := sql.Open("sqlite", source.String())
	if err != nil {
		return nil, err
	}
	if err := migrate(limitConnections(db), path); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	conn, err := db.Conn(context.Background())
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	d := sqliteDialect()
	c := &sqliteCommitter{conn: conn, tx: &statements{dialect: d, prepare: conn.PrepareContext}}
	if err := c.setMode(synced); err != nil {
		return nil, errors.Join(err, c.close(), db.Close())
	}
	return &Store{db: db, reads: &statements{dialect: d, prepare: db.PrepareContext}, writer: &writer{committer: c}}, nil
}

// tidy runs a statement that only SQLite needs. PostgreSQL looks after its own files.
func (s *Store) tidy(statement string) (err error) {
	if s.fleet == nil {
		_, err = s.db.Exec(statement)
	}
	return err
}

type sqliteCommitter struct {
	conn *sql.Conn
	tx   *statements
	mode durability
}

func (c *sqliteCommitter) close() error {
	c.tx.close()
	return c.conn.Close()
}

func (c *sqliteCommitter) commit(batch []*write) error {
	needed := durability(slices.ContainsFunc(batch, func(job *write) bool { return job.durability == synced }))
	if needed != c.mode {
		if err := c.setMode(needed); err != nil {
			return err
		}
	}
	for {
		if err := c.tx.exec(`BEGIN IMMEDIATE`); err != nil {
			return err
		}
		var err error
		if applyAll(c.tx, batch) == nil {
			if err = c.tx.exec(`COMMIT`); err == nil {
				return nil
			}
		}
		_ = c.tx.exec(`ROLLBACK`) // some errors have rolled back already
		if err != nil {
			return err
		}
	}
}

func (c *sqliteCommitter) setMode(d durability) error {
	pragma := `PRAGMA synchronous = NORMAL`
	if d == synced {
		pragma = `PRAGMA synchronous = FULL`
	}
	// A pragma acts when it is prepared, so this one cannot be kept.
	_, err := c.conn.ExecContext(context.Background(), pragma)
	if err == nil {
		c.mode = d
	}
	return err
}
