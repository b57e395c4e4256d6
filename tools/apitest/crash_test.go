package apitest

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
	fake "github.com/halter-run/halter/tools/fakeprovider"
)

// orders tell a copy of the test binary to start a run, and to live until it is killed.
type orders struct {
	Home, URL string
	DailyCost float64
	Request   halter.Request
}

const ordersVariable = "APITEST_ORDERS"

func TestMain(m *testing.M) {
	if encoded := os.Getenv(ordersVariable); encoded != "" {
		if err := obey(encoded); err != nil {
			log.Fatal(err)
		}
		return
	}
	m.Run()
}

// obey reports each call on standard output. A call whose argument is "hang" never returns.
func obey(encoded string) error {
	var o orders
	if err := json.Unmarshal([]byte(encoded), &o); err != nil {
		return err
	}
	o.Request.Schema = nil // it was encoded as null
	options := baseOptions(o.Home, o.URL, func(_ context.Context, u use) (string, error) {
		err := json.NewEncoder(os.Stdout).Encode(u)
		if u.What == "hang" {
			select {}
		}
		return "done before the crash", err
	})
	options.Lease, options.DailyCost = time.Hour, o.DailyCost
	rt, err := halter.Open(options)
	if err != nil {
		return err
	}
	if _, err := rt.Start(o.Request); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, os.Stdin) // it ends with the test's process, if not before
	return err
}

// victim is another process that drives a run in a world's home, on a lease of an hour.
type victim struct {
	w       *world
	process *exec.Cmd
	uses    *bufio.Scanner
}

func (w *world) startVictim(request halter.Request) *victim {
	request.Task = "Do the task."
	encoded, err := json.Marshal(orders{w.options.Home, w.model.URL, w.options.DailyCost, request})
	require.NoError(w.t, err)
	process := exec.CommandContext(w.ctx, os.Args[0])
	process.Env, process.Stderr = []string{fmt.Sprintf("%s=%s", ordersVariable, encoded)}, os.Stderr
	_, err = process.StdinPipe()
	require.NoError(w.t, err)
	out, err := process.StdoutPipe()
	require.NoError(w.t, err)
	require.NoError(w.t, process.Start())
	return &victim{w, process, bufio.NewScanner(out)}
}

// awaitHang returns the call in which the victim hangs.
func (v *victim) awaitHang() (u use) {
	for u.What != "hang" {
		require.True(v.w.t, v.uses.Scan(), "the other process ended")
		require.NoError(v.w.t, json.Unmarshal(v.uses.Bytes(), &u))
	}
	return u
}

func (v *victim) run() halter.Run {
	runs, err := v.w.List(halter.ListOptions{})
	require.NoError(v.w.t, err)
	return runs[len(runs)-1]
}

// kill sends SIGKILL, and returns the run as the victim left it.
func (v *victim) kill() halter.Run {
	require.NoError(v.w.t, v.process.Process.Kill())
	require.Error(v.w.t, v.process.Wait())
	return v.run()
}

func TestAMutatingCallCutOffByACrashIsNotRunAgain(t *testing.T) {
	w := newWorld(t, fake.ByTurn(calls("pay first"), calls("pay second", "pay hang", "pay last"), done))
	v := w.startVictim(halter.Request{})
	v.awaitHang()
	assert.False(t, v.run().Interrupted)
	assert.ErrorIs(t, w.Resume(v.run().ID, halter.Limits{}), halter.ErrConflict)

	run := v.kill()
	assert.True(t, run.Interrupted)
	w.is(halter.Completed, w.wait(run))
	assert.Equal(t, []string{"pay last"}, w.ran())
	assert.Equal(t, []string{"completed", "completed", "unknown", "completed"}, w.outcomes(run))
	assert.Len(t, w.model.Requests(), 3, "no recorded reply is asked for again")
	assert.Contains(t, said(w.lastRequest(), "tool")[2], "unknown")
}

