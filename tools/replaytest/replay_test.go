package replaytest

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
	"github.com/halter-run/halter/contracts"
	fake "github.com/halter-run/halter/tools/fakeprovider"
)

func TestEveryKindOfRunReplaysAsRecorded(t *testing.T) {
	for name, c := range map[string]struct {
		reply   replier
		request halter.Request
		status  halter.Status
		port    string
	}{
		"completed":    {twoPayments, halter.Request{}, halter.Completed, "exit"},
		"failed":       {fake.ByTurn(fake.Error(http.StatusUnauthorized, "invalid_api_key", "No.")), halter.Request{}, halter.Failed, "model"},
		"out of turns": {paying(9, 0), halter.Request{Limits: halter.Limits{MaxTurns: 2}}, halter.Failed, "invoke"},
		"parked":       {fake.ByTurn(calling("refund", "rent")), halter.Request{}, halter.Waiting, "model"},
		"checkpointed": {paying(40, 0), halter.Request{}, halter.Completed, "checkpoint"},
		"compacted":    {paying(12, 2000), halter.Request{}, halter.Completed, "compaction"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, c.reply, smallWindow)
			assert.NotZero(t, count(w.agrees(w.run(c.status, c.request)), c.port))
		})
	}
}

func TestALoopThatTheKernelStoppedMayAskForMore(t *testing.T) {
	w := newWorld(t, twoPayments)
	asking := w.program("(harness-complete task nil) (harness-complete task nil)")
	run := w.run(halter.Failed, halter.Request{Loop: asking, Limits: halter.Limits{MaxTurns: 1}})
	assert.Equal(t, contracts.MaxTurns, run.Error.Kind)
	assert.Len(t, w.agrees(run), 5)
}

func TestACancelledRunAndItsChildReplay(t *testing.T) {
	w := newWorld(t, delegating("refund"))
	run := w.reaches(halter.Cancelled)(w.Cancel(t.Context(), w.run(halter.Waiting, withSubagents).ID))
	children, err := w.Children(run.ID)
	require.NoError(t, err)
	assert.NotEmpty(t, w.agrees(run))
	assert.NotEmpty(t, w.agrees(children[0]))
	assert.Equal(t, 2, w.replay(run, "").Runs)
	_, err = w.Fork(children[0].ID, halter.ForkRequest{Step: 1})
	assert.ErrorIs(t, err, halter.ErrConflict)
}

func TestDamageToAChildsJournalIsFound(t *testing.T) {
	w := newWorld(t, delegating("pay"))
	run := w.run(halter.Completed, withSubagents)
	db, err := sql.Open("sqlite", filepath.Join(w.options.Home, "journal.db"))
	require.NoError(t, err)
	defer db.Close()
	_, err = db.Exec(`UPDATE records SET body = CAST(replace(CAST(body AS TEXT), 'paid rent', 'paid less') AS BLOB) WHERE run = 2`)
	require.NoError(t, err)
	_, err = w.Replay(t.Context(), run.ID, "")
	assert.ErrorContains(t, err, "hash chain breaks")
}

const (
	rent   = `(harness-call "pay" {:what "rent"})` + "\n"
	gas    = `(harness-call "pay" {:what "gas"})` + "\n"
	refund = `(harness-call "refund" {:what "rent"})` + "\n"
	giveUp = `{:status "failed"}`
)

func TestAnotherLoopDiffersAtItsFirstOtherStep(t *testing.T) {
	for name, c := range map[string]struct {
		recorded, other string
		status          halter.Status
		step            int
		reason          string
	}{
		"another call":          {rent + gas + "1", rent + rent + "1", halter.Completed, 3, "something other"},
		"another result":        {rent + "1", rent + "2", halter.Completed, 3, "exit port"},
		"an early end":          {rent + gas + "1", rent + giveUp, halter.Completed, 3, "ends"},
		"going on":              {rent + giveUp, rent + gas, halter.Failed, 3, "gave up"},
		"completing instead":    {rent + giveUp, rent + "1", halter.Failed, 3, "gave up"},
		"another failure":       {rent + giveUp, rent + `{:status "exhausted"}`, halter.Failed, 3, "failed with"},
		"an end before a gate":  {refund, giveUp, halter.Waiting, 1, "ends"},
		"only another spelling": {rent + "2", rent + "(+ 1 1)", halter.Completed, 0, ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, twoPayments)
			run := w.run(c.status, halter.Request{Loop: w.program(c.recorded)})
			assert.Contains(t, w.agrees(run)[0].Source, "loop.zio:2:")
			replay := w.replay(run, w.program(c.other))
			assert.True(t, replay.OtherLoop)
			if c.step == 0 {
				assert.Nil(t, replay.Difference)
				return
			}
			require.NotNil(t, replay.Difference)
			assert.Equal(t, c.step, replay.Difference.Step)
			assert.Contains(t, replay.Difference.Reason, c.reason)
		})
	}
}

