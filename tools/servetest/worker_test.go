package servetest

import (
	"net/http"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
	fake "github.com/halter-run/halter/tools/fakeprovider"
	"github.com/halter-run/halter/tools/halterbin"
)

// inOrder gives each request the next reply, and then the last for ever.
func inOrder(replies ...fake.Reply) func(*fake.Request) fake.Reply {
	var asked atomic.Int64
	return func(*fake.Request) fake.Reply { return replies[min(int(asked.Add(1)), len(replies))-1] }
}

func TestAfterKill9ARestartFinishesTheRunningAndTheQueued(t *testing.T) {
	w := newWorld(t, inOrder(writes, never, done)).serve("--concurrency", "1")
	running := w.start(fields{})
	w.asked(2)
	queued, before := w.start(fields{}), w.history(running, 100)
	w.server.Kill()

	finished := w.serve().wait(halter.Completed, running)
	w.wait(halter.Completed, queued)
	assert.Equal(t, 1, finished.Usage.ToolCalls)
	assert.Equal(t, "made\n", w.Read("made.txt"))
	assert.Equal(t, before, w.history(running, 100)[:len(before)])
}

func TestARunWhoseCommandDiesIsTakenOver(t *testing.T) {
	w := newWorld(t, inOrder(never, done)).serve()
	command := w.Start("run", "Go.")
	w.asked(1)
	run := Decode[[]halter.Run](w.do("GET /v1/runs"))[0]
	command.Kill()
	w.wait(halter.Completed, run)
}

func TestApprovingAtTheCommandLineMakesTheRunGoOn(t *testing.T) {
	w := newWorld(t, fake.ByTurn(writes, done))
	w.Configure(askToWrite)
	run := w.serve().run(halter.Waiting, fields{})
	assert.Contains(t, w.follow(run, "").Is(http.StatusOK), "event: gate\n")
	w.cli(0, "approve", run.Gates[0].ID)
	assert.True(t, w.wait(halter.Completed, run).Applied)
}

func TestACommandKeepsItsOwnRuns(t *testing.T) {
	w := newWorld(t, fake.ByTurn(fake.Text("The server's."))).serve()
	own := fake.Start(fake.Config{Reply: fake.ByTurn(fake.Text("The command's."))})
	defer own.Close()
	w.UseProvider(own.URL)
	for range 10 {
		assert.Equal(t, "The command's.", w.cli(0, "run", "Go.").Answer)
	}
}

func TestARunThatTheServerCannotDriveIsLeftForOneWhoCan(t *testing.T) {
	w := newWorld(t, fake.ByTurn(writes, done))
	w.Configure(askToWrite)
	w.serve().Setenv("ONLY_HERE", "yes")
	run := w.cli(3, "run", "--env", "ONLY_HERE", "Go.")
	w.cli(0, "approve", run.Gates[0].ID)
	w.shows("/metrics", `halter_drive_failures_total [12]\n`)
	assert.Contains(t, w.do("POST /v1/runs/"+run.ID+"/resume").Is(http.StatusBadRequest), "ONLY_HERE")
	assert.Equal(t, halter.Completed, w.cli(0, "resume", run.ID).Status)
	assert.Contains(t, w.server.Kill().Stderr, `"msg":"cannot drive","run":"`+run.ID)
}

func TestConcurrencyAndTheQueueAreBounded(t *testing.T) {
	release := make(chan struct{})
	w := newWorld(t, fake.ByTurn(fake.Reply{Text: "Done.", Hold: release})).serve("--concurrency", "2", "--max-queued", "2")
	runs := []halter.Run{w.start(fields{}), w.start(fields{}), w.start(fields{}), w.start(fields{})}
	w.asked(2)
	refusal := w.do("POST /v1/runs", fields{"task": "Go."})
	refusal.Is(http.StatusTooManyRequests)
	assert.NotEmpty(t, refusal.Header.Get("Retry-After"))
	w.at(halter.Queued, "GET /v1/runs/"+runs[2].ID+"?wait=50ms")
	w.at(halter.Cancelled, "POST /v1/runs/"+runs[3].ID+"/cancel")
	w.metric("halter_runs_active", 2)
	assert.Len(t, w.model.Requests(), 2)

	close(release)
	for _, run := range runs[:3] {
		w.wait(halter.Completed, run)
	}
	assert.Len(t, w.model.Requests(), 3)
}

func TestSIGTERMStopsAdmittingAndLetsARunFinish(t *testing.T) {
	release := make(chan struct{})
	w := newWorld(t, fake.ByTurn(fake.Reply{Text: "Done.", Hold: release})).serve("--concurrency", "1", "--grace", "1m")
	running, queued := w.start(fields{}), w.start(fields{})
	w.asked(1)
	stream, stopped := w.follow(running, ""), make(chan halterbin.Result)
	go func() { stopped <- w.server.Signal(syscall.SIGTERM) }()
	for status := http.StatusOK; status == http.StatusOK; {
		health := w.do("GET /healthz")
		status = health.StatusCode
		health.Is(status)
	}
	w.refuses(http.StatusServiceUnavailable, "shutting down", fields{})

	close(release)
	assert.Contains(t, stream.Is(http.StatusOK), "event: ended\n")
	(<-stopped).Exited(0)
	assert.Equal(t, halter.Completed, w.cli(0, "show", running.ID).Status)
	assert.Equal(t, halter.Queued, w.cli(0, "show", queued.ID).Status)
}

func TestAfterTheGraceARunIsLeftResumable(t *testing.T) {
	w := newWorld(t, inOrder(never, done)).serve("--grace", "10ms")
	run := w.start(fields{})
	w.asked(1)
	stream := w.follow(run, "")
	w.server.Signal(syscall.SIGTERM).Exited(0)
	stream.Is(http.StatusOK)
	require.Equal(t, halter.Queued, w.cli(0, "show", run.ID).Status)
	w.serve().wait(halter.Completed, run)
}
