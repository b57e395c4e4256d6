package apitest

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
	fake "github.com/halter-run/halter/tools/fakeprovider"
)

// withFastModel replaces the world's provider by one that keeps no requests.
func withFastModel(t testing.TB, reply replier) option {
	server := fake.Start(fake.Config{Fast: true, Reply: reply})
	t.Cleanup(server.Close)
	return func(o *halter.Options) { o.Providers["fake"] = halter.Provider{API: "chat", BaseURL: server.URL} }
}

// forTurns calls a tool in so many replies, however the transcript is compacted, and then answers.
func forTurns(turns int, tool string) replier {
	var given atomic.Int64
	return func(r *fake.Request) fake.Reply {
		if strings.Contains(string(r.Body[:min(len(r.Body), 200)]), "You write the notes") {
			return notes
		}
		if turn := given.Add(1); int(turn) <= turns {
			return calls(fmt.Sprint(tool, " ", turn))
		}
		return done
	}
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// longRun returns the journal's size over that of its content, and how many
// bytes the heap grew by in the last three quarters of the run.
func longRun(t testing.TB, turns, resultBytes int) (ratio, growth float64) {
	w := newWorld(t, nil, windowOf(32_000), withFastModel(t, forTurns(turns, "look")))
	random := rand.NewChaCha8([32]byte{})
	w.behave = func(_ context.Context, u use) (string, error) {
		switch u.What {
		case fmt.Sprint(turns / 4):
			growth -= liveHeap()
		case fmt.Sprint(turns):
			growth += liveHeap()
		}
		result := make([]byte, resultBytes/2)
		_, err := random.Read(result)
		return fmt.Sprintf("%x", result), err
	}
	run := w.start(halter.Request{Limits: halter.Limits{MaxTurns: 2 * turns}})
	w.is(halter.Completed, w.must(w.Wait(t.Context(), run.ID)))
	require.Len(t, w.uses, turns)

	messages, err := w.Messages(run.Thread)
	require.NoError(t, err)
	content := 0
	for _, m := range messages {
		for _, block := range m.Blocks {
			content += len(block.Text)
		}
	}
	require.NoError(t, w.Close())
	journal, err := os.Stat(filepath.Join(w.options.Home, "journal.db"))
	require.NoError(t, err)
	return float64(journal.Size()) / float64(content), growth
}

func TestALongRunKeepsMemoryFlatAndItsJournalSmall(t *testing.T) {
	ratio, growth := longRun(t, 2000, 1024)
	assert.Less(t, ratio, 2.0)
	assert.Less(t, growth, 1e6, "1.5 MB of results came in meanwhile")
}

func BenchmarkTwoThousandTurns(b *testing.B) {
	for _, size := range []int{1024, 4096} {
		b.Run(fmt.Sprint(size, "-byte results"), func(b *testing.B) {
			for b.Loop() {
				ratio, growth := longRun(b, 2000, size)
				b.ReportMetric(ratio, "journal/content")
				b.ReportMetric(growth, "heap-growth-B")
			}
		})
	}
}

func BenchmarkTurn(b *testing.B) {
	for name, tool := range map[string]string{"read-only": "look", "mutating": "pay"} {
		b.Run(name, func(b *testing.B) {
			w := newWorld(b, nil, windowOf(32_000), withFastModel(b, forTurns(b.N, tool)))
			b.ReportAllocs()
			b.ResetTimer()
			w.completes(halter.Request{Limits: halter.Limits{MaxTurns: 2*b.N + 2}})
		})
	}
}
