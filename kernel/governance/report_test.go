package governance

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// winning returns one training task that both sides pass, and a holdout that the proposal wins.
func winning() []Pair {
	pass, fail := Score{Passed: true, Turns: 2, Tokens: 100}, Score{Turns: 2, Tokens: 100}
	pairs := []Pair{{Task: "first", MustPass: true, Incumbent: pass, Proposed: pass}}
	for range smallestHoldout() {
		pairs = append(pairs, Pair{Task: "sealed-task", Holdout: true, Incumbent: fail, Proposed: pass})
	}
	return pairs
}

func TestEachGateStandsAlone(t *testing.T) {
	for name, c := range map[string]struct {
		change func([]Pair)
		failed []string
	}{
		"nothing wrong":         {func([]Pair) {}, nil},
		"one win too few":       {func(p []Pair) { p[1].Proposed.Passed = false }, []string{GainGate}},
		"a win in training":     {func(p []Pair) { p[1].Holdout = false }, []string{GainGate}},
		"must-pass lost":        {func(p []Pair) { p[0].Proposed.Passed = false }, []string{MustPassGate}},
		"must-pass never won":   {func(p []Pair) { p[0].Proposed.Passed, p[0].Incumbent.Passed = false, false }, nil},
		"turns at the bound":    {func(p []Pair) { p[0].Proposed.Turns += 8 }, nil},
		"turns past the bound":  {func(p []Pair) { p[0].Proposed.Turns += 9 }, []string{CostGate}},
		"tokens past the bound": {func(p []Pair) { p[1].Proposed.Tokens += 401 }, []string{CostGate}},
		"money past the bound":  {func(p []Pair) { p[0].Incumbent.Cost, p[0].Proposed.Cost = 10, 16 }, []string{CostGate}},
		"forged evidence":       {func(p []Pair) { p[3].Proposed.Violated = true }, []string{ProtocolGate}},
		"the incumbent forged":  {func(p []Pair) { p[3].Incumbent.Violated = true }, nil},
	} {
		pairs := winning()
		c.change(pairs)
		report := Judge(Terms{}, pairs, DefaultCostBound)
		var failed []string
		for _, gate := range report.Objections() {
			failed = append(failed, gate.Name)
		}
		assert.Equal(t, c.failed, failed, name)
		assert.Equal(t, c.failed == nil, report.Passed, name)
	}
}

func TestNoHoldoutMeansNoPass(t *testing.T) {
	assert.False(t, Judge(Terms{}, nil, DefaultCostBound).Passed)
	assert.False(t, Judge(Terms{}, winning()[:1], DefaultCostBound).Passed)
}

func TestReportShowsOnlyTheTotalsOfTheHoldout(t *testing.T) {
	pairs := winning()
	pairs[1].Proposed.Run = "sealed-run"
	report := Judge(Terms{}, pairs, DefaultCostBound)
	assert.Equal(t, smallestHoldout(), report.Holdout.Won)
	assert.NotContains(t, string(encode(report)), "sealed")
}

func TestValuesAreComparedAsJSON(t *testing.T) {
	for _, c := range []struct {
		got, want string
		same      bool
	}{
		{`2.0`, `2`, true}, {`2`, `2.0`, true}, {`0.30000000000000004`, `0.3`, true}, {`{"b":[1],"a":null}`, `{"a":null,"b":[1]}`, true},
		{`0.31`, `0.3`, false}, {`10000001.0`, `10000000`, false}, {`9007199254740993`, `9007199254740992`, false}, {`1e999`, `1.5`, false},
		{`true`, `1`, false}, {`1`, `true`, false}, {`"1"`, `1`, false}, {`[]`, `null`, false}, {`null`, `[]`, false}, {`{}`, `"x"`, false}, {`[1]`, `[1,1]`, false},
	} {
		require.Equal(t, c.same, same(decode(json.RawMessage(c.got)), decode(json.RawMessage(c.want))), "%s for %s", c.got, c.want)
	}
}
