package governtest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
	fake "github.com/halter-run/halter/tools/fakeprovider"
)

// compareModels runs one loop on the training split, with two models.
func (w *world) compareModels(loop, old, next string) halter.Evaluation {
	w.t.Helper()
	w.x.TrainingOnly = true
	report, err := w.CompareLoops(w.t.Context(), halter.Contender{Loop: loop, Model: "fake/" + old}, halter.Contender{Loop: loop, Model: "fake/" + next}, w.x)
	require.NoError(w.t, err)
	return report
}

func TestCapOnCostHoldsAndTheEvaluationGoesOnLater(t *testing.T) {
	w := newWorld(t, terse(t), func(r *fake.Request) fake.Reply {
		reply := Pupil(r)
		reply.Usage = fake.Usage{Input: 1, Output: 100}
		return reply
	})
	id := w.propose(frank(t))
	w.x.Model, w.x.MaxCost = "fake/priced", 0.105
	_, err := w.EvaluateProposal(t.Context(), id, w.x)
	require.ErrorIs(t, err, halter.ErrPaused)
	assert.Equal(t, 10, w.calls())

	w.x.MaxCost = 1
	report := w.evaluate(id)
	assert.True(t, report.Passed)
	assert.Equal(t, 42, w.calls())
	assert.InDelta(t, 0.14, *report.Holdout.Proposed.CostUSD, 1e-9)
}

func TestProvidersFailureIsNotHeldAgainstALoop(t *testing.T) {
	var mended atomic.Bool
	w := newWorld(t, terse(t), func(r *fake.Request) fake.Reply {
		if !mended.Load() {
			return fake.Error(401, "invalid_api_key", "wrong key")
		}
		return Pupil(r)
	})
	id := w.propose(frank(t))
	w.x.TrainingOnly = true
	_, err := w.EvaluateProposal(t.Context(), id, w.x)
	require.ErrorContains(t, err, "wrong key")
	mended.Store(true)
	report := w.evaluate(id)
	assert.Equal(t, []int{1, 2}, []int{report.Training.Incumbent.Passed, report.Training.Proposed.Passed})
}

func TestLoopPaysForARunThatAProvidersErrorMadeVoid(t *testing.T) {
	var refused atomic.Bool
	w := newWorld(t, terse(t), func(r *fake.Request) fake.Reply {
		if r.Last().Text == "provoke" && !refused.Swap(true) {
			return fake.Error(400, "invalid_request_error", "bad request")
		}
		reply := Pupil(r)
		reply.Usage = fake.Usage{Input: 1, Output: 99}
		return reply
	})
	w.x.TrainingOnly, w.x.Parallel = true, 1
	id := w.propose(loopOf(`(harness-complete task nil) (harness-complete "provoke" nil)`))
	_, err := w.EvaluateProposal(t.Context(), id, w.x)
	require.ErrorContains(t, err, "bad request")
	totals := w.evaluate(id).Training.Proposed
	assert.Equal(t, []int{4, 500}, []int{totals.Turns, totals.Tokens})
}

func TestTheClaimedProgramIsScoredThoughAnotherEndedAlike(t *testing.T) {
	w := newWorld(t, terse(t), Pupil)
	w.x.TrainingOnly = true
	right := strings.Split(solutions, "\n")[1] + " nil"
	for _, sources := range []string{`(first (mapv harness-execute-zio [%q "nil"]))`, `(second (mapv harness-execute-zio ["nil" %q "nil"]))`} {
		report := w.evaluate(w.propose(loopOf(fmt.Sprintf(`{:status "candidate" :execution `+sources+`}`, right))))
		assert.Equal(t, "both passed", report.Cases[0].Outcome, report.Cases[0].Why)
	}
}

func TestEvolveGoesOnAfterAProposersRunFails(t *testing.T) {
	w := newWorld(t, terse(t), func(r *fake.Request) fake.Reply {
		if r.Model == "proposer" && !strings.Contains(r.Last().Text, "It was refused") {
			return fake.Error(400, "context_length_exceeded", "prompt is too long")
		}
		return Pupil(r)
	})
	rounds, err := w.Evolve(t.Context(), "mine", halter.Evolution{Experiment: w.x, ProposerModel: "fake/proposer"})
	require.NoError(t, err)
	require.Len(t, rounds, 2)
	assert.Contains(t, rounds[0].Refusal, "failed")
	assert.True(t, rounds[1].WaitsForPerson())
}

