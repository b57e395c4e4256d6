package campaign

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
	"github.com/halter-run/halter/tools/halterbin"
)

// store is a place for journals.
type store interface {
	// newUser returns a user with an empty journal, and the options with which the Go API opens it.
	newUser(*testing.T) (*halterbin.User, halter.Options)
	// elsewhere gives the options of a worker that shares as little as the store allows.
	elsewhere(*testing.T, halter.Options) halter.Options
	// replace changes a text in the journal's rows to one as long, behind Halter's back.
	replace(t *testing.T, u *halterbin.User, text, by string)
}

// stores sets each store up for the length of a test.
var stores = map[string]func(*testing.T) store{"sqlite": func(*testing.T) store { return sqlite{} }}

func onEachStore(t *testing.T, test func(*testing.T, store)) {
	for _, name := range slices.Sorted(maps.Keys(stores)) {
		t.Run(name, func(t *testing.T) { test(t, stores[name](t)) })
	}
}

type sqlite struct{}

func (sqlite) newUser(t *testing.T) (*halterbin.User, halter.Options) {
	u := halterbin.New(t)
	return u, halter.Options{Home: u.HalterHome}
}

func (sqlite) elsewhere(_ *testing.T, options halter.Options) halter.Options { return options }

func (sqlite) replace(t *testing.T, u *halterbin.User, text, by string) {
	path := filepath.Join(u.HalterHome, "journal.db")
	data := u.Read(path)
	require.True(t, strings.Contains(data, text))
	u.Write(path, strings.ReplaceAll(data, text, by))
}