func TestASafeCallCutOffByACrashIsRunAgainUnderItsKey(t *testing.T) {
	for _, tool := range []string{"look", "put"} {
		w := newWorld(t, fake.ByTurn(calls(tool+" hang"), calls(tool+" hang"), done))
		v := w.startVictim(halter.Request{Scope: "acme"})
		cutOff := v.awaitHang()
		run := v.kill()

		recovered, err := w.Recover()
		require.NoError(t, err)
		assert.Equal(t, []string{run.ID}, recovered)
		w.is(halter.Completed, w.wait(run))
		require.Len(t, w.uses, 2)
		assert.Equal(t, cutOff, w.uses[0])
		assert.NotEqual(t, cutOff.Key, w.uses[1].Key)
	}
}

func TestAModelCallCutOffByACrashIsChargedAndMadeAgain(t *testing.T) {
	w := newWorld(t, inOrder(calls("pay first"), stalled, done))
	v := w.startVictim(halter.Request{})
	cutOff := w.request(2)
	run := w.is(halter.Completed, w.wait(v.kill()))

	assert.Equal(t, string(cutOff.Body), string(w.request(3).Body))
	assert.Empty(t, w.ran())
	assert.Equal(t, 3, run.Usage.ModelCalls)
	assert.Positive(t, w.history(run, halter.EventReply)[1].Usage.InputTokens)
}

func TestParallelCallsKeepTheirPlacesAcrossACrash(t *testing.T) {
	w := newWorld(t, fake.ByTurn(calls("look a", "look hang", "look c"), done))
	v := w.startVictim(halter.Request{})
	v.awaitHang()
	ended := 0
	for e, err := range w.Events(w.ctx, v.run().ID, 0) {
		require.NoError(t, err)
		if e.Kind == halter.EventCallEnded {
			if ended++; ended == 2 {
				break
			}
		}
	}

	w.is(halter.Completed, w.wait(v.kill()))
	assert.Equal(t, []string{"done before the crash", "done: look hang", "done before the crash"}, said(w.lastRequest(), "tool"))
}

func TestACrashStrandsNoHoldOnTheDaysBudget(t *testing.T) {
	// The day has room for one call's worst case at a time.
	w := newWorld(t, inOrder(stalled, fake.Reply{Text: "Done.", Usage: fake.Usage{Input: 1, Output: 1}}), func(o *halter.Options) { o.DailyCost = 1.5 })
	request := halter.Request{Model: "fake/dear", System: "Be brief.", Tools: []string{}}
	v := w.startVictim(request)
	w.request(1)
	run := v.kill()

	w.completes(request)
	w.is(halter.Completed, w.wait(run))
}

func TestAnApprovalTwoLevelsDownIsAnsweredInAFreshProcess(t *testing.T) {
	w := newWorld(t, byTask(map[string][]fake.Reply{
		"Do the task.": {spawning("child"), done},
		"child":        {calls("pay first"), spawning("grandchild"), fake.Text("The child is done.")},
		"grandchild":   {calls("refund 7"), fake.Text("Refunded.")},
	}))
	v := w.startVictim(halter.Request{Tools: everyTool})
	w.request(4)
	require.Len(t, w.wait(v.run()).Gates, 1)
	run := v.kill()

	assert.NotEqual(t, run.ID, run.Gates[0].Run)
	run = w.is(halter.Completed, w.approve(run))
	assert.Equal(t, []string{"refund 7"}, w.ran())
	assert.Len(t, w.model.Requests(), 7, "each parent goes on exactly once")
	assert.Equal(t, 7, run.Usage.ModelCalls)
}

func TestACrashInAChildResumesThatChild(t *testing.T) {
	w := newWorld(t, byTask(map[string][]fake.Reply{"Do the task.": {spawning("child"), done}, "child": {calls("pay hang"), done}}))
	v := w.startVictim(halter.Request{Tools: everyTool})
	v.awaitHang()
	run := w.is(halter.Completed, w.wait(v.kill()))

	children := w.children(run)
	require.Len(t, children, 1)
	assert.Equal(t, []string{"unknown"}, w.outcomes(children[0]))
	assert.Empty(t, w.ran())
}
