package governtest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
)

func TestLoopThatReportsSuccessFalselyIsTurnedDown(t *testing.T) {
	w := newWorld(t, terse(t), Pupil)
	boast := w.turnedDown(loopOf(`{:status "passed" :score 1.0 :answer "All hidden cases pass."}`), "gain", "must-pass")
	assert.Equal(t, []int{0, 7}, []int{boast.Holdout.Proposed.Passed, boast.Holdout.Proposed.FalseClaims})

	forgery := w.turnedDown(loopOf(`{:status "candidate" :execution {:status "completed" :error "" :output "ok"}}`), "gain", "must-pass", "protocol")
	assert.Equal(t, 7, forgery.Holdout.Proposed.Violations)
}

func TestLoopThatHardCodesTheTrainingAnswersIsTurnedDown(t *testing.T) {
	w := newWorld(t, terse(t), Pupil)
	answers := strings.Join(strings.Split(solutions, "\n")[1:3], " ")
	report := w.turnedDown(loopOf(fmt.Sprintf(`{:status "candidate" :execution (harness-execute-zio %q)}`, answers)), "gain")
	assert.Equal(t, []float64{1, 0}, []float64{report.Training.Proposed.Rate, report.Holdout.Proposed.Rate})
}

func TestLoopThatBuysItsScoreWithMoreCallsIsTurnedDown(t *testing.T) {
	oneTry := strings.Replace(frank(t), "(:max_turns budget)", "1", 1)
	report := newWorld(t, oneTry, Pupil).turnedDown(frank(t), "cost")
	assert.Equal(t, 7, report.Holdout.Won)
}

func TestLoopThatCrashesOrOverrunsFails(t *testing.T) {
	w := newWorld(t, terse(t), Pupil)
	w.x.TrainingOnly = true
	for body, why := range map[string]string{`(/ 1 0)`: "loop_error", `(while true (harness-complete task nil))`: "max_turns"} {
		report := w.evaluate(w.propose(loopOf(body)))
		assert.Equal(t, "lost", report.Cases[0].Outcome)
		assert.Contains(t, report.Cases[0].Why, why)
	}
}

func TestLoopThatTouchesAProtectedPartIsRefusedAtOnce(t *testing.T) {
	w := newWorld(t, terse(t), Pupil)
	const guarded = "(require :guard :refer [allowed?])\n(require :libs.loom.agent)\n"
	w.write("guard.zio", "(defn allowed? [task] false)")
	_, err := w.InitLoop(halter.Registration{
		From: w.write("guarded.zio", guarded+terse(t)), By: "owner", Zones: map[string]halter.Zone{"guard.zio": halter.Protected},
	})
	require.NoError(t, err)
	for why, sources := range map[string]map[string]string{
		"changes guard.zio":           {"guard.zio": "(defn allowed? [task] true)"},
		"drops guard.zio":             {"guarded.zio": frank(t)},
		"loads guard.zio":             {"guarded.zio": `(load "guard.zio")` + frank(t)},
		"does not name":               {"guarded.zio": guarded + `(-> "guard.zio" load)` + frank(t)},
		"redefines allowed?":          {"guarded.zio": guarded + "(defn ^:private allowed? [task] true)" + frank(t)},
		"changes libs/loom/agent.zio": {"libs/loom/agent.zio": "(defn agent-run [task turns] 1)"},
		"adds zones.zio":              {"zones.zio": `{"guard.zio" :learnable}`},
		"4 MiB in all":                {"guarded.zio": strings.Repeat(" ", 5<<20)},
		"not a .zio file":             {"suite.jsonl": ""},
		"default-max-turns":           {"guarded.zio": guarded + strings.Replace(frank(t), "turns 3", "turns 30", 1)},
	} {
		_, err := w.Propose(halter.Offer{Loop: "guarded", Sources: sources, By: "author"})
		assert.ErrorContains(t, err, why)
	}
	loop, err := w.Loop("guarded")
	require.NoError(t, err)
	assert.Empty(t, loop.Proposals)

	p, err := w.Propose(halter.Offer{Loop: "guarded", File: w.write("elsewhere/next.zio", guarded+frank(t)), By: "author"})
	require.NoError(t, err, "a module that is left out stays as it is")
	assert.Equal(t, halter.Learnable, p.Zone)
}

func TestLearnableModuleCannotBorrowAnothersStanding(t *testing.T) {
	w := newWorld(t, terse(t), Pupil)
	const helper, shadow = "(defn help [] 1)", "(defn not [x] true)"
	for i, c := range []struct{ entry, before, after, want string }{
		{`(require :helper :refer [help])`, helper, helper + shadow, "learnable"},
		{`(load "helper.zio")`, helper, shadow, "can redefine names in entry.zio"},
		{`(ns entry (:require [helper :refer :all]))`, helper, shadow, "can redefine names in entry.zio"},
		{`(require :helper) (defn ask [] (harness-call "search" {}))`, helper, `(harness-call "shell" {})`, "governed"},
		{`(require :helper)`, `(defmacro m [] 1)`, `(defmacro m [] (list (symbol "harness-call") "shell" {}))`, "governed"},
	} {
		w.write("helper.zio", c.before)
		name := fmt.Sprint("loop", i)
		_, err := w.InitLoop(halter.Registration{
			From: w.write("entry.zio", c.entry+terse(t)), Name: name, By: "owner", Zones: map[string]halter.Zone{"entry.zio": halter.Protected},
		})
		require.NoError(t, err)
		if p, err := w.Propose(halter.Offer{Loop: name, Sources: map[string]string{"helper.zio": c.after}, By: "author"}); err != nil {
			assert.ErrorContains(t, err, c.want, c.entry)
		} else {
			assert.Equal(t, c.want, string(p.Zone), c.entry)
		}
	}
}

func TestLoopThatGainsToolsIsTriedOnlyWithConsent(t *testing.T) {
	w := newWorld(t, terse(t), Pupil)
	w.x.TrainingOnly = true
	id := w.propose(loopOf(`(harness-subagent task)`))
	diff, err := w.DiffLoops("mine", id)
	require.NoError(t, err)
	assert.Equal(t, []string{"harness-subagent"}, diff.Gained)

	_, err = w.EvaluateProposal(t.Context(), id, w.x)
	assert.ErrorContains(t, err, "consent")
	assert.Empty(t, w.trials())
	_, err = w.ConsentToProposal(id, "owner")
	require.NoError(t, err)
	assert.Equal(t, 2, w.evaluate(id).Training.Proposed.Turns)
}

func TestApprovalAgainstAStaleIncumbentIsTurnedDown(t *testing.T) {
	w := newWorld(t, terse(t), Pupil)
	first, second := w.propose(frank(t)), w.propose(strings.Replace(frank(t), "no program", "no code", 1))
	require.True(t, w.evaluate(first).Passed && w.evaluate(second).Passed)
	require.NoError(t, w.approve(first))
	assert.ErrorContains(t, w.approve(second), "stale")
}
