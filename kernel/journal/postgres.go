package journal

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/dispatch"
	"github.com/halter-run/halter/kernel/event"
)

// The database's advisory locks.
const (
	writerLock    = 0x68616c746572 // "halter"
	migrationLock = writerLock + 1
)

// ErrDatabase is wrapped by the error for a PostgreSQL database that cannot be opened.
var ErrDatabase = errors.New("cannot open the journal in PostgreSQL")

// Fleet says how a process joins the others that share a PostgreSQL database.
type Fleet struct {
	URL string
	// StateDir is the folder of this machine's stages. Processes with the same one are one machine.
	StateDir string
	// Courtesy is how long a run that this process queues is left for it to claim.
	Courtesy time.Duration
}

// OpenFleet opens the journal in a PostgreSQL database, creating or migrating its tables if need be.
func OpenFleet(f Fleet) (*Store, error) {
	config, err := pgxpool.ParseConfig(f.URL)
	if err != nil { // it would quote the URL
		return nil, fmt.Errorf("%w: the URL is unusable: write postgres://USER:PASSWORD@HOST:PORT/DATABASE, "+
			"with special characters percent-encoded, and check its options and the files that they name", ErrDatabase)
	}
	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, 5*time.Second)
	machine, err := machineName(f.StateDir)
	if err != nil {
		return nil, err
	}
	sender, err := dispatch.NewSender()
	if err != nil {
		return nil, err
	}
	db, d := limitConnections(stdlib.OpenDB(*config.ConnConfig)), postgresDialect()
	if err := migratePostgres(db, config, d); err != nil {
		return nil, errors.Join(fmt.Errorf("%w: %w", ErrDatabase, err), db.Close())
	}
	down := &outage{}
	committer := &postgresCommitter{db: db, dialect: d, outage: down, id: event.NewID(), sender: sender, machine: machine}
	committer.courtesy.Store(int64(f.Courtesy))
	s := &Store{
		db: db, machine: machine, fleet: config,
		reads:  &statements{dialect: d, prepare: db.PrepareContext, outage: down},
		writer: &writer{committer: committer},
	}
	listening, stop := context.WithCancel(context.Background())
	s.changes.listen, s.changes.stop = sync.OnceFunc(func() { go s.listen(listening) }), stop
	return s, nil
}

func migratePostgres(db *sql.DB, config *pgxpool.Config, d *dialect) error {
	ctx := context.Background()
	if err := db.PingContext(ctx); err != nil {
		return err
	}
	files, err := pendingMigrations(db)
	if files == nil {
		return err
	}
	lock, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = lock.Rollback() }() // a lost connection lets go too
	if _, err := lock.ExecContext(ctx, `SELECT pg_advisory_xact_lock($1)`, migrationLock); err != nil {
		return err
	}
	if err := dispatch.Migrate(ctx, config); err != nil {
		return err
	}
	names, err := fs.Glob(files, "*.sql")
	if err != nil {
		return err
	}
	var migrations []*goose.Migration
	for i, name := range names {
		migrations = append(migrations, goose.NewGoMigration(int64(i+1), &goose.GoFunc{RunTx: func(ctx context.Context, tx *sql.Tx) error {
			script, err := fs.ReadFile(files, name)
			if err == nil {
				_, err = tx.ExecContext(ctx, d.reword(string(script)))
			}
			return err
		}}, nil))
	}
	provider, err := goose.NewProvider(goose.DialectPostgres, db, nil, goose.WithDisableGlobalRegistry(true), goose.WithGoMigrations(migrations...))
	if err == nil {
		_, err = provider.Up(ctx)
	}
	return err
}

// listen wakes the watchers of the runs that other processes change. They poll for what it misses.
func (s *Store) listen(ctx context.Context) {
	for ctx.Err() == nil {
		if conn, err := pgx.ConnectConfig(ctx, s.fleet.ConnConfig); err == nil {
			_, err = conn.Exec(ctx, `LISTEN halter`)
			s.wakeAll()
			for err == nil {
				notice, failed := conn.WaitForNotification(ctx)
				if err = failed; err == nil {
					s.Wake(contracts.RunID(notice.Payload))
				}
			}
			_ = conn.Close(ctx)
		}
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
		}
	}
}

// Receive passes on the runs that are dispatched to this machine or to any, until
// ctx ends. deliver returns when it has room for another. On SQLite there are none.
func (s *Store) Receive(ctx context.Context, limit int, deliver func(context.Context, contracts.RunID)) error {
	if s.fleet == nil {
		return nil
	}
	return dispatch.Receive(ctx, s.fleet, s.machine, limit, deliver)
}