func TestAnUpgradedLoopIsSaidToBeAnother(t *testing.T) {
	version := func(name string, drains int) func(*halter.Options) {
		return func(o *halter.Options) {
			o.Drivers = map[string]contracts.Driver{"own": loop{name, func(host contracts.Host) contracts.Exit {
				for range drains {
					_, _ = host.DrainInput()
				}
				call, _ := host.OpenCall(contracts.CallRequest{Tool: "refund", Arguments: json.RawMessage(`{"what":"rent"}`)})
				if _, err := host.Invoke(contracts.Batch{Calls: []contracts.Ref{call.Ref}}); err != nil {
					return contracts.ExitFor(err)
				}
				return contracts.ExitFor(contracts.Failf(contracts.Exhausted, "enough"))
			}}}
		}
	}
	w := newWorld(t, twoPayments, version("1", 1))
	run := w.run(halter.Waiting, halter.Request{Loop: "own"})
	w.reopen(version("2", 2))
	replay := w.replay(run, "")
	assert.True(t, replay.OtherLoop)
	assert.Equal(t, 2, replay.Difference.Step)

	run = w.reaches(halter.Waiting)(w.Approve(run.Gates[0].ID))
	assert.Len(t, w.agrees(run), 3)
	assert.Equal(t, 3, w.replay(run, "").Superseded)
}

func TestExportHasEveryEventAndNoSecret(t *testing.T) {
	const secret = `pa"ss\word-0123456789`
	w := newWorld(t, func(r *fake.Request) fake.Reply {
		if r.Turn == 0 && !strings.Contains(string(r.Body), task) {
			return calling("pay", secret)
		}
		return delegating("pay")(r)
	})
	request := withSubagents
	request.Task, request.System = secret, secret
	run := w.run(halter.Completed, request)
	require.NoError(t, w.SetSecret(halter.Secret{Name: "LATER", Value: secret, Hosts: []string{"example.com"}}))

	var out bytes.Buffer
	require.NoError(t, w.Export(run.ID, &out))
	assert.NotContains(t, out.String(), "word-0123456789")
	assert.Contains(t, out.String(), task)
	seqs := map[string]int{}
	for line := range bytes.Lines(out.Bytes()) {
		var e struct {
			Run string
			Seq int
		}
		require.NoError(t, json.Unmarshal(line, &e))
		seqs[e.Run]++
		require.Equal(t, seqs[e.Run], e.Seq)
	}
	assert.Len(t, seqs, 2)
}

func TestTheCommandReplaysWithoutAKey(t *testing.T) {
	u, model := user(t, writing)
	run := started(u)
	model.Close()
	u.Env = append(u.Env, "OPENAI_API_KEY=", "OPENAI_BASE_URL=", "HALTER_MODEL=")
	assert.Regexp(t, `(?s)4 +model +→ write_file a.txt.*5 +invoke +write_file completed.*intact.*takes 10 steps`, u.Run("replay", run.ID, "--steps").Exited(0).Stdout)
	assert.Contains(t, u.Run("replay", run.ID, "--loop", "text").Exited(1).Stdout, "at step 2")
	assert.Contains(t, u.Run("export", run.ID).Exited(0).Stdout, `"ended":{"status":"completed"`)
	u.Run("replay", run.ID, "--loop", "none").Exited(2)
	u.Run("replay", "none").Exited(2)
}
