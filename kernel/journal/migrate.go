package journal

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"
	"os"

	"github.com/pressly/goose/v3"
	"golang.org/x/sys/unix"
)

// Migrations are numbered from 1 without gaps. A line that starts with
// --postgres is a comment to SQLite, and SQL to PostgreSQL.
//
//go:embed migrations/*.sql
var migrationFiles embed.FS

// pendingMigrations returns all the migrations, or nil if the database has had them.
func pendingMigrations(db *sql.DB) (fs.FS, error) {
	known, err := migrationFiles.ReadDir("migrations")
	if err != nil {
		return nil, err
	}
	var version int // stays 0 if the table is missing; goose reports any other trouble
	_ = db.QueryRow(`SELECT max(version_id) FROM goose_db_version`).Scan(&version)
	switch {
	case version == len(known):
		return nil, nil
	case version > len(known):
		return nil, fmt.Errorf("a newer Halter wrote it (format %d, and this one reads up to %d): upgrade Halter", version, len(known))
	}
	return fs.Sub(migrationFiles, "migrations")
}

func migrate(db *sql.DB, path string) error {
	// Two processes must not create the database, or change its mode, at once.
	lock, err := os.OpenFile(path+".lock", os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := unix.Flock(int(lock.Fd()), unix.LOCK_EX); err != nil {
		return err
	}

	migrations, err := pendingMigrations(db)
	if migrations == nil {
		return err
	}
	if _, err := db.Exec(`PRAGMA journal_mode = WAL`); err != nil {
		return err
	}
	// SQLite gives its side files the database's mode.
	for _, suffix := range []string{"", "-wal", "-shm"} {
		if err := os.Chmod(path+suffix, 0o600); err != nil && !os.IsNotExist(err) {
			return err
		}
	}
	provider, err := goose.NewProvider(goose.DialectSQLite3, db, migrations, goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	_, err = provider.Up(context.Background())
	return err
}
