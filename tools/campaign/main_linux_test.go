package campaign

import (
	"context"
	"flag"
	"log"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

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
