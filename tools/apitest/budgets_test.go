package apitest

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
	"github.com/halter-run/halter/contracts"
	fake "github.com/halter-run/halter/tools/fakeprovider"
)

// costing makes a reply cost so many dollars on the model fake/dear.
func costing(dollars int, reply fake.Reply) fake.Reply {
	reply.Usage = fake.Usage{Input: 100, Output: dollars*100 - 10}
	return reply
}

// spendthrift never finishes, and always writes as much as it may.
func spendthrift(r *fake.Request) fake.Reply {
	var limit struct {
		Old int `json:"max_tokens"`
		New int `json:"max_completion_tokens"`
	}
	if err := json.Unmarshal(r.Body, &limit); err != nil {
		return fake.Error(400, "invalid_json", err.Error())
	}
	reply := calls(fmt.Sprint("look ", r.Turn))
	reply.Usage = fake.Usage{Input: len(r.Body) / 4, Output: limit.Old + limit.New}
	return reply
}

func dear(limits halter.Limits) halter.Request {
	return halter.Request{Model: "fake/dear", System: "Be brief.", Tools: []string{"look"}, Limits: limits}
}

func TestAMoneyCapParksTheRunAndAHigherOneResumesIt(t *testing.T) {
	w := newWorld(t, fake.ByTurn(costing(1, calls("look a")), costing(1, calls("look b")), costing(1, done)))
	run := w.parks(dear(halter.Limits{MaxCost: 2.5}))
	require.Len(t, run.Gates, 1)
	assert.Contains(t, run.Gates[0].Reason, "$2.5")
	_, err := w.Approve(run.Gates[0].ID)
	assert.ErrorIs(t, err, halter.ErrConflict)

	w.restart()
	assert.Len(t, w.is(halter.Waiting, w.resume(run, halter.Limits{})).Gates, 1)
	run = w.is(halter.Completed, w.resume(run, halter.Limits{MaxCost: 5}))
	assert.InDelta(t, 3, *run.Usage.CostUSD, 1e-9)
	assert.Len(t, w.model.Requests(), 3)
}

func TestARunNeverSpendsPastItsCaps(t *testing.T) {
	w := newWorld(t, spendthrift)
	assert.InDelta(t, 6.5, *w.parks(dear(halter.Limits{MaxCost: 7.3})).Usage.CostUSD, 0.8)
	assert.InDelta(t, 9, *w.parks(dear(halter.Limits{})).Usage.CostUSD, 1, "the default cap is $10")
	used := w.parks(dear(halter.Limits{MaxTokens: 1500})).Usage
	assert.InDelta(t, 1100, used.InputTokens+used.OutputTokens, 400)
}

func TestCachedTokensArePricedAsSuch(t *testing.T) {
	w := newWorld(t, always(fake.Reply{Text: "Done.", Usage: fake.Usage{Input: 1000, Cached: 900, Output: 10}}))
	assert.InDelta(t, 0.1+0.09+0.1, *w.completes(dear(halter.Limits{})).Usage.CostUSD, 1e-9)
}

func TestAMoneyCapNeedsTheModelsPrice(t *testing.T) {
	w := newWorld(t, fake.ByTurn(calls("refund a")))
	_, capped := w.Start(halter.Request{Task: "Go.", Limits: halter.Limits{MaxCost: 1}})
	amended := w.Resume(w.parks(halter.Request{}).ID, halter.Limits{MaxCost: 1})
	w.restart(func(o *halter.Options) { o.DailyCost = 1 })
	_, daily := w.Start(halter.Request{Task: "Go."})
	for _, err := range []error{capped, amended, daily} {
		assert.ErrorIs(t, err, halter.ErrInvalid)
		assert.ErrorContains(t, err, "the price of fake/main")
	}
}

func TestTurnsAreCountedAcrossRestarts(t *testing.T) {
	w := newWorld(t, fake.ByTurn(calls("look a"), calls("refund b"), calls("look c"), done))
	run := w.parks(halter.Request{Limits: halter.Limits{MaxTurns: 3}})
	w.restart()
	w.failed(contracts.MaxTurns, w.approve(run))
	assert.Len(t, w.model.Requests(), 3)
}

func TestFiftyRunsInTwoRuntimesNeverExceedADailyCap(t *testing.T) {
	const daily = 40
	w := newWorld(t, spendthrift, func(o *halter.Options) { o.DailyCost = daily })
	runtimes := []*halter.Runtime{w.Runtime, w.another()}
	request := dear(halter.Limits{})
	request.Task, request.Scope = "Spend.", "acme"
	var runs []halter.Run
	for i := range 50 {
		runs = append(runs, w.must(runtimes[i%2].Start(request)))
	}
	spent := 0.0
	for _, run := range runs {
		spent += *w.is(halter.Waiting, w.wait(run)).Usage.CostUSD
	}
	assert.LessOrEqual(t, spent, float64(daily))
	assert.Greater(t, spent, daily-2.0, "the cap is used, too")

	request.Scope = "another tenant"
	assert.Greater(t, *w.run(request).Usage.CostUSD, 5.0)
}

func TestARetryIsReservedForAndTakesNoTurn(t *testing.T) {
	// Each attempt costs a dollar, and breaks off.
	broken := fake.Reply{Body: `data: {"choices":[{"delta":{"content":"half"}}],"usage":{"prompt_tokens":100,"completion_tokens":90}}` + "\n\n"}
	w := newWorld(t, inOrder(broken, broken, done))
	run := w.parks(halter.Request{Model: "fake/dear", System: "Be brief.", Tools: []string{}, Limits: halter.Limits{MaxCost: 2.5, MaxTurns: 2}})
	assert.Len(t, w.model.Requests(), 2)
	assert.Equal(t, 1, run.Usage.ModelCalls)
	assert.InDelta(t, 2, *run.Usage.CostUSD, 1e-9)
	w.is(halter.Completed, w.resume(run, halter.Limits{MaxCost: 5}))
}
