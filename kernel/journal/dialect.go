package journal

import (
	"reflect"
	"strings"
	"time"
)

// dialect is all that the rules need to know about a database. They and the
// migrations are written for SQLite, and reworded for PostgreSQL.
type dialect struct {
	reword func(query string) string
	// storable adapts a statement's arguments in place.
	storable func(args []any)
	// clock is SQL for the database's time in Unix milliseconds, or thisClock.
	clock string
}

// thisClock stands for the clock of a database that is on this machine.
const thisClock = "0"

func sqliteDialect() *dialect {
	return &dialect{reword: func(query string) string { return query }, storable: func([]any) {}, clock: thisClock}
}

func postgresDialect() *dialect {
	const serial = "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY"
	return &dialect{
		reword: strings.NewReplacer(
			"INTEGER PRIMARY KEY AUTOINCREMENT", serial, "INTEGER PRIMARY KEY", serial, " WITHOUT ROWID", "", "BLOB", "BYTEA",
			"x''", "''::bytea", "json_each(", "json_array_elements_text(", "--postgres ", "",
		).Replace,
		storable: replaceUnstorable,
		clock:    "(extract(epoch FROM clock_timestamp()) * 1000)::bigint",
	}
}

// replaceUnstorable replaces what PostgreSQL's text cannot hold: NUL, and bytes that are not UTF-8.
func replaceUnstorable(args []any) {
	for i, arg := range args {
		if value := reflect.ValueOf(arg); value.Kind() == reflect.String {
			args[i] = strings.ToValidUTF8(strings.ReplaceAll(value.String(), "\x00", "\uFFFD"), "\uFFFD")
		}
	}
}

// now is the time by which leases and caps go, so that machines need not agree on it.
func (s *statements) now() (time.Time, error) {
	if s.clock == thisClock {
		return time.Now(), nil
	}
	var millis int64
	err := s.row(`SELECT ` + s.clock).Scan(&millis)
	return time.UnixMilli(millis), err
}
