package apitest

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
	"github.com/halter-run/halter/contracts"
	fake "github.com/halter-run/halter/tools/fakeprovider"
)

type exit = contracts.Exit

// ownLoop is a driver that a test writes.
type ownLoop struct {
	version string
	drive   func(contracts.Host) exit
}

func (l ownLoop) Describe() string            { return l.version }
func (l ownLoop) Drive(h contracts.Host) exit { return l.drive(h) }

func looping(version string, drive func(contracts.Host) exit) option {
	return func(o *halter.Options) { o.Drivers = map[string]contracts.Driver{"own": ownLoop{version, drive}} }
}

var own = halter.Request{Loop: "own"}

func ask(h contracts.Host) (contracts.Reply, error) {
	prompt, err := h.BuildPrompt(contracts.PromptRequest{})
	if err != nil {
		return contracts.Reply{}, err
	}
	return h.CallModel(contracts.ModelRequest{Prompt: prompt})
}

func invoke(h contracts.Host, calls ...contracts.Call) ([]contracts.Outcome, error) {
	var batch contracts.Batch
	for _, call := range calls {
		batch.Calls = append(batch.Calls, call.Ref)
	}
	return h.Invoke(batch)
}

func completion(evidence contracts.Ref) exit {
	return exit{Kind: contracts.ExitCompleted, Evidence: evidence}
}

// honest is the least loop that uses tools.
func honest(h contracts.Host) exit {
	for {
		reply, err := ask(h)
		if err == nil && len(reply.Calls) == 0 {
			return completion(reply.Ref)
		}
		if err == nil {
			_, err = invoke(h, reply.Calls...)
		}
		if err != nil {
			return contracts.ExitFor(err)
		}
	}
}

func TestALoopThatForgesEvidenceFails(t *testing.T) {
	var foreign contracts.Reply
	w := newWorld(t, always(done), looping("1", func(h contracts.Host) exit {
		foreign, _ = ask(h)
		return completion(foreign.Ref)
	}))
	w.completes(own)

	for name, forge := range map[string]func(contracts.Host, contracts.Reply) exit{
		"a made-up ref":     func(contracts.Host, contracts.Reply) exit { return completion("made.7") },
		"no ref":            func(contracts.Host, contracts.Reply) exit { return completion("") },
		"another run's ref": func(contracts.Host, contracts.Reply) exit { return completion(foreign.Ref) },
		"a ref to come":     func(_ contracts.Host, r contracts.Reply) exit { return completion(r.Ref + "0") },
		"the task's ref":    func(h contracts.Host, _ contracts.Reply) exit { return completion(h.RunInfo().Task) },
		"blocked":           func(contracts.Host, contracts.Reply) exit { return exit{Kind: contracts.ExitBlocked} },
		"cancelled":         func(contracts.Host, contracts.Reply) exit { return exit{Kind: contracts.ExitCancelled} },
		"no exit":           func(contracts.Host, contracts.Reply) exit { return exit{} },
		"a refused call": func(h contracts.Host, _ contracts.Reply) exit {
			call, _ := h.OpenCall(contracts.CallRequest{Tool: "teleport", Arguments: json.RawMessage(`{}`)})
			outcomes, _ := invoke(h, call)
			return completion(outcomes[0].Result)
		},
		"reading another run's reply": func(h contracts.Host, r contracts.Reply) exit {
			_, _ = h.ReadText(foreign.Ref)
			return completion(r.Ref)
		},
		"invoking a reply": func(h contracts.Host, r contracts.Reply) exit {
			_, _ = invoke(h, contracts.Call{Ref: r.Ref})
			return completion(r.Ref)
		},
		"invoking a call twice": func(h contracts.Host, r contracts.Reply) exit {
			call, _ := h.OpenCall(contracts.CallRequest{Tool: "pay", Arguments: json.RawMessage(`{"what":"a"}`)})
			_, _ = invoke(h, call, call)
			return completion(r.Ref)
		},
		"a made-up prompt": func(h contracts.Host, r contracts.Reply) exit {
			_, _ = h.CallModel(contracts.ModelRequest{Prompt: r.Ref})
			return completion(r.Ref)
		},
	} {
		w.restart(looping("1", func(h contracts.Host) exit {
			reply, _ := ask(h)
			return forge(h, reply)
		}))
		run := w.run(own)
		if assert.NotNil(t, run.Error, name) {
			assert.Equal(t, contracts.ForgedEvidence, run.Error.Kind, name)
		}
	}
	assert.Empty(t, w.ran())
}

func TestALoopCannotCompleteWithACallOpen(t *testing.T) {
	w := newWorld(t, always(calls("pay a")), looping("1", func(h contracts.Host) exit {
		reply, _ := ask(h)
		return completion(reply.Ref)
	}))
	w.failed(contracts.OpenCalls, w.run(own))
}

