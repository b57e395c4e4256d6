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

// Migrations are numbered from 1 without gaps.
//
//go:embed migrations/*.sql
var migrationFiles embed.FS

func migrate(db *sql.DB, path string) error {
	migrations, err := fs.Sub(migrationFiles, "migrations")
	if err != nil {
		return err
	}
	known, err := fs.ReadDir(migrations, ".")
	if err != nil {
		return err
	}

	// Two processes must not create the database, or change its mode, at once.
	lock, err := os.OpenFile(path+".lock", os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := unix.Flock(int(lock.Fd()), unix.LOCK_EX); err != nil {
		return err
	}

	var version int // stays 0 if the table is missing; goose reports any other trouble
	_ = db.QueryRow(`SELECT max(version_id) FROM goose_db_version`).Scan(&version)
	switch {
	case version == len(known):
		return nil
	case version > len(known):
		return fmt.Errorf("a newer Halter wrote it (format %d, and this one reads up to %d): upgrade Halter", version, len(known))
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
