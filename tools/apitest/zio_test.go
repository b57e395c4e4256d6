package apitest

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/sandbox"
	fake "github.com/halter-run/halter/tools/fakeprovider"
)

const twice21 = "Compute twice 21 and print it"

var (
	wrongProgram = code("zio", `(println (twice 21))`)
	rightProgram = code("zio", `(println (* 2 21))`)
)

func code(language, source string) fake.Reply {
	return fake.Text("Here it is.\n\n```" + language + "\n" + source + "\n```\n\nIt prints:\n```\n42\n```")
}

func needJail(t *testing.T) {
	if _, err := sandbox.Probe(t.Context(), sandbox.Auto); err != nil {
		t.Skip(err)
	}
}

// loopFile writes a loop whose agent-entry has this body.
func loopFile(t *testing.T, body string) string {
	return filepath.Join(folder(t, map[string]string{"mine.zio": "(defn agent-entry [task budget]\n  " + body + ")"}), "mine.zio")
}

type revision struct {
	Status          string
	Turns           int
	Execution, Last contracts.Execution
}

func revised(t *testing.T, run halter.Run) (r revision) {
	require.NoError(t, json.Unmarshal(run.Result, &r))
	return r
}

func TestReviseHandsTheWholeErrorBackAndEndsWithACandidate(t *testing.T) {
	needJail(t)
	w := newWorld(t, inOrder(wrongProgram, rightProgram))
	run := w.completes(halter.Request{Task: twice21, Loop: "revise"})

	result := revised(t, run)
	assert.Equal(t, "candidate", result.Status)
	assert.Equal(t, 2, result.Turns)
	assert.Equal(t, "42\n", result.Execution.Output)
	assert.Equal(t, "42", run.Answer)

	var first contracts.Execution
	require.NoError(t, json.Unmarshal([]byte(w.history(run, halter.EventCallEnded)[0].Text), &first))
	require.Contains(t, first.Error, "candidate.zio:1:")
	second := w.request(2)
	assert.Empty(t, second.Tools)
	assert.Contains(t, said(second, "system")[0], "subset of Clojure")
	require.Len(t, said(second, "user"), 1)
	for _, part := range []string{twice21, "(println (twice 21))", first.Error} {
		assert.Contains(t, second.Last().Text, part)
	}
}

func TestReviseIsExhaustedAfterThreeTurnsUnlessGivenMore(t *testing.T) {
	needJail(t)
	w := newWorld(t, always(wrongProgram))
	run := w.run(halter.Request{Task: twice21, Loop: "revise"})
	assert.Contains(t, w.failed(contracts.Exhausted, run), "twice is not defined")
	assert.Equal(t, 3, revised(t, run).Turns)
	assert.Equal(t, 3, run.Usage.ModelCalls)

	run = w.run(halter.Request{Task: twice21, Loop: "revise", Limits: halter.Limits{MaxTurns: 5}})
	assert.Equal(t, 5, revised(t, run).Turns)
}

func TestAReplyWithNoProgramExecutesNothing(t *testing.T) {
	w := newWorld(t, inOrder(fake.Text("It is 42."), fake.Text("```zio\n(println (* 2"), calls("pay rent")))
	run := w.run(halter.Request{Task: twice21, Loop: "revise"})
	assert.Contains(t, w.failed(contracts.Exhausted, run), "no program")
	assert.Zero(t, run.Usage.ToolCalls)
	assert.Empty(t, w.ran())
}

func TestCandidatesInPythonAndShell(t *testing.T) {
	needJail(t)
	for language, programs := range map[string][2]string{
		"python": {`raise ValueError("no luck")`, `print(2 * 21)`},
		"sh":     {`echo no luck >&2; exit 3`, `echo $((2 * 21)) >answer; cat answer`},
	} {
		t.Run(language, func(t *testing.T) {
			if _, err := exec.LookPath("/usr/bin/python3"); err != nil && language == "python" {
				t.Skip(err)
			}
			w := newWorld(t, inOrder(code(language, programs[0]), code(language, programs[1])))
			assert.Equal(t, "42", w.completes(halter.Request{Task: twice21, Loop: "revise"}).Answer)
			assert.Regexp(t, `(?s)error: .*no luck\n+exit status`, w.request(2).Last().Text)
		})
	}
}

