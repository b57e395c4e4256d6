package replaytest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
	"github.com/halter-run/halter/contracts"
	fake "github.com/halter-run/halter/tools/fakeprovider"
	"github.com/halter-run/halter/tools/halterbin"
)

func TestMain(m *testing.M) { halterbin.Main(m) }

// world is a runtime with a provider of its own and two tools: pay, and refund, which needs approval.
type world struct {
	*halter.Runtime
	t       *testing.T
	options halter.Options
	model   *fake.Server
	paid    atomic.Int32
}

type replier = func(*fake.Request) fake.Reply

func newWorld(t *testing.T, reply replier, changes ...func(*halter.Options)) *world {
	w := &world{t: t, model: fake.Start(fake.Config{Reply: reply})}
	t.Cleanup(w.model.Close)
	type arguments struct {
		What string `json:"what"`
	}
	pay := func(_ context.Context, _ halter.Call, in arguments) (string, error) {
		w.paid.Add(1)
		return "paid " + in.What, nil
	}
	w.options = halter.Options{
		Home: t.TempDir(), Model: "fake/main", Providers: map[string]halter.Provider{"fake": {API: "chat", BaseURL: w.model.URL}},
		Tools: []halter.Tool{halter.NewTool("pay", "Pays.", pay), halter.NewTool("refund", "Refunds.", pay, halter.NeedsApproval)},
	}
	w.reopen(changes...)
	return w
}

func (w *world) reopen(changes ...func(*halter.Options)) {
	if w.Runtime != nil {
		require.NoError(w.t, w.Close())
	}
	for _, change := range changes {
		change(&w.options)
	}
	rt, err := halter.Open(w.options)
	require.NoError(w.t, err)
	w.t.Cleanup(func() { require.NoError(w.t, rt.Close()) })
	w.Runtime = rt
}

// reaches returns a function that waits for a run, which must reach the status.
func (w *world) reaches(status halter.Status) func(halter.Run, error) halter.Run {
	return func(run halter.Run, err error) halter.Run {
		w.t.Helper()
		require.NoError(w.t, err)
		ctx, cancel := context.WithTimeout(w.t.Context(), halterbin.Patience)
		defer cancel()
		run, err = w.Wait(ctx, run.ID)
		require.NoError(w.t, err)
		require.Equal(w.t, status, run.Status, "%+v", run.Error)
		return run
	}
}

const task = "Settle the accounts."

func (w *world) run(status halter.Status, request halter.Request) halter.Run {
	w.t.Helper()
	request.Task = task + request.Task
	return w.reaches(status)(w.Start(request))
}

func (w *world) fork(source halter.Run, request halter.ForkRequest) halter.Run {
	w.t.Helper()
	return w.reaches(halter.Completed)(w.Fork(source.ID, request))
}

// replay fails the test if the model or a tool is used.
func (w *world) replay(run halter.Run, loop string) halter.Replay {
	w.t.Helper()
	requests, paid := len(w.model.Requests()), w.paid.Load()
	replay, err := w.Replay(w.t.Context(), run.ID, loop)
	require.NoError(w.t, err)
	require.Len(w.t, w.model.Requests(), requests)
	require.Equal(w.t, paid, w.paid.Load())
	return replay
}

// agrees returns the steps of a run that its own loop must replay exactly.
func (w *world) agrees(run halter.Run) []halter.Step {
	w.t.Helper()
	replay := w.replay(run, "")
	require.Nil(w.t, replay.Difference)
	require.False(w.t, replay.OtherLoop)
	return replay.Steps
}

func (w *world) program(body string) string {
	file := filepath.Join(w.t.TempDir(), "loop.zio")
	require.NoError(w.t, os.WriteFile(file, []byte("(defn agent-entry [task budget]\n"+body+")"), 0o600))
	return file
}

func count(steps []halter.Step, port string) (n int) {
	for _, step := range steps {
		if step.Port == port {
			n++
		}
	}
	return n
}

var done = fake.Text("Done.")

func calling(tool, what string) fake.Reply {
	return fake.Calling(tool, fmt.Sprintf(`{"what":%q}`, what))
}

var twoPayments = fake.ByTurn(calling("pay", "rent"), calling("pay", "gas"), done, fake.Text("Again."))

// paying makes so many payments of so many bytes, and writes a summary when it is offered no tools.
func paying(payments, bytes int) replier {
	var made atomic.Int32
	return func(r *fake.Request) fake.Reply {
		if len(r.Tools) == 0 {
			return fake.Text("Some were paid.")
		}
		if n := int(made.Add(1)); n <= payments {
			return calling("pay", fmt.Sprint(n, strings.Repeat("x", bytes)))
		}
		return done
	}
}

func smallWindow(o *halter.Options) {
	o.Models = map[string]halter.ModelConfig{"fake/main": {ContextWindow: 8000}}
}

// delegating has a subagent make one call, and then ends.
func delegating(tool string) replier {
	return func(r *fake.Request) fake.Reply {
		switch {
		case r.Turn > 0:
			return done
		case strings.Contains(string(r.Body), task):
			return fake.Calling("spawn", `{"task":"Help out."}`)
		}
		return calling(tool, "rent")
	}
}

var withSubagents = halter.Request{Tools: []string{"spawn", "pay", "refund"}}

// loop is a driver with a version of its own.
type loop struct {
	version string
	drive   func(contracts.Host) contracts.Exit
}

func (l loop) Describe() string                         { return l.version }
func (l loop) Drive(host contracts.Host) contracts.Exit { return l.drive(host) }

// user has the command, pointed at a provider that wants a key.
func user(t *testing.T, reply replier) (*halterbin.User, *fake.Server) {
	const key = "sk-planted-0123456789abcdef"
	model := fake.Start(fake.Config{Reply: reply, Key: key})
	t.Cleanup(model.Close)
	u := halterbin.New(t)
	u.Env = append(u.Env, "OPENAI_BASE_URL="+model.URL, "OPENAI_API_KEY="+key, "HALTER_MODEL=openai/main")
	return u, model
}

func started(u *halterbin.User, flags ...string) (run halter.Run) {
	u.Run(append([]string{"run", "--json", task}, flags...)...).Exited(0).Decode(&run)
	return run
}

var writing = fake.ByTurn(fake.Calling("write_file", `{"path":"a.txt","content":"a"}`), done)
