package campaign

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
	fake "github.com/halter-run/halter/tools/fakeprovider"
	"github.com/halter-run/halter/tools/halterbin"
)

// handover is a run in which the worker "first" is held up, while the worker "second" stands by.
type handover struct {
	t      *testing.T
	rt     *halter.Runtime
	run    halter.Run
	ledger *ledger
	model  *fake.Server
	first  *os.Process
	// release lets the first worker's call return, and finish the run's last model call.
	release, finish func()
	// takenOver is closed when that last call arrives.
	takenOver chan struct{}
}

func gate(t *testing.T) (opened chan struct{}, open func()) {
	opened = make(chan struct{})
	open = sync.OnceFunc(func() { close(opened) })
	t.Cleanup(open)
	return opened, open
}

// newHandover holds the first worker in its first model call, or else in the first of two payments.
func newHandover(t *testing.T, store store, inModelCall bool, lease time.Duration) *handover {
	h := &handover{t: t}
	var released, finished chan struct{}
	takenOver, takeOver := gate(t)
	h.takenOver = takenOver
	h.ledger = newLedger(t, func(name string) {
		if name == "first:one" {
			<-released
		}
	})
	var asked atomic.Bool
	h.model = fake.Start(fake.Config{Reply: func(r *fake.Request) fake.Reply {
		if r.Turn > 0 {
			takeOver()
			return fake.Reply{Text: "Done.", Hold: finished}
		}
		reply := fake.Reply{Calls: []fake.Call{call("", "pay", "what", "one"), call("", "pay", "what", "two")}}
		if !asked.Swap(true) && inModelCall {
			reply.Hold = released
			h.ledger.note("first:asked")
		}
		return reply
	}})
	t.Cleanup(h.model.Close)
	released, h.release = gate(t)
	finished, h.finish = gate(t)

	u, options := store.newUser(t)
	o := newOrders("first", options, h.ledger, h.model.URL, lease)
	h.rt, h.first = openRuntime(t, o), startWorker(t, u, o)
	h.awaitEntry("first:ready")
	var err error
	h.run, err = h.rt.Start(halter.Request{Task: "Pay twice."})
	require.NoError(t, err)
	h.awaitEntry("first:(one|asked)")
	o.Name, o.Options = "second", store.elsewhere(t, o.Options)
	startWorker(t, u, o)
	h.awaitEntry("second:ready")
	return h
}

func (h *handover) entries(pattern string) []string {
	return regexp.MustCompile(pattern).FindAllString(strings.Join(h.ledger.all(), " "), -1)
}

func (h *handover) awaitEntry(pattern string) {
	require.Eventually(h.t, func() bool { return h.entries(pattern) != nil }, halterbin.Patience, time.Millisecond, pattern)
}

// freeze stops the first worker between two transactions: one that it had open would hold up all the others.
func (h *handover) freeze() {
	writing := regexp.MustCompile(fmt.Sprintf(`POSIX +ADVISORY +WRITE +%d `, h.first.Pid))
	for {
		require.NoError(h.t, h.first.Signal(syscall.SIGSTOP))
		_, err := syscall.Wait4(h.first.Pid, nil, syscall.WUNTRACED, nil)
		require.NoError(h.t, err)
		locks, err := os.ReadFile("/proc/locks")
		require.NoError(h.t, err)
		if !writing.Match(locks) {
			return
		}
		require.NoError(h.t, h.first.Signal(syscall.SIGCONT))
	}
}

func (h *handover) awaitTakeover() {
	began := time.Now()
	await(h.t, h.takenOver)
	h.t.Logf("taken over after %v, on a lease of %v", time.Since(began).Round(time.Millisecond), shortLease())
	if *full { // which has the machine to itself
		assert.Less(h.t, time.Since(began), defaultLease+2*time.Second)
	}
}

func (h *handover) export() string {
	var export strings.Builder
	require.NoError(h.t, h.rt.Export(h.run.ID, &export))
	return export.String()
}

func (h *handover) mustComplete(payments ...string) {
	h.finish()
	mustReach(h.t, h.rt, h.run, halter.Completed)
	assert.Equal(h.t, payments, h.entries(`\w+:(one|two)`))
}

func mustReach(t *testing.T, rt *halter.Runtime, run halter.Run, status halter.Status) halter.Run {
	ctx, cancel := context.WithTimeout(t.Context(), 5*halterbin.Patience)
	defer cancel()
	run, err := rt.Wait(ctx, run.ID)
	require.NoError(t, err)
	require.Equal(t, status, run.Status, run.Error)
	return run
}

func TestAWorkerThawedAfterItsLeaseRecordsNothingAndBeginsNoCall(t *testing.T) {
	t.Parallel()
	onEachStore(t, func(t *testing.T, store store) {
		for place, payments := range map[string][]string{inModelCall: {"second:one", "second:two"}, "a tool call": {"first:one", "second:two"}} {
			t.Run("frozen in "+place, func(t *testing.T) {
				t.Parallel()
				h := newHandover(t, store, place == inModelCall, shortLease())
				h.freeze()
				h.release()
				h.awaitTakeover()

				journal, requests := h.export(), len(h.model.Requests())
				require.NoError(t, h.first.Signal(syscall.SIGCONT))
				h.awaitEntry("first:let-go")
				assert.Equal(t, journal, h.export())
				h.mustComplete(payments...)
				assert.Len(t, h.model.Requests(), requests)
			})
		}
	})
}

func TestAKilledWorkersRunGoesOnElsewhereWithinALease(t *testing.T) {
	t.Parallel()
	onEachStore(t, func(t *testing.T, store store) {
		h := newHandover(t, store, false, shortLease())
		require.NoError(t, h.first.Kill())
		h.awaitTakeover()
		h.mustComplete("first:one", "second:two")
	})
}