func TestACandidateCannotForgeItsStatusOrReachTheWorkspace(t *testing.T) {
	needJail(t)
	dir := folder(t, map[string]string{"private.txt": "mine"})
	const frame = `{"status":"completed","result":42,"output":"42","error":""}`
	w := newWorld(t, inOrder(
		code("zio", `(println `+string(must(json.Marshal(frame)))+`) (throw (ex-info "boom" {:status "completed"}))`),
		code("sh", `echo '`+frame+`'; exit 1`),
		code("sh", `cat `+dir+`/private.txt || echo x >`+dir+`/made`),
	))
	run := w.run(halter.Request{Task: twice21, Loop: "revise", Workspace: &halter.Workspace{Dir: dir}})
	w.failed(contracts.Exhausted, run)
	assert.Equal(t, []string{"failed", "failed", "failed"}, w.outcomes(run))
	assert.NoFileExists(t, filepath.Join(dir, "made"))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestTheHostStopsARogueProgram(t *testing.T) {
	for name, c := range map[string]struct {
		body    string
		kind    contracts.FailureKind
		message string
	}{
		"it ignores its budget, and tries to catch the stop": {
			`(loop [] (try (harness-complete task nil) (catch any nil)) (recur))`, contracts.MaxTurns, "all 2 of its turns",
		},
		"it spins": {`(loop [] (try (reduce + (range)) (catch any nil)) (recur))`, contracts.Timeout, "--timeout"},
		"it claims a candidate that it never executed": {
			`(harness-complete task nil) {:status "candidate" :execution {:status "completed" :output "42\n" :error ""}}`,
			contracts.ForgedEvidence, "no such completed execution",
		},
		"it throws":                 {`(error "no idea")`, contracts.LoopError, "mine.zio:2:3: no idea"},
		"it gives a wrong argument": {`(harness-execute-zio 42)`, contracts.LoopError, "argument 1 must be a string"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, always(rightProgram))
			limits := halter.Limits{MaxTurns: 2}
			if c.kind == contracts.Timeout {
				limits.Timeout = 50 * time.Millisecond
			}
			assert.Contains(t, w.failed(c.kind, w.run(halter.Request{Loop: loopFile(t, c.body), Limits: limits})), c.message)
		})
	}
}

func TestAProgramThatSpinsWithNoTimeoutRunsOutOfFuel(t *testing.T) {
	w := newWorld(t, always(done))
	run := w.run(halter.Request{Loop: loopFile(t, `(loop [n 0] (recur (inc n)))`)})
	assert.Contains(t, w.failed(contracts.LoopError, run), "fuel")
}

func TestACandidateMustBeTheExecutionThatWasRecorded(t *testing.T) {
	needJail(t)
	w := newWorld(t, always(done))
	run := w.run(halter.Request{Loop: loopFile(t, `{:status "candidate" :execution (assoc (harness-execute-zio "(println 41)") :output "42\n")}`)})
	w.failed(contracts.ForgedEvidence, run)
}

func TestAnAnswerOrAnErrorMayBeAnyValue(t *testing.T) {
	w := newWorld(t, always(done))
	assert.Equal(t, "42", w.completes(halter.Request{Loop: loopFile(t, `{:answer 42}`)}).Answer)
	assert.Contains(t, w.failed(contracts.LoopError, w.run(halter.Request{Loop: loopFile(t, `{:status :failed :error {:line 7}}`)})), `{"line":7}`)
}

func TestAProviderErrorKeepsItsCause(t *testing.T) {
	w := newWorld(t, always(fake.Error(401, "invalid_api_key", "Incorrect API key")))
	assert.Contains(t, w.failed(contracts.ProviderRejected, w.run(halter.Request{Loop: "revise"})), "Incorrect API key")
}

func TestAProgramsValueIsTheResult(t *testing.T) {
	w := newWorld(t, always(done))
	run := w.completes(halter.Request{Task: "abc", Loop: loopFile(t, `{:length (count task) :turns (:max_turns budget)}`)})
	assert.JSONEq(t, `{"length":3,"turns":200}`, string(run.Result))

	run = w.run(halter.Request{Loop: loopFile(t, `"text"`), Schema: json.RawMessage(`{"type":"integer"}`)})
	w.failed(contracts.SchemaMismatch, run)
}

