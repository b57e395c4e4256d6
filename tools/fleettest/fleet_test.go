package fleettest

import (
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
	"github.com/halter-run/halter/kernel/journal/pgtest"
	fake "github.com/halter-run/halter/tools/fakeprovider"
	"github.com/halter-run/halter/tools/halterbin"
	"github.com/halter-run/halter/tools/servetest"
)

func TestMain(m *testing.M) { halterbin.Main(m) }

var (
	done   = fake.Text("Done.")
	writes = fake.Calling("write_file", `{"path": "made.txt", "content": "made\n"}`)
	never  = fake.Reply{Text: "Thinking", Hold: make(chan struct{})}
)

type fleet struct {
	t        *testing.T
	database *pgtest.Server // nil on SQLite
	model    *fake.Server
}

// newFleet's model gives each request the next reply, and then the last for ever.
func newFleet(t *testing.T, database *pgtest.Server, replies ...fake.Reply) *fleet {
	var asked atomic.Int64
	model := fake.Start(fake.Config{Reply: func(*fake.Request) fake.Reply { return replies[min(int(asked.Add(1)), len(replies))-1] }})
	t.Cleanup(model.Close)
	return &fleet{t, database, model}
}

func (f *fleet) machine() *halterbin.User {
	u := halterbin.New(f.t)
	u.UseProvider(f.model.URL)
	if f.database != nil {
		u.Setenv("HALTER_DATABASE_URL", f.database.URL)
	}
	return u
}

func (f *fleet) asked(n int) {
	require.Eventually(f.t, func() bool { return len(f.model.Requests()) >= n }, halterbin.Patience, 5*time.Millisecond)
}

// latest returns the newest run, once it meets a condition.
func (f *fleet) latest(u *halterbin.User, meets func(halter.Run) bool) halter.Run {
	f.t.Helper()
	for deadline := time.Now().Add(halterbin.Patience / 4); ; time.Sleep(50 * time.Millisecond) {
		var runs []halter.Run
		if u.Run("list", "--json").Exited(0).Decode(&runs); len(runs) > 0 && meets(runs[0]) {
			return runs[0]
		}
		require.True(f.t, time.Now().Before(deadline), "%+v", runs)
	}
}

func is(status halter.Status) func(halter.Run) bool {
	return func(run halter.Run) bool { return run.Status == status }
}

func TestAWorkerOnSQLiteFinishesAnInterruptedRun(t *testing.T) {
	f := newFleet(t, nil, never, done)
	u := f.machine()
	command := u.Start("run", "Go.")
	f.asked(1)
	command.Kill()
	worker := u.Start("worker")
	assert.Empty(t, f.latest(u, is(halter.Completed)).Machine)
	worker.Signal(syscall.SIGTERM).Exited(0)
}

func TestARunWithoutFilesGoesOnElsewhereOnlyWhenItsLeaseRunsOut(t *testing.T) {
	f := newFleet(t, pgtest.Start(t), never, done)
	a, b := f.machine(), f.machine()
	server := servetest.Start(t, a, "--lease", "3s")
	server.Do("POST /v1/runs", `{"task": "Go.", "no_workspace": true}`).Is(http.StatusOK)
	f.asked(1)
	worker := b.Start("worker")
	assert.False(t, f.latest(b, is(halter.Running)).Interrupted, "a worker with no file here is not dead for that")

	server.Kill()
	killed := time.Now()
	f.asked(2)
	t.Log("went on after", time.Since(killed))
	assert.Equal(t, "Done.", f.latest(b, is(halter.Completed)).Answer)
	assert.NotContains(t, worker.Signal(syscall.SIGTERM).Exited(0).String(), pgtest.Password)
}

func TestARunWithAStageWaitsForItsMachine(t *testing.T) {
	f := newFleet(t, pgtest.Start(t), writes, done)
	a, b := f.machine(), f.machine()
	a.Configure("[[grants]]\naction = \"ask\"\ntool = \"write_file\"\n")
	a.Run("run", "--review", "Go.")
	run := f.latest(b, is(halter.Waiting))

	server := servetest.Start(t, b, "--root", a.Workspace)
	run = servetest.Decode[halter.Run](server.Do("POST /v1/gates/"+run.Gates[0].ID+"/approve?wait=2s", ""))
	require.Equal(t, halter.Queued, run.Status)
	require.NotEmpty(t, run.Machine)
	assert.Contains(t, run.WaitsFor, run.Machine)
	assert.Contains(t, b.Run("show", run.ID).Exited(0).Stdout, run.WaitsFor)

	a.Start("worker")
	assert.Contains(t, server.Do("GET /v1/runs/"+run.ID+"/events", "").Is(http.StatusOK), "Done.")
	for _, command := range []string{"diff", "apply", "discard", "undo"} {
		assert.Contains(t, b.Run(command, run.ID).Stderr, "on the machine "+run.Machine, command)
	}
	assert.Contains(t, b.Run("show", run.ID).Exited(0).Stdout, "next, on the machine "+run.Machine+":\n  halter diff "+run.ID+"\n  halter apply "+run.ID)
	a.Run("apply", run.ID).Exited(0)
	assert.Equal(t, "made\n", a.Read("made.txt"))
	assert.Contains(t, b.Run("prune", "--older-than", "0s").Exited(0).String(), run.Machine)
	a.Run("undo", run.ID).Exited(0)
}

