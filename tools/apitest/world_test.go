package apitest

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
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

// patience bounds every wait, so that a hang fails one test and not the suite.
const patience = 30 * time.Second

// world is a runtime with a home and a provider of its own, and four tools:
// look is read-only, put is idempotent, pay is neither, and refund needs approval.
type world struct {
	*halter.Runtime
	t       testing.TB
	ctx     context.Context
	options halter.Options
	model   *fake.Server
	// behave, if set, gives the result of each call in place of "done: TOOL WHAT".
	behave func(context.Context, use) (string, error)

	mu   sync.Mutex
	uses []use
}

// use is a call that reached one of the four tools.
type use struct {
	halter.Call
	Tool, What string
}

type (
	replier = func(*fake.Request) fake.Reply
	option  = func(*halter.Options)
)

func newWorld(t testing.TB, reply replier, options ...option) *world {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	w := &world{t: t, ctx: ctx, model: fake.Start(fake.Config{Reply: reply})}
	t.Cleanup(w.model.Close)
	w.options = baseOptions(t.TempDir(), w.model.URL, w.serve)
	w.open(options...)
	return w
}

func baseOptions(home, url string, serve func(context.Context, use) (string, error)) halter.Options {
	type arguments struct {
		What string `json:"what"`
	}
	tool := func(name string, traits ...halter.Trait) halter.Tool {
		return halter.NewTool(name, "A tool for tests.", func(ctx context.Context, call halter.Call, in arguments) (string, error) {
			return serve(ctx, use{call, name, in.What})
		}, traits...)
	}
	return halter.Options{
		Home:      home,
		Environ:   []string{"PATH=/usr/bin:/bin"},
		Model:     "fake/main",
		Providers: map[string]halter.Provider{"fake": {API: "chat", BaseURL: url}},
		// A dollar for a thousand tokens in, and for a hundred out.
		Models: map[string]halter.ModelConfig{"fake/dear": {MaxOutput: 100, Prices: &halter.Prices{Input: 1000, CacheRead: 100, Output: 10_000}}},
		Tools:  []halter.Tool{tool("look", halter.ReadOnly), tool("put", halter.Idempotent), tool("pay"), tool("refund", halter.NeedsApproval)},
	}
}

func (w *world) serve(ctx context.Context, u use) (string, error) {
	w.mu.Lock()
	w.uses = append(w.uses, u)
	w.mu.Unlock()
	if w.behave != nil {
		return w.behave(ctx, u)
	}
	return fmt.Sprintf("done: %s %s", u.Tool, u.What), nil
}

func (w *world) open(options ...option) {
	for _, change := range options {
		change(&w.options)
	}
	w.Runtime = w.another()
}

// another opens a further runtime on the same home.
func (w *world) another() *halter.Runtime {
	rt, err := halter.Open(w.options)
	require.NoError(w.t, err)
	w.t.Cleanup(func() { require.NoError(w.t, rt.Close()) })
	return rt
}

func (w *world) restart(options ...option) {
	require.NoError(w.t, w.Close())
	w.open(options...)
}

func (w *world) must(run halter.Run, err error) halter.Run {
	w.t.Helper()
	require.NoError(w.t, err)
	return run
}

func (w *world) start(request halter.Request) halter.Run {
	w.t.Helper()
	if request.Task == "" {
		request.Task = "Do the task."
	}
	return w.must(w.Start(request))
}

func (w *world) wait(run halter.Run) halter.Run {
	w.t.Helper()
	return w.must(w.Wait(w.ctx, run.ID))
}

func (w *world) run(request halter.Request) halter.Run {
	w.t.Helper()
	return w.wait(w.start(request))
}

func (w *world) resume(run halter.Run, limits halter.Limits) halter.Run {
	w.t.Helper()
	require.NoError(w.t, w.Resume(run.ID, limits))
	return w.wait(run)
}

// approve approves all that a run waits for, and waits again.
func (w *world) approve(run halter.Run) halter.Run {
	w.t.Helper()
	for _, gate := range w.is(halter.Waiting, run).Gates {
		w.must(w.Approve(gate.ID))
	}
	return w.wait(run)
}

