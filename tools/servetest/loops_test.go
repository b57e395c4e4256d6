package servetest

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
	"github.com/halter-run/halter/kernel/sandbox"
	fake "github.com/halter-run/halter/tools/fakeprovider"
	"github.com/halter-run/halter/tools/governtest"
	"github.com/halter-run/halter/tools/halterbin"
)

func needsJail(t *testing.T) {
	if _, err := sandbox.Probe(t.Context(), sandbox.Auto); err != nil {
		t.Skip(err)
	}
}

func TestTheExampleRunsAtFirstLaunchAndItsLoopCanBeEdited(t *testing.T) {
	needsJail(t)
	t.Parallel()
	w := (&world{User: halterbin.New(t), t: t}).serve()
	w.refuses(http.StatusBadRequest, "no model is chosen", fields{})
	request := Decode[[]struct{ Request fields }](w.do("GET /v1/examples"))[0].Request
	run := w.run(halter.Completed, request)
	assert.Equal(t, []any{"42", 2}, []any{run.Answer, run.Usage.ModelCalls})

	program := Decode[halter.Program](w.do("GET /v1/runs/" + run.ID + "/sources"))
	assert.Equal(t, program, Decode[map[string]halter.Program](w.do("GET /v1/shipped-loops"))["revise"])
	page := Decode[struct {
		halter.Replay
		Total int
	}](w.do("GET /v1/runs/" + run.ID + "/steps?offset=2&limit=2"))
	require.Len(t, page.Steps, 2)
	assert.Equal(t, 3, page.Steps[0].Number)
	assert.Greater(t, page.Total, 4)
	assert.Nil(t, page.Difference)
	file, _, _ := strings.Cut(page.Steps[0].Source, ":")
	assert.Contains(t, program.Sources, file)

	program.Sources[program.Entry] = strings.Replace(program.Sources[program.Entry], "(:max_turns budget)", "1", 1)
	request["loop"], request["loop_sources"] = program.Entry, program.Sources
	edited := w.run(halter.Failed, request)
	assert.EqualValues(t, "exhausted", edited.Error.Kind)
	assert.Equal(t, program, Decode[halter.Program](w.do("GET /v1/runs/"+edited.ID+"/sources")))
}

func TestAForkGoesOnFromAStep(t *testing.T) {
	w := newWorld(t, fake.ByTurn(done)).serve()
	source := w.run(halter.Completed, fields{})
	w.Write("other.jsonl", `{"text": "Otherwise."}`)
	fork := w.at(halter.Completed, "POST /v1/runs/"+source.ID+"/fork?wait=50s", fields{"at": 1, "model": "script/other.jsonl"})
	assert.Equal(t, "Otherwise.", fork.Answer)
	assert.Contains(t, w.do("GET /v1/runs/"+source.ID+"/sources").Is(http.StatusNotFound), "written in Go")
}

func TestALoopIsEvolvedApprovedAndRolledBack(t *testing.T) {
	needsJail(t)
	w := newWorld(t, governtest.Pupil)
	terse, err := os.ReadFile("../governtest/testdata/terse.zio")
	require.NoError(t, err)
	w.Write("terse.zio", string(terse))
	w.Write("suite.jsonl", halter.SampleSuite())
	first := Decode[halter.Loop](w.serve().do("POST /v1/loops", fields{"from": "terse.zio"}))

	untested := Decode[halter.Proposal](w.do("POST /v1/loops/terse/proposals", fields{"sources": fields{"terse.zio": strings.Replace(string(terse), "did not work", "failed", 1)}}))
	w.do("POST /v1/proposals/" + untested.ID + "/approve").Is(http.StatusConflict)
	report := Decode[halter.Evaluation](w.do("POST /v1/proposals/"+untested.ID+"/evaluate", fields{"suite": "suite.jsonl", "training_only": true}))
	assert.Positive(t, report.Training.Tasks)
	assert.Nil(t, report.Holdout)
	assert.Equal(t, "No gain.", Decode[halter.Proposal](w.do("POST /v1/proposals/"+untested.ID+"/decline", fields{"reason": "No gain."})).Reason)

	proposal := "/v1/proposals/" + Decode[[]halter.EvolveRound](w.do("POST /v1/loops/terse/evolve", fields{"suite": "suite.jsonl"}))[0].Proposal.ID
	evidence := Decode[struct {
		halter.Proposal
		Diff halter.LoopDiff
	}](w.do("GET " + proposal))
	assert.Equal(t, halter.Qualified, evidence.Status)
	require.NotEmpty(t, evidence.Diff.Edits)
	assert.Equal(t, evidence.Diff, Decode[halter.LoopDiff](w.do("GET /v1/versions/"+evidence.ID+"/diff?from=terse")))

	w.do("POST "+proposal+"/approve", fields{"version": first.Active}).Is(http.StatusConflict)
	w.do("POST "+proposal+"/approve", fields{"version": evidence.Version, "by": "reviewer"}).Is(http.StatusOK)
	assert.Equal(t, evidence.Version, Decode[halter.LoopVersion](w.do("GET /v1/versions/terse")).ID)
	assert.Contains(t, w.do("GET /v1/loops").Is(http.StatusOK), `"by":"reviewer (HTTP)"`)
	assert.Equal(t, first.Active, Decode[halter.Loop](w.do("POST /v1/loops/terse/rollback")).Active)
	assert.JSONEq(t, "[]", w.do("GET /v1/runs").Is(http.StatusOK), "trials are not listed")
}

func TestAGovernedChangeWaitsForConsent(t *testing.T) {
	w := newWorld(t, nil)
	w.Write("mine.zio", answers)
	w.serve().do("POST /v1/loops", fields{"from": "mine.zio", "zones": fields{"mine.zio": "governed"}}).Is(http.StatusOK)
	p := Decode[halter.Proposal](w.do("POST /v1/loops/mine/proposals", fields{"sources": fields{"mine.zio": strings.Replace(answers, "file", "offer", 1)}}))
	assert.Equal(t, halter.NeedsConsent, p.Status)
	assert.Equal(t, halter.NeedsEvaluation, Decode[halter.Proposal](w.do("POST /v1/proposals/"+p.ID+"/consent")).Status)
	assert.Len(t, Decode[halter.Loop](w.do("GET /v1/loops/mine")).History, 3)
}

func TestASuiteCannotReachOutOfTheRoots(t *testing.T) {
	w := newWorld(t, nil)
	task := `{"id": "a", "prompt": "Look.", "workspace": "../private", "check": "true", "check_files": []}`
	w.Write("../private/suite.jsonl", halter.SampleSuite())
	w.Write("suite.jsonl", halter.SampleSuite()+task)
	w.serve().do("POST /v1/loops", fields{"from": "revise", "name": "mine"}).Is(http.StatusOK)
	for _, suite := range []string{"suite.jsonl", "../private/suite.jsonl"} {
		assert.Contains(t, w.do("POST /v1/loops/mine/evolve", fields{"suite": suite}).Is(http.StatusForbidden), "outside")
	}
}
