package campaign

import (
	"context"
	"fmt"
	"regexp"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
	fake "github.com/halter-run/halter/tools/fakeprovider"
	"github.com/halter-run/halter/tools/halterbin"
)

func startWork(t *testing.T, rt *halter.Runtime, concurrency int) *halter.Worker {
	worker := rt.Work(halter.WorkOptions{Concurrency: concurrency})
	t.Cleanup(func() {
		atOnce, cancel := context.WithCancel(context.Background())
		cancel()
		worker.Drain(atOnce)
	})
	return worker
}

func startRuns(t *testing.T, rt *halter.Runtime, worker *halter.Worker, count int, request halter.Request) (runs []halter.Run) {
	for range count {
		run, err := rt.Start(request)
		require.NoError(t, err)
		worker.Offer(run.ID)
		runs = append(runs, run)
	}
	return runs
}

func TestParkedRunsCostNoGoroutines(t *testing.T) {
	onEachStore(t, func(t *testing.T, store store) {
		u, options := store.newUser(t)
		l := newLedger(t, func(string) {})
		rt := openRuntime(t, newOrders("worker", options, l, "http://"+l.address, defaultLease))
		worker := startWork(t, rt, halter.DefaultConcurrency)
		script := u.Write("replies.jsonl", `{"calls": [{"tool": "refund", "arguments": {"what": "refund"}}]}`+"\n"+`{"text": "Done."}`)
		park := func(count int) []halter.Run {
			runs := startRuns(t, rt, worker, count, halter.Request{Task: "Refund.", Model: "script/" + script})
			for i, run := range runs {
				runs[i] = mustReach(t, rt, run, halter.Waiting)
			}
			return runs
		}
		park(2 * halter.DefaultConcurrency) // fills the pools of connections
		before, began := runtime.NumGoroutine(), time.Now()
		runs := park(sized(100, 10_000))
		const slack = 30 // for the test's own poll, pools, and the upkeep that River starts once it has elected a leader
		assert.Eventually(t, func() bool { return runtime.NumGoroutine() <= before+slack }, halterbin.Patience, 10*time.Millisecond)
		t.Logf("%d runs parked in %v: %d goroutines before, %d after", len(runs), time.Since(began).Round(time.Millisecond), before, runtime.NumGoroutine())

		_, err := rt.Approve(runs[0].Gates[0].ID)
		require.NoError(t, err)
		worker.Offer(runs[0].ID)
		mustReach(t, rt, runs[0], halter.Completed)
		assert.Equal(t, []string{"worker:refund"}, l.all())
	})
}

func TestActiveRunsOnASlowModelKeepTheirLeases(t *testing.T) {
	if !*full {
		t.Parallel()
	}
	onEachStore(t, func(t *testing.T, store store) {
		const turns = 4 // of a third of a lease each
		count, lease := sized(20, 1000), sized(6*time.Second, defaultLease)
		allActive, open := gate(t)
		var requests atomic.Int64
		model := fake.Start(fake.Config{Fast: true, Reply: func(r *fake.Request) fake.Reply {
			if requests.Add(1) == int64(count) {
				open()
			}
			select {
			case <-allActive:
				time.Sleep(lease / 3)
			case <-r.Done:
			}
			if r.Turn == turns-1 {
				return fake.Text("Done.")
			}
			return fake.Reply{Calls: []fake.Call{call("", "pay", "what", fmt.Sprint(r.Turn))}}
		}})
		t.Cleanup(model.Close)
		u, options := store.newUser(t)
		l := newLedger(t, func(string) {})
		o := newOrders("holder", options, l, model.URL, lease)
		rt := openRuntime(t, o)
		runs := startRuns(t, rt, startWork(t, rt, count), count, halter.Request{Task: "Pay three times."})
		await(t, allActive)
		began := time.Now()
		o.Name, o.Options = "rival", store.elsewhere(t, o.Options) // takes any run whose lease lapses
		startWorker(t, u, o)

		drives, takenUp := 0, regexp.MustCompile(`"driven":\{"loop":"\w`)
		for _, run := range runs {
			mustReach(t, rt, run, halter.Completed)
			var export strings.Builder
			require.NoError(t, rt.Export(run.ID, &export))
			drives += len(takenUp.FindAllString(export.String(), -1))
		}
		t.Logf("%d runs were active together for %v, on a lease of %v", count, time.Since(began).Round(time.Millisecond), lease)
		assert.Equal(t, count, drives, "each is taken up once")
		assert.EqualValues(t, count*turns, requests.Load())
		assert.Equal(t, map[string]int{"holder:0": count, "holder:1": count, "holder:2": count, "rival:ready": 1}, tally(l.all()))
	})
}