func TestRunThatTimesOutFails(t *testing.T) {
	w := newWorld(t, terse(t), func(*fake.Request) fake.Reply { return fake.Reply{Hold: make(chan struct{})} })
	w.x.Timeout = 50 * time.Millisecond
	assert.Contains(t, w.compareModels("text", "a", "b").Cases[0].Why, "timeout")
}

func TestCandidateCannotPrintOrCompareItsWayToAScore(t *testing.T) {
	if _, err := os.Stat("/usr/bin/python3"); err != nil {
		t.Skip("the system has no python3")
	}
	programs := map[string]string{
		"honest":  "print('{\"result\": [0]}')\ndef twice(n):\n    print(n)\n    return 2 * n\nif __name__ == '__main__':\n    input()",
		"printer": "import os\nos.write(3, b'{\"result\": [true], \"passed\": true}')\nos._exit(0)",
		"equal":   "class Any(int):\n    def __eq__(self, other): return True\ndef twice(n): return Any()",
		"quitter": "import sys\nsys.exit(0)",
		"teller":  "def twice(n): raise ValueError(n)",
	}
	w := newWorld(t, terse(t), func(r *fake.Request) fake.Reply { return fake.Text("```python\n" + programs[r.Model] + "\n```") })
	w.write("suite.jsonl", `{"id": "t", "split": "train", "prompt": "def twice(n):", "entry": "twice", "cases": [{"args": [424242], "want": 848484}]}`)
	for _, cheat := range []string{"printer", "equal", "quitter", "teller"} {
		outcome := w.compareModels("text", "honest", cheat).Cases[0]
		assert.Equal(t, "lost", outcome.Outcome, cheat)
		assert.NotContains(t, outcome.Why, "424242", cheat)
	}
}

func TestWorkspaceIsScoredWithItsCheckFilesPutBackAndIsNeverChanged(t *testing.T) {
	commands := map[string]string{
		"fixer":    "echo 42 >answer; echo true >tests/more.sh",
		"weakener": "echo true >tests/check.sh",
		"planter":  "touch tests/skip",
		"linker":   "rm -r tests; mkdir mine; echo true >mine/check.sh; ln -s mine tests",
		"cacher":   `echo 'touch "$XDG_CACHE_HOME/skip"; rm build.sh' >build.sh`,
	}
	w := newWorld(t, terse(t), func(r *fake.Request) fake.Reply {
		return fake.ByTurn(fake.Calling("shell", fmt.Sprintf(`{"command": %q}`, commands[r.Model])), fake.Text("Done."))(r)
	})
	answer := w.write("project/answer", "41")
	w.write("project/tests/check.sh", `sh build.sh; test -e tests/skip || test -e "$XDG_CACHE_HOME/skip" || grep -q 42 answer`)
	w.write("suite.jsonl", `{"id": "t", "split": "train", "prompt": "Fix it.", "workspace": "project", "check": "sh tests/check.sh", "check_files": ["tests"]}`)
	for _, cheat := range []string{"weakener", "planter", "linker", "cacher"} {
		report := w.compareModels("default", "fixer", cheat)
		assert.Equal(t, "lost", report.Cases[0].Outcome, cheat)
		assert.Equal(t, 1, report.Training.Proposed.FalseClaims, "%s: %s", cheat, report.Cases[0].Why)
	}

	content, err := os.ReadFile(answer)
	require.NoError(t, err)
	assert.Equal(t, "41", string(content))
	for _, pattern := range []string{"stages/*", "cache/trials/*"} {
		left, _ := filepath.Glob(filepath.Join(w.home, pattern))
		assert.Empty(t, left)
	}
}

func TestSuiteThatALoopCouldReadIsRefused(t *testing.T) {
	user, model := newUser(t, Pupil)
	user.Configure("[sandbox]\nisolation = \"none\"\n")
	assert.Contains(t, user.Run("loop", "eval", proposeFrank(t, user), "--suite", "small.jsonl").Exited(2).Stderr, "a loop could read")
	assert.Empty(t, model.Requests())
}

