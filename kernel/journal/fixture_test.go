package journal

import (
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/journal/pgtest"
)

type fixture struct {
	*Store
	t   *testing.T
	dir string
	url string // empty on SQLite
}

// postgres is nil while the tests run on SQLite.
var postgres *pgtest.Server

// TestMain holds both databases to the same tests.
func TestMain(m *testing.M) {
	if status := m.Run(); status != 0 || os.Getenv(homeVariable) != "" {
		os.Exit(status)
	}
	var err error
	if postgres, err = pgtest.New(); errors.Is(err, pgtest.ErrNotInstalled) {
		fmt.Println("not tested on PostgreSQL:", err)
		return
	} else if err != nil {
		panic(err)
	}
	defer postgres.Close()
	fmt.Println("on PostgreSQL:")
	m.Run()
}

func openEither(dir, url string) (*Store, error) {
	if url == "" {
		return Open(dir)
	}
	return OpenFleet(Fleet{URL: url, StateDir: dir})
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{t: t, dir: t.TempDir()}
	var err error
	if postgres != nil {
		f.url, err = postgres.NewDatabase()
		require.NoError(t, err)
	}
	f.Store, err = openEither(f.dir, f.url)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, f.Close()) })
	return f
}

func admission() Admission {
	return Admission{Spec: event.Spec{Thread: contracts.ThreadID(event.NewID())}, Task: contracts.TextMessage(contracts.RoleUser, "Go.")}
}

func nobodyIsDead(string) bool    { return false }
func everybodyIsDead(string) bool { return true }

// claimed returns the lease of a new run, which has two events.
func (f *fixture) claimed() *Lease {
	id, err := f.Admit(admission())
	require.NoError(f.t, err)
	lease, err := f.Claim(id, "first", time.Hour, nobodyIsDead)
	require.NoError(f.t, err)
	return lease
}

// recorded returns the lease of a new run that has committed each event as a record of its own.
func (f *fixture) recorded(events ...event.Event) *Lease {
	lease := f.claimed()
	log := f.Log(lease)
	for _, e := range events {
		log.Append(e)
		require.NoError(f.t, log.Commit())
	}
	return lease
}

func (f *fixture) events(id contracts.RunID, after int) (events []event.Event, err error) {
	for e, err := range f.Events(id, after) {
		if err != nil {
			return events, err
		}
		events = append(events, e)
	}
	return events, nil
}

func (f *fixture) count(table string) (n int) {
	require.NoError(f.t, f.db.QueryRow(`SELECT count(*) FROM `+table).Scan(&n))
	return n
}

func told(text string) event.Event {
	return event.Event{Told: &event.Told{From: event.FromHost}, Message: contracts.TextMessage(contracts.RoleUser, text)}
}

var completed = event.Event{Ended: &event.Ended{Status: event.Completed}}