func (w *world) is(status halter.Status, run halter.Run) halter.Run {
	w.t.Helper()
	require.Equal(w.t, status, run.Status, "error: %+v, gates: %+v", run.Error, run.Gates)
	return run
}

func (w *world) completes(request halter.Request) halter.Run {
	w.t.Helper()
	return w.is(halter.Completed, w.run(request))
}

func (w *world) parks(request halter.Request) halter.Run {
	w.t.Helper()
	return w.is(halter.Waiting, w.run(request))
}

// failed returns the message of a run that must have failed in this way.
func (w *world) failed(kind contracts.FailureKind, run halter.Run) string {
	w.t.Helper()
	require.Equal(w.t, kind, w.is(halter.Failed, run).Error.Kind, run.Error.Message)
	return run.Error.Message
}

// ran lists the calls that reached a tool, as "TOOL WHAT".
func (w *world) ran() (calls []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, u := range w.uses {
		calls = append(calls, u.Tool+" "+u.What)
	}
	return calls
}

// request returns the provider's nth request, counting from 1, once it has arrived.
func (w *world) request(n int) *fake.Request {
	w.t.Helper()
	request, err := w.model.Await(w.ctx, n)
	require.NoError(w.t, err)
	return request
}

func (w *world) lastRequest() *fake.Request { return w.request(max(len(w.model.Requests()), 1)) }

func (w *world) history(run halter.Run, kinds ...halter.EventKind) (events []halter.Event) {
	w.t.Helper()
	for e, err := range w.History(run.ID) {
		require.NoError(w.t, err)
		if kinds == nil || slices.Contains(kinds, e.Kind) {
			events = append(events, e)
		}
	}
	return events
}

// outcomes lists the statuses of a run's calls, in the order in which they ended.
func (w *world) outcomes(run halter.Run) (statuses []string) {
	for _, e := range w.history(run, halter.EventCallEnded) {
		statuses = append(statuses, e.Status)
	}
	return statuses
}

// filesHolding returns the files of the home that hold text.
func (w *world) filesHolding(text string) (paths []string) {
	require.NoError(w.t, filepath.WalkDir(w.options.Home, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(path)
		if bytes.Contains(data, []byte(text)) {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

func receive[T any](w *world, from <-chan T) (value T) {
	w.t.Helper()
	select {
	case value = <-from:
	case <-w.ctx.Done():
		require.FailNow(w.t, "nothing arrived")
	}
	return value
}

var done = fake.Text("Done.")

// calls returns a reply that makes calls to the four tools, each given as "TOOL WHAT".
func calls(all ...string) (reply fake.Reply) {
	for _, call := range all {
		tool, what, _ := strings.Cut(call, " ")
		reply.Calls = append(reply.Calls, fake.Call{Tool: tool, Arguments: fmt.Sprintf(`{"what":%q}`, what)})
	}
	return reply
}

func always(reply fake.Reply) replier { return func(*fake.Request) fake.Reply { return reply } }

// inOrder answers each request with the next reply, and goes on with the last.
func inOrder(replies ...fake.Reply) replier {
	var mu sync.Mutex
	return func(*fake.Request) fake.Reply {
		mu.Lock()
		defer mu.Unlock()
		reply := replies[0]
		if len(replies) > 1 {
			replies = replies[1:]
		}
		return reply
	}
}

// stalled is a reply that never ends.
var stalled = fake.Reply{Text: "Let me think", Hold: make(chan struct{})}

func toolNames(request *fake.Request) (names []string) {
	for _, tool := range request.Tools {
		names = append(names, tool.Name)
	}
	return names
}

// said returns the texts of a request's messages in one role.
func said(request *fake.Request, role string) (texts []string) {
	for _, m := range request.Messages {
		if m.Role == role {
			texts = append(texts, m.Text)
		}
	}
	return texts
}

func folder(t testing.TB, files map[string]string) string {
	dir := t.TempDir()
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	return dir
}

func granting(grants ...halter.Grant) option { return func(o *halter.Options) { o.Grants = grants } }