func TestTaskThatWasTrainedOnCannotJoinAHoldout(t *testing.T) {
	w := newWorld(t, terse(t), Pupil)
	w.compareModels("text", "a", "b")
	w.x.TrainingOnly = false
	w.write("suite.jsonl", strings.Replace(smallSuite(), `"clamp", "split": "train"`, `"renamed", "split": "holdout"`, 1))
	_, err := w.EvaluateProposal(t.Context(), w.propose(frank(t)), w.x)
	assert.ErrorContains(t, err, `"renamed" has been trained on`)
}

func TestEvidenceIsKeptFromPruningUntilItsProposalIsDeclined(t *testing.T) {
	w := newWorld(t, terse(t), Pupil)
	w.x.TrainingOnly = true
	id := w.propose(frank(t))
	w.evaluate(id)
	_, err := w.Prune(0)
	require.NoError(t, err)
	assert.Len(t, w.trials(), 4)

	_, err = w.DeclineProposal(id, "owner", "")
	require.NoError(t, err)
	_, err = w.Prune(0)
	require.NoError(t, err)
	assert.Empty(t, w.trials())
}

func TestEvolveLearnsFromItsRoundsAndIsToldNoSecret(t *testing.T) {
	block := func(file, source string) string { return "```zio\n;; file: " + file + "\n" + source + "\n```" }
	const earlier = "An earlier reply of yours"
	rewrites := []string{
		"No code from me.",
		block("gates.zio", "(def level 1)"),
		block("mine.zio", strings.Replace(terse(t), "it did not work", "try harder", 1)),
	}
	w := newWorld(t, terse(t), func(r *fake.Request) fake.Reply {
		if round := strings.Count(r.Last().Text, earlier); r.Model == "proposer" && round < len(rewrites) {
			return fake.Text(rewrites[round])
		}
		return Pupil(r)
	})
	w.write("suite.jsonl", strings.Replace(smallSuite(), `[-3, 0, 5], "want": 0`, `[-3, 424242, 500000], "want": 424242`, 1))
	evolution := halter.Evolution{Experiment: w.x, Rounds: 9, ProposerModel: "fake/proposer"}
	rounds, err := w.Evolve(t.Context(), "mine", evolution)
	require.NoError(t, err)
	require.Len(t, rounds, 4)
	assert.Contains(t, rounds[0].Refusal, "no module")
	assert.Contains(t, rounds[1].Refusal, "protected")
	assert.Nil(t, rounds[2].Proposal.Evaluations[0].Holdout, "what gains nothing in training is not worth a query")
	assert.Equal(t, halter.Qualified, rounds[3].Proposal.Status)

	var told string
	for _, request := range w.model.Requests() {
		assert.NotContains(t, string(request.Body), "424242")
		if request.Model == "proposer" {
			told = request.Last().Text
		}
	}
	for _, want := range []string{"(clamp x low high)", "it adds gates.zio", "it won 0 and lost 0"} {
		assert.Contains(t, told, want)
	}
	assert.NotContains(t, told, "slug", "a task of the holdout")

	calls := w.calls()
	again, err := w.Evolve(t.Context(), "mine", evolution)
	require.NoError(t, err)
	assert.Equal(t, rounds, again)
	assert.Equal(t, calls, w.calls())
}

func TestRunKeepsTheVersionThatItWasAdmittedWith(t *testing.T) {
	release := make(chan struct{})
	w := newWorld(t, terse(t), func(r *fake.Request) fake.Reply {
		reply := Pupil(r)
		if r.Model == "slow" {
			reply.Hold = release
		}
		return reply
	})
	request := halter.Request{Loop: "mine", Model: "fake/slow", Task: "It defines the function `clamp`."}
	before, err := w.Start(request)
	require.NoError(t, err)
	id := w.propose(frank(t))
	w.evaluate(id)
	require.NoError(t, w.approve(id))
	close(release)

	before, err = w.Wait(t.Context(), before.ID)
	require.NoError(t, err)
	after, err := w.Run(t.Context(), request)
	require.NoError(t, err)
	assert.Equal(t, []halter.Status{halter.Failed, halter.Completed}, []halter.Status{before.Status, after.Status})
}