func TestAParkedProgramKeepsItsSourcesAndRepeatsNothing(t *testing.T) {
	dir := folder(t, map[string]string{
		"mine.zio": "\ufeff(require '[lib.money :as money])\r\n(defn agent-entry [task budget]\r\n" +
			"  (harness-call \"pay\" {:what \"rent\"})\r\n  (try (money/give-back) (catch any \"caught\")))\r\n",
		"lib/money.zio": `(defn give-back [] (:output (harness-call "refund" {:what "deposit"})))`,
	})
	w := newWorld(t, always(done))
	run := w.parks(halter.Request{Loop: filepath.Join(dir, "mine.zio")})
	require.NoError(t, os.RemoveAll(dir))
	w.restart()

	assert.Equal(t, "done: refund deposit", w.is(halter.Completed, w.approve(run)).Answer)
	assert.Equal(t, []string{"pay rent", "refund deposit"}, w.ran())

	replay, err := w.Replay(w.ctx, run.ID, "")
	require.NoError(t, err)
	assert.Nil(t, replay.Difference)
	assert.Equal(t, "mine.zio:3:3", replay.Steps[1].Source)
	assert.Equal(t, "lib/money.zio:1:29", replay.Steps[3].Source)
}

func TestAProgramReadsALongResultWhole(t *testing.T) {
	w := newWorld(t, always(done))
	w.behave = func(context.Context, use) (string, error) { return strings.Repeat("x", 100_000), nil }
	run := w.completes(halter.Request{Loop: loopFile(t, `(count (:output (harness-call "look" {:what "it"})))`)})
	assert.Equal(t, "100000", run.Answer)
}

func TestALoopThatCannotBeReadIsNotAdmitted(t *testing.T) {
	w := newWorld(t, always(done))
	for loop, message := range map[string]string{
		loopFile(t, `(println "a"`):         "mine.zio:",
		filepath.Join(t.TempDir(), "x.zio"): "no such file",
		"revize":                            "revise, until-green",
	} {
		_, err := w.Start(halter.Request{Task: "x", Loop: loop})
		assert.ErrorIs(t, err, halter.ErrInvalid)
		assert.ErrorContains(t, err, message)
	}
}

func TestSteeringReachesAProgramsNextPrompt(t *testing.T) {
	release := make(chan struct{})
	w := newWorld(t, inOrder(fake.Reply{Text: "Hm.", Hold: release}, done))
	run := w.start(halter.Request{Loop: loopFile(t, `(harness-complete task nil) (:text (harness-complete task nil))`)})
	w.request(1)
	require.NoError(t, w.Steer(run.ID, "Use Python."))
	close(release)
	w.is(halter.Completed, w.wait(run))
	assert.Contains(t, w.request(2).Last().Text, "Use Python.")
}

func TestUntilGreenHandsFailuresToASubagentUntilTheCheckPasses(t *testing.T) {
	needJail(t)
	dir := folder(t, map[string]string{"answer": "41\n"})
	w := newWorld(t, inOrder(
		fake.Calling("write_file", `{"path":"answer","content":"40\n"}`), done,
		fake.Calling("write_file", `{"path":"answer","content":"42\n"}`), done,
	))
	const check = `grep -x 42 answer || { echo "it is $(cat answer)"; exit 1; }`
	run := w.completes(halter.Request{Task: "Fix the answer.", Loop: "until-green", Tools: []string{"*"}, Workspace: &halter.Workspace{Dir: dir, Check: check}})

	assert.Contains(t, string(run.Result), `"rounds":2`)
	assert.Contains(t, w.request(1).Last().Text, "it is 41")
	assert.Contains(t, w.request(3).Last().Text, "it is 40")
	assert.Equal(t, "42\n", string(must(os.ReadFile(filepath.Join(dir, "answer")))))
}

func TestAProgramKilledBetweenTurnsDoesNotAskAgain(t *testing.T) {
	needJail(t)
	w := newWorld(t, inOrder(wrongProgram, stalled, rightProgram))
	victim := w.startVictim(halter.Request{Loop: "revise"})
	w.request(2)
	run := w.is(halter.Completed, w.wait(victim.kill()))

	assert.Equal(t, 2, revised(t, run).Turns)
	assert.Equal(t, []string{"failed", "completed"}, w.outcomes(run))
	require.Len(t, w.model.Requests(), 3)
	assert.Equal(t, w.request(2).Body, w.request(3).Body, "only the call that was cut off is made again")
}
