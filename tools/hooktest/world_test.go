package hooktest

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
	"github.com/halter-run/halter/contracts"
	fake "github.com/halter-run/halter/tools/fakeprovider"
)

// shared holds what is built, and compiled, once for all the tests.
var shared string

func TestMain(m *testing.M) {
	var err error
	if shared, err = os.MkdirTemp("", "hooktest"); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(shared)
	m.Run()
}

// builder returns a function that builds a package on its first call, and gives the output's path.
func builder(name, pkg string, env ...string) func(testing.TB) string {
	build := sync.OnceValues(func() ([]byte, error) {
		cmd := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", filepath.Join(shared, name), pkg)
		cmd.Env = append(os.Environ(), env...)
		return cmd.CombinedOutput()
	})
	return func(t testing.TB) string {
		output, err := build()
		require.NoError(t, err, "%s", output)
		return filepath.Join(shared, name)
	}
}

// world is a runtime with a provider of its own and two tools: pay, and refund, which needs approval.
type world struct {
	*halter.Runtime
	t       testing.TB
	ctx     context.Context
	options halter.Options
	model   *fake.Server

	mu  sync.Mutex
	ran []string
}

type order struct {
	What   string `json:"what,omitempty"`
	Amount any    `json:"amount,omitempty"`
}

// script answers a task whose lines are calls, each as "TOOL ARGUMENTS", with one a turn and then "Done."
func script(request *fake.Request) fake.Reply {
	task := request.Messages[slices.IndexFunc(request.Messages, func(m fake.Message) bool { return m.Role == "user" })].Text
	lines := strings.Split(task, "\n")
	if request.Turn < len(lines) {
		if tool, arguments, _ := strings.Cut(lines[request.Turn], " "); strings.HasPrefix(arguments, "{") {
			return fake.Calling(tool, arguments)
		}
	}
	return fake.Text("Done.")
}

func task(calls ...string) halter.Request { return halter.Request{Task: strings.Join(calls, "\n")} }

func pay(what string) string { return fmt.Sprintf(`pay {"what":%q}`, what) }

const refund = `refund {"what":"refund"}`

func newWorld(t testing.TB, hooks ...halter.Hook) *world {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	w := &world{t: t, ctx: ctx, model: fake.Start(fake.Config{Reply: script})}
	t.Cleanup(w.model.Close)
	serve := func(_ context.Context, _ halter.Call, o order) (string, error) {
		w.mu.Lock()
		defer w.mu.Unlock()
		if o.Amount != nil {
			o.What = fmt.Sprint(o.Amount)
		}
		w.ran = append(w.ran, o.What)
		return "paid " + o.What, nil
	}
	w.options = halter.Options{
		Home: t.TempDir(), ConfigDir: t.TempDir(), CacheDir: filepath.Join(shared, "cache"), Environ: []string{"PATH=/usr/bin:/bin"},
		Model: "fake/main", Providers: map[string]halter.Provider{"fake": {API: "chat", BaseURL: w.model.URL}},
		Tools: []halter.Tool{halter.NewTool("pay", "Pays.", serve), halter.NewTool("refund", "Refunds.", serve, halter.NeedsApproval)},
	}
	w.restart(hooks...)
	return w
}

func (w *world) restart(hooks ...halter.Hook) {
	if w.Runtime != nil {
		require.NoError(w.t, w.Close())
	}
	w.options.Hooks = hooks
	w.Runtime = w.another()
}

func (w *world) another() *halter.Runtime {
	rt, err := halter.Open(w.options)
	require.NoError(w.t, err)
	w.t.Cleanup(func() { require.NoError(w.t, rt.Close()) })
	return rt
}

func (w *world) ends(status halter.Status, request halter.Request) halter.Run {
	w.t.Helper()
	run, err := w.Run(w.ctx, request)
	require.NoError(w.t, err)
	require.Equal(w.t, status, run.Status, "%+v %+v", run.Error, run.Gates)
	return run
}

func (w *world) completes(calls ...string) halter.Run {
	w.t.Helper()
	return w.ends(halter.Completed, task(calls...))
}

// approve approves a run's one gate, and the run must then complete.
func (w *world) approve(run halter.Run) {
	w.t.Helper()
	require.Len(w.t, run.Gates, 1)
	_, err := w.Approve(run.Gates[0].ID)
	require.NoError(w.t, err)
	run, err = w.Wait(w.ctx, run.ID)
	require.NoError(w.t, err)
	require.Equal(w.t, halter.Completed, run.Status, "%+v %+v", run.Error, run.Gates)
}

// told returns what the model last read in a role.
func (w *world) told(role string) (texts []string) {
	requests := w.model.Requests()
	for _, m := range requests[len(requests)-1].Messages {
		if m.Role == role {
			texts = append(texts, m.Text)
		}
	}
	return texts
}

func (w *world) trail(run halter.Run) (findings []contracts.Finding) {
	for e, err := range w.History(run.ID) {
		require.NoError(w.t, err)
		findings = append(findings, e.Findings...)
	}
	return findings
}

func folder(t testing.TB, files map[string]string) string {
	dir := t.TempDir()
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	return dir
}

func read(t testing.TB, path string) string {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func rule(name string, action contracts.Action, when string) halter.Hook {
	return halter.DeclareHook(halter.HookSpec{Name: name, Action: action, When: when, Reason: "by " + name})
}
