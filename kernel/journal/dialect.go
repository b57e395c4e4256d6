package journal

import (
	"fmt"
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
// It is for titles and look-ups. A name that passed CheckName never equals its result.
func replaceUnstorable(args []any) {
	for i, arg := range args {
		if value := reflect.ValueOf(arg); value.Kind() == reflect.String {
			args[i] = storableText(value.String())
		}
	}
}

func storableText(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\uFFFD"), "\uFFFD")
}

// CheckName says why text, named as what, cannot identify something on both databases.
func CheckName(what, text string) error {
	const longest = 1024 // two must fit in one entry of a PostgreSQL index
	if len(text) > longest || strings.ContainsAny(text, "\x00\uFFFD") {
		return fmt.Errorf("%s is at most %d bytes of UTF-8 without NUL or U+FFFD, not %+.40q", what, longest, text)
	}
	return nil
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
