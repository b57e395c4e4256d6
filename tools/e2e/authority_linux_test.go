package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const token = "planted-token-0123456789"

// site is a web server of the test's own. It echoes the Authorization header, as a careless one would.
type site struct {
	url, host string

	mu     sync.Mutex
	visits []string
}

func (w *world) newSite() *site {
	s := &site{}
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		visit := strings.TrimSpace(r.URL.Path + " " + r.Header.Get("Authorization"))
		s.mu.Lock()
		defer s.mu.Unlock()
		s.visits = append(s.visits, visit)
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(out, r, to, http.StatusFound)
			return
		}
		fmt.Fprint(out, "page ", visit)
	}))
	w.Cleanup(server.Close)
	s.url, s.host = server.URL, server.Listener.Addr().String()
	return s
}

func (s *site) visited() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return append([]string{}, s.visits...)
}

func (w *world) setSecret(binding ...string) {
	command := w.Command(w.binary(), append([]string{"secret", "set", "TOKEN"}, binding...)...)
	command.Stdin = strings.NewReader(token + "\n")
	w.StartCommand(command).Wait().Exited(0)
}

func TestAParkedRunGoesOnAfterAnswersFromOtherProcesses(t *testing.T) {
	w := newWorld(t)
	s := w.newSite()
	yes, no := call("fetch", "url", s.url+"/yes"), call("fetch", "url", s.url+"/no")
	w.script(shell(w.stragglers()+"; echo before >>log"), together(yes, no, shell("echo after >>log")), no, yes)

	parked := w.User.Run("run", "--json", "fetch").Exited(waiting)
	run := runIn(parked)
	require.Len(t, run.Gates, 2)
	assert.Contains(t, parked.Stderr, "halter approve "+run.Gates[0].ID)
	assert.Zero(t, w.survivors(), "a parked run holds no process")
	assert.Len(t, w.halter(waiting, "resume", run.ID).Gates, 2)

	w.halter(0, "deny", run.Gates[1].ID, "--reason", "not that page")
	w.User.Run("approve", run.Gates[1].ID).Exited(failed)
	w.halter(0, "approve", run.Gates[0].ID)
	assert.Empty(t, s.visited())
	assert.Equal(t, []int{0, 1}, w.turns())

	again := w.halter(waiting, "resume", run.ID)
	require.Len(t, again.Gates, 1, "the denial holds, and the permit is spent")
	assert.Contains(t, string(again.Gates[0].Arguments), "/yes")
	assert.Equal(t, []string{"/yes"}, s.visited())
	assert.Contains(t, w.results()[1], "page /yes")
	assert.Contains(t, w.results()[2], "not that page")

	w.halter(0, "deny", again.Gates[0].ID)
	w.halter(completed, "resume", run.ID)
	assert.Equal(t, "before\nafter\n", w.Read("log"))
}

func TestOnlyGrantedHostsAreReachedAndOnlyFetchCarriesTheSecret(t *testing.T) {
	w := newWorld(t)
	granted, other := w.newSite(), w.newSite()
	w.setSecret("--host", granted.host)
	viaProxy := func(url string) reply {
		return shell(fmt.Sprintf(`exec 3<>/dev/tcp/127.0.0.1/${HTTP_PROXY##*:}; printf 'GET %s HTTP/1.0\r\n\r\n' >&3; cat <&3`, url))
	}
	w.script(
		call("fetch", "url", granted.url+"/fetched"),
		call("fetch", "url", granted.url+"/moved?to="+url.QueryEscape(other.url)),
		call("fetch", "url", other.url),
		viaProxy(granted.url+"/proxied"),
		viaProxy(other.url),
		shell("env"),
	)
	result := w.User.Run("run", "--json", "--unattended", "--allow-host", granted.host, "fetch").Exited(completed)

	assert.Equal(t, []string{"/fetched Bearer " + token, "/moved Bearer " + token, "/proxied"}, granted.visited())
	assert.Empty(t, other.visited())
	results := w.results()
	assert.Contains(t, results[0], "page /fetched Bearer ")
	assert.Contains(t, results[3], "page /proxied")
	assert.Contains(t, results[4], "--allow-host "+other.host)
	assert.NotContains(t, results[5], "TOKEN")
	w.neverShown(token)
	assert.NotContains(t, fmt.Sprint(result, w.User.Run("show", runIn(result).ID).Exited(0)), token)
}

func TestWithoutIsolationEveryCommandAsks(t *testing.T) {
	w := newWorld(t)
	b := w.newBell()
	w.script(shell(b.ring("first")+"; touch new"), shell(b.ring("second")))
	run := w.halter(waiting, "run", "--isolation", "none", "work")
	assert.Empty(t, b.heard())

	w.halter(0, "approve", run.Gates[0].ID)
	run = w.halter(waiting, "resume", run.ID)
	assert.Empty(t, w.Shell("ls -A"))
	w.halter(0, "deny", run.Gates[0].ID)
	run = w.halter(completed, "resume", run.ID)
	assert.Equal(t, []string{"first"}, b.heard())
	assert.Equal(t, "none", run.Isolation)
	assert.Equal(t, "new\n", w.Shell("ls -A"))
}
