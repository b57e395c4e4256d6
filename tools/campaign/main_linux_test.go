package campaign

import (
	"bytes"
	"context"
	"flag"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
	"github.com/halter-run/halter/kernel/sandbox"
	"github.com/halter-run/halter/tools/halterbin"
)

var (
	kills = flag.Int("kills", 20, "how many times to kill halter on each store")
	seed  = flag.Uint64("seed", 1, "chooses the stories and the moments of the blows")
	full  = flag.Bool("full", false, "run the other tests at full size, on the default lease")
)

func TestMain(m *testing.M) {
	if orders := os.Getenv(ordersVariable); orders != "" {
		if err := work(orders); err != nil {
			log.Fatal(err)
		}
		return
	}
	halterbin.Main(m)
}

// sized picks a figure for `go test` or for the full campaign.
func sized[T any](small, large T) T {
	if *full {
		return large
	}
	return small
}

// store is a place for the journal.
type store struct {
	// prepare gives a user an empty journal.
	prepare func(*testing.T, *halterbin.User)
	// options make the Go API open the journal that the command would, given its environment.
	options func(environ []string) halter.Options
	// replace changes a text in the journal's rows, behind Halter's back.
	replace func(t *testing.T, u *halterbin.User, text, by string)
}

var stores = map[string]store{"sqlite": sqlite}

var sqlite = store{
	prepare: func(*testing.T, *halterbin.User) {},
	options: func(environ []string) halter.Options { return halter.Options{Home: getenv(environ, "HALTER_HOME")} },
	replace: func(t *testing.T, u *halterbin.User, text, by string) {
		path := filepath.Join(u.HalterHome, "journal.db")
		data := []byte(u.Read(path))
		require.True(t, bytes.Contains(data, []byte(text)))
		require.NoError(t, os.WriteFile(path, bytes.ReplaceAll(data, []byte(text), []byte(by)), 0o600))
	},
}

func onEachStore(t *testing.T, test func(t *testing.T, store string)) {
	for _, name := range slices.Sorted(maps.Keys(stores)) {
		t.Run(name, func(t *testing.T) { test(t, name) })
	}
}

func newUser(t *testing.T, store string) *halterbin.User {
	u := halterbin.New(t)
	stores[store].prepare(t, u)
	return u
}

func getenv(environ []string, name string) (value string) {
	for _, entry := range environ {
		if rest, found := strings.CutPrefix(entry, name+"="); found {
			value = rest
		}
	}
	return value
}

func needJail(t *testing.T) {
	if _, err := sandbox.Probe(context.Background(), sandbox.Namespaces); err != nil && strings.Contains(err.Error(), "not available here") {
		t.Skip(err)
	}
}

func await[T any](t *testing.T, events <-chan T) (event T) {
	t.Helper()
	select {
	case event = <-events:
	case <-time.After(halterbin.Patience):
		require.FailNow(t, "what the test waits for did not happen")
	}
	return event
}
