package servetest

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
	fake "github.com/halter-run/halter/tools/fakeprovider"
	"github.com/halter-run/halter/tools/halterbin"
)

func TestMain(m *testing.M) { halterbin.Main(m) }

var (
	done   = fake.Text("Done.")
	writes = fake.Calling("write_file", `{"path": "made.txt", "content": "made\n"}`)
	// never is a reply that is not finished before its client goes away.
	never = fake.Reply{Text: "Thinking", Hold: make(chan struct{})}
)

const askToWrite = "[[grants]]\naction = \"ask\"\ntool = \"write_file\"\n"

// fields are those of a JSON body.
type fields map[string]any

func (f fields) String() string {
	text, _ := json.Marshal(f)
	return string(text)
}

// world is a user with a model and, once serve is called, a server.
type world struct {
	*halterbin.User
	t      testing.TB
	model  *fake.Server
	server *Server
}

func newWorld(t testing.TB, reply func(*fake.Request) fake.Reply) *world {
	if test, ok := t.(*testing.T); ok {
		test.Parallel()
	}
	w := &world{User: halterbin.New(t), t: t, model: fake.Start(fake.Config{Reply: reply})}
	t.Cleanup(w.model.Close)
	w.UseProvider(w.model.URL)
	return w
}

func (w *world) serve(flags ...string) *world {
	w.server = Start(w.t, w.User, flags...)
	return w
}

func (w *world) do(route string, body ...fields) Response {
	w.t.Helper()
	if body == nil {
		return w.server.Do(route, "")
	}
	return w.server.Do(route, body[0].String())
}

// at answers with a run, which must have this status.
func (w *world) at(status halter.Status, route string, body ...fields) halter.Run {
	w.t.Helper()
	run := Decode[halter.Run](w.do(route, body...))
	require.Equal(w.t, status, run.Status, "%v", run.Error)
	return run
}

func withTask(request fields) fields {
	if request["task"] == nil {
		request["task"] = "Go."
	}
	return request
}

func (w *world) start(request fields) halter.Run {
	w.t.Helper()
	return Decode[halter.Run](w.do("POST /v1/runs", withTask(request)))
}

func (w *world) run(status halter.Status, request fields) halter.Run {
	w.t.Helper()
	return w.at(status, "POST /v1/runs?wait=50s", withTask(request))
}

func (w *world) wait(status halter.Status, run halter.Run) halter.Run {
	w.t.Helper()
	return w.at(status, "GET /v1/runs/"+run.ID+"?wait=50s")
}

func (w *world) refuses(status int, message string, request fields) {
	w.t.Helper()
	require.Contains(w.t, w.do("POST /v1/runs", withTask(request)).Is(status), message)
}

func (w *world) cli(status int, args ...string) (run halter.Run) {
	w.t.Helper()
	w.Run(append(args, "--json")...).Exited(status).Decode(&run)
	return run
}

// asked returns the model's nth request, once it has come.
func (w *world) asked(n int) *fake.Request {
	w.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), halterbin.Patience)
	defer cancel()
	request, err := w.model.Await(ctx, n)
	require.NoError(w.t, err)
	return request
}

// shows waits until a GET's body matches a pattern.
func (w *world) shows(path, pattern string) {
	w.t.Helper()
	for deadline := time.Now().Add(halterbin.Patience); ; time.Sleep(20 * time.Millisecond) {
		body := w.do("GET " + path).Is(http.StatusOK)
		if regexp.MustCompile(pattern).MatchString(body) {
			return
		}
		require.True(w.t, time.Now().Before(deadline), "%s never matched %s:\n%s", path, pattern, body)
	}
}

func (w *world) metric(name string, value int) {
	w.t.Helper()
	w.shows("/metrics", fmt.Sprintf(`(?m)^\Q%s\E %d$`, name, value))
}
