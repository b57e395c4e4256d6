package campaign

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// ledger is a server that effects report to. It shares nothing with Halter, and outlives every kill.
type ledger struct {
	address string

	mu      sync.Mutex
	entries []string
}

// newLedger calls entered after noting each entry, and before answering.
func newLedger(t *testing.T, entered func(name string)) *ledger {
	l := &ledger{}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		l.note(r.URL.Path[1:])
		entered(r.URL.Path[1:])
	}))
	t.Cleanup(server.Close)
	l.address = server.Listener.Addr().String()
	return l
}

func (l *ledger) note(name string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries = append(l.entries, name)
}

func (l *ledger) all() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.entries)
}

// command is a shell line that makes an entry.
func (l *ledger) command(name string) string {
	return fmt.Sprintf(`{ printf 'GET /%s HTTP/1.0\r\n\r\n' >&3 && read -r <&3; } 3<>/dev/tcp/%s`, name, strings.Replace(l.address, ":", "/", 1))
}

func tally(names []string) map[string]int {
	counts := map[string]int{}
	for _, name := range names {
		counts[name]++
	}
	return counts
}