func TestALoopThatIgnoresItsTurnsIsStopped(t *testing.T) {
	stopped := make(chan bool)
	w := newWorld(t, always(done), looping("1", func(h contracts.Host) exit {
		defer close(stopped)
		for {
			_, _ = ask(h)
		}
	}))
	w.failed(contracts.MaxTurns, w.run(halter.Request{Loop: "own", Limits: halter.Limits{MaxTurns: 3}}))
	assert.Len(t, w.model.Requests(), 3)
	receive(w, stopped)
}

func TestALoopThatSpinsOnAPortIsStopped(t *testing.T) {
	w := newWorld(t, always(done), looping("1", func(h contracts.Host) exit {
		for {
			_, _ = h.MeasureContext()
		}
	}))
	w.failed(contracts.MaxSteps, w.run(halter.Request{Loop: "own", Limits: halter.Limits{MaxTurns: 1}}))
}

func TestALoopThatNeverCallsAPortIsLeftBehind(t *testing.T) {
	driving := make(chan bool, 2)
	w := newWorld(t, always(done), looping("1", func(contracts.Host) exit {
		driving <- true
		<-t.Context().Done()
		return exit{}
	}))
	run := w.start(own)
	receive(w, driving)
	w.is(halter.Cancelled, w.must(w.Cancel(w.ctx, run.ID)))
	w.failed(contracts.Timeout, w.run(halter.Request{Loop: "own", Limits: halter.Limits{Timeout: 20 * time.Millisecond}}))
}

func TestALoopThatPanicsFailsOnlyItsRun(t *testing.T) {
	w := newWorld(t, fake.ByTurn(calls("pay a"), done), looping("1", func(h contracts.Host) exit {
		_, _ = ask(h)
		panic("off by one")
	}))
	run := w.run(own)
	assert.Contains(t, w.failed(contracts.LoopError, run), "off by one")
	w.completes(halter.Request{Thread: run.Thread})
}

func TestALoopCannotCompleteItsWayPastAGate(t *testing.T) {
	w := newWorld(t, always(calls("refund a")), looping("1", func(h contracts.Host) exit {
		reply, _ := ask(h)
		_, _ = invoke(h, reply.Calls...)
		return completion(reply.Ref)
	}))
	w.parks(own)
}

func TestADivergenceIsNamedByItsStep(t *testing.T) {
	for want, diverge := range map[string]func(contracts.Host){
		"at step 2 the loop called the input port": func(h contracts.Host) { _, _ = h.DrainInput() },
		"at step 2 the loop asked the model port":  func(h contracts.Host) { _, _ = h.CallModel(contracts.ModelRequest{Route: 1}) },
	} {
		w := newWorld(t, fake.ByTurn(calls("refund a"), done), looping("1", honest))
		run := w.parks(own)
		w.restart(looping("1", func(h contracts.Host) exit {
			_, _ = h.BuildPrompt(contracts.PromptRequest{})
			diverge(h)
			return honest(h)
		}))
		assert.Contains(t, w.failed(contracts.Divergence, w.approve(run)), want)
		assert.Empty(t, w.ran())
	}
}

func TestARunParkedUnderAnOlderLoopKeepsItsSpendAndGates(t *testing.T) {
	w := newWorld(t, fake.ByTurn(costing(1, calls("pay a", "refund b")), costing(1, calls("refund c")), costing(1, done)), looping("1", honest))
	run := w.parks(halter.Request{Loop: "own", Model: "fake/dear"})
	w.restart(looping("2", func(h contracts.Host) exit {
		_, _ = h.DrainInput() // would diverge from the steps of version 1
		return honest(h)
	}))
	assert.Equal(t, run.Gates, w.resume(run, halter.Limits{}).Gates)

	run = w.is(halter.Completed, w.approve(w.approve(run)))
	assert.Equal(t, []string{"pay a", "refund b", "refund c"}, w.ran())
	assert.InDelta(t, 3, *run.Usage.CostUSD, 1e-9)
}

func TestARunWhoseLoopIsMissingStaysResumable(t *testing.T) {
	w := newWorld(t, fake.ByTurn(calls("refund a"), done), looping("1", honest))
	run := w.parks(own)
	w.restart(func(o *halter.Options) { o.Drivers = nil })
	w.must(w.Approve(run.Gates[0].ID))
	_, err := w.Wait(w.ctx, run.ID)
	require.ErrorIs(t, err, halter.ErrInvalid)

	w.restart(looping("1", honest))
	w.is(halter.Completed, w.wait(run))
}

func TestACheckpointThatDoesNotFitFailsOnlyItsRun(t *testing.T) {
	w := newWorld(t, always(done), looping("1", func(h contracts.Host) exit {
		return contracts.ExitFor(h.SaveCheckpoint(contracts.Checkpoint{Counters: make([]int, 5000)}))
	}))
	assert.Contains(t, w.failed(contracts.LoopError, w.run(own)), "checkpoint")
	w.completes(halter.Request{})
}
