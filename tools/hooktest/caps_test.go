package hooktest

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	halter "github.com/halter-run/halter/app"
)

func calls(limit float64) halter.Hook {
	return halter.DeclareHook(halter.HookSpec{Name: "calls", Matcher: "pay|refund", Limit: limit, Window: time.Hour})
}

func TestACapHoldsAcrossTwentyConcurrentRunsAndRestarts(t *testing.T) {
	w := newWorld(t, calls(5))
	w.completes(pay("before"), pay("before"))
	w.restart(calls(5))
	runtimes := []*halter.Runtime{w.Runtime, w.another()}
	var group sync.WaitGroup
	for i := range 20 {
		group.Go(func() {
			run, err := runtimes[i%2].Run(w.ctx, task(pay("during"), pay("during")))
			assert.NoError(t, err)
			assert.Equal(t, halter.Completed, run.Status)
		})
	}
	group.Wait()
	w.restart(calls(5))
	w.completes(pay("after"))
	assert.Equal(t, []string{"before", "before", "during", "during", "during"}, w.ran)
	assert.Contains(t, w.told("tool")[0], "cap of 5 in 1h")

	other := task(pay("other scope"))
	other.Scope = "acme"
	w.ends(halter.Completed, other)
	assert.Len(t, w.ran, 6)
}

func TestAValueCapIsExactAndNoAmountMakesRoom(t *testing.T) {
	w := newWorld(t, halter.DeclareHook(halter.HookSpec{Name: "daily", When: `tool == "pay"`, Amount: "args.amount", Limit: 100, Window: 24 * time.Hour}))
	var script []string
	for _, amount := range []string{"99.7", "-50", `"1"`, `"NaN"`, "null", "1e300", "0.1", "0.31", "0.2", "1e-9", "0"} {
		script = append(script, fmt.Sprintf(`pay {"amount":%s}`, amount))
	}
	w.completes(script...)
	assert.Equal(t, []string{"99.7", "0.1", "0.2", "0"}, w.ran)
}

func TestACallIsCountedOnceAndOnlyIfItRuns(t *testing.T) {
	hooks := []halter.Hook{calls(2), rule("no", "deny", `args.what == "denied"`)}
	w := newWorld(t, hooks...)
	run := w.ends(halter.Waiting, task(pay("denied"), refund, pay("a"), pay("b")))
	w.restart(hooks...)
	w.approve(run)
	assert.Equal(t, []string{"refund", "a"}, w.ran)
}