func TestADatabaseThatCannotBeOpenedIsTracedToItsVariable(t *testing.T) {
	f := newFleet(t, pgtest.Start(t), done)
	for cause, url := range map[string]string{`"missing" does not exist`: f.database.URL + "&dbname=missing", "URL is unusable": "postgres://%"} {
		u := f.machine()
		u.Setenv("HALTER_DATABASE_URL", url)
		assert.Regexp(t, "^halter: HALTER_DATABASE_URL: (?s:.*)"+cause, u.Run("list").Exited(1).Stderr)
	}
}

func TestCancellingCrossesMachines(t *testing.T) {
	f := newFleet(t, pgtest.Start(t), never, writes)
	a, b := f.machine(), f.machine()
	a.Configure("[[grants]]\naction = \"ask\"\ntool = \"write_file\"\n")
	a.Start("worker")
	for asked, status := range []halter.Status{halter.Running, halter.Waiting} {
		command := a.Start("run", "Go.")
		f.asked(asked + 1)
		run := f.latest(b, is(status))
		b.Run("cancel", run.ID)
		f.latest(b, is(halter.Cancelled))
		command.Wait()
	}
}

func TestAWorkerThatCouldNotDriveARunEndsItWhenItIsCancelled(t *testing.T) {
	f := newFleet(t, pgtest.Start(t), writes)
	a, b := f.machine(), f.machine()
	a.Configure("[[grants]]\naction = \"ask\"\ntool = \"write_file\"\n")
	a.Start("worker")
	a.Setenv("UNKNOWN_TO_THE_WORKER", "value")
	a.Run("run", "--env", "UNKNOWN_TO_THE_WORKER", "Go.")
	b.Run("cancel", f.latest(b, is(halter.Waiting)).ID).Exited(0)
	f.latest(b, is(halter.Cancelled))
}

func TestARunAndItsWorkerOutliveACrashOfTheDatabase(t *testing.T) {
	release := make(chan struct{})
	held := writes
	held.Hold = release
	f := newFleet(t, pgtest.Start(t), held, done)
	a := f.machine()
	server := servetest.Start(t, a)
	server.Do("POST /v1/runs", `{"task": "Go."}`).Is(http.StatusOK)
	f.asked(1)
	f.database.Crash()
	close(release)
	require.NoError(t, f.database.Resume())

	run := f.latest(a, is(halter.Completed))
	assert.Equal(t, []int{2, 1}, []int{run.Usage.ModelCalls, run.Usage.ToolCalls})
	assert.Equal(t, "made\n", a.Read("made.txt"))
	assert.Equal(t, halter.Completed, servetest.Decode[halter.Run](server.Do("POST /v1/runs?wait=50s", `{"task": "Again."}`)).Status)
	assert.NotContains(t, server.Signal(syscall.SIGTERM).Exited(0).String(), pgtest.Password)
}

func TestMachinesShareSecretsByACopyOfTheKey(t *testing.T) {
	f := newFleet(t, pgtest.Start(t), done)
	a, b := f.machine(), f.machine()
	set := func(u *halterbin.User, name string) halterbin.Result {
		return u.StartCommand(u.Command("sh", "-c", `echo a-long-enough-value | "$0" secret set "$1" --host example.com`, halterbin.Path(t), name)).Wait()
	}
	set(a, "FIRST").Exited(0)
	assert.Contains(t, set(b, "SECOND").Stderr, "a copy of the same secrets.key")

	key, err := os.ReadFile(filepath.Join(a.HalterHome, "secrets.key"))
	require.NoError(t, err)
	b.Write(filepath.Join(b.HalterHome, "secrets.key"), string(key))
	set(b, "SECOND").Exited(0)
	assert.Contains(t, a.Run("secret", "list").Exited(0).Stdout, "SECOND")
}

func TestAnEmptyFolderWithALostMachinesNameEndsItsCancelledRuns(t *testing.T) {
	f := newFleet(t, pgtest.Start(t), writes)
	lost, heir := f.machine(), f.machine()
	lost.Configure("[[grants]]\naction = \"ask\"\ntool = \"write_file\"\n")
	lost.Run("run", "Go.")
	run := f.latest(heir, is(halter.Waiting))
	server := servetest.Start(t, heir, "--root", lost.Workspace, "--lease", "1s")
	assert.Contains(t, server.Do("POST /v1/runs/"+run.ID+"/cancel", "").Is(http.StatusConflict), run.Machine)
	server.Kill()

	heir.Shell(`ln -sf ` + run.Machine + ` "$HALTER_HOME/machine"`)
	heir.Start("worker", "--root", lost.Workspace)
	f.latest(heir, is(halter.Cancelled))
}
