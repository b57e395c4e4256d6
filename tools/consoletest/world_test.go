package consoletest

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
	"github.com/halter-run/halter/kernel/sandbox"
	fake "github.com/halter-run/halter/tools/fakeprovider"
	"github.com/halter-run/halter/tools/halterbin"
	"github.com/halter-run/halter/tools/servetest"
)

const askToWrite = "[[grants]]\naction = \"ask\"\ntool = \"write_file\"\n"

var done = fake.Text("Done.")

// world is a user with a model and, once open is called, a server and a window on its console.
type world struct {
	*halterbin.User
	*page
	model  *fake.Server
	server *servetest.Server
}

// newWorld gives the user no model if reply is nil.
func newWorld(t *testing.T, reply func(*fake.Request) fake.Reply) *world {
	if _, err := chromium(); err != nil {
		t.Skip("the web console is not tested: chromium is not on PATH")
	}
	if _, err := sandbox.Probe(t.Context(), sandbox.Auto); err != nil {
		t.Skip(err)
	}
	t.Parallel()
	w := &world{User: halterbin.New(t), page: &page{t: t}}
	if reply != nil {
		w.model = fake.Start(fake.Config{Reply: reply})
		t.Cleanup(w.model.Close)
		w.UseProvider(w.model.URL)
	}
	return w
}

func (w *world) open() *world {
	w.server = servetest.Start(w.t, w.User)
	w.page = openPage(w.t, w.server.Login)
	w.see("h1", "Runs")
	return w
}

// fields are those of a JSON object.
type fields map[string]any

func (f fields) String() string {
	text, _ := json.Marshal(f)
	return string(text)
}

// start starts a run behind the console's back, and waits until it stops.
func (w *world) start(request fields) halter.Run {
	return servetest.Decode[halter.Run](w.server.Do("POST /v1/runs?wait=2m", request.String()))
}

// told returns the last message of the model's nth request.
func (w *world) told(n int) string {
	request, err := w.model.Await(w.t.Context(), n)
	require.NoError(w.t, err)
	return request.Last().Text
}

func calling(tool string, arguments fields) fake.Reply { return fake.Calling(tool, arguments.String()) }
