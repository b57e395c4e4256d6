package servetest

import (
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
	fake "github.com/halter-run/halter/tools/fakeprovider"
)

func TestEveryRouteRefusesAMissingOrWrongToken(t *testing.T) {
	s := newWorld(t, nil).serve().server
	document := Decode[struct{ Paths map[string]map[string]any }](s.Do("GET /openapi.json", ""))
	routes := []string{"GET /", "GET /login", "GET /login?token=", "GET /openapi.json", "GET /openapi.yaml", "GET /nowhere", "GET /healthz/../v1/runs"}
	for path, methods := range document.Paths {
		for method := range methods {
			if path != "/healthz" {
				routes = append(routes, strings.ToUpper(method)+" "+strings.ReplaceAll(path, "{id}", "x"))
			}
		}
	}
	require.Contains(t, routes, "POST /v1/gates/x/approve")
	for _, route := range append(routes, "GET /v1/runs?token="+s.Token) {
		for _, credentials := range []string{"", "Bearer ", "Bearer " + s.Token[1:], "Bearer " + s.Token + "x", "Basic " + s.Token, s.Token} {
			response := s.Do(route, "", "Authorization", credentials)
			assert.Contains(t, response.Is(http.StatusUnauthorized), "Authorization: Bearer")
			assert.NotEmpty(t, response.Header.Get("WWW-Authenticate"))
		}
	}
	s.Do("GET /healthz", "", "Authorization", "").Is(http.StatusOK)
}

func TestHostAndOriginAreChecked(t *testing.T) {
	s := newWorld(t, nil).serve("--host", "agents.test").server
	for status, cases := range map[int][][]string{
		http.StatusOK: {
			{"Host", "localhost:1"}, {"Host", "[::1]:1"}, {"Origin", s.URL},
			{"Host", "Agents.test", "Origin", "https://agents.test"},
			{"Sec-Fetch-Site", "cross-site", "Sec-Fetch-Mode", "navigate"},
		},
		http.StatusForbidden: {
			{"Host", "rebound.test"}, {"Host", "localhost.rebound.test"}, {"Host", "rebound.test", "Origin", "http://rebound.test"},
			{"Origin", "http://other.test"}, {"Origin", "null"}, {"Origin", "http://127.0.0.1:1"},
			{"Sec-Fetch-Site", "same-site", "Sec-Fetch-Mode", "no-cors"},
		},
	} {
		for _, headers := range cases {
			s.Do("GET /v1/runs", "", headers...).Is(status)
		}
	}
}

func login(t *testing.T, s *Server) *http.Cookie {
	response := s.Do("GET "+strings.TrimPrefix(s.Login, s.URL), "", "Authorization", "")
	response.Is(http.StatusSeeOther)
	assert.Equal(t, "/", response.Header.Get("Location"))
	require.Len(t, response.Cookies(), 1)
	return response.Cookies()[0]
}

func TestABrowserTradesThePrintedLinkForACookie(t *testing.T) {
	s := newWorld(t, nil).serve().server
	cookie := login(t, s)
	assert.True(t, cookie.HttpOnly)
	assert.Equal(t, http.SameSiteStrictMode, cookie.SameSite)
	assert.NotContains(t, cookie.String(), s.Token)

	jar := cookie.Name + "=" + cookie.Value
	s.Do("GET /v1/runs", "", "Authorization", "", "Cookie", jar).Is(http.StatusOK)
	s.Do("GET /v1/runs", "", "Authorization", "", "Cookie", jar+"0").Is(http.StatusUnauthorized)
	s.Do("POST /v1/runs", `{"task": "Go."}`, "Authorization", "", "Cookie", jar, "Origin", "http://127.0.0.1:1").Is(http.StatusForbidden)
}

func TestAGivenTokenIsNeverPrintedAndItsLinkWorksOnce(t *testing.T) {
	const token = "correct-horse-battery"
	w := newWorld(t, fake.ByTurn(done))
	w.Setenv("HALTER_TOKEN", token)
	s := w.serve("--verbose").server
	s.Token = token
	login(t, s)
	s.Do("GET "+strings.TrimPrefix(s.Login, s.URL), "", "Authorization", "").Is(http.StatusUnauthorized)
	s.Do("GET /login?token="+token, "", "Authorization", "").Is(http.StatusSeeOther)
	s.Do("GET /v1/runs/"+token, "").Is(http.StatusNotFound)
	run := w.run(halter.Completed, fields{})

	result := s.Signal(syscall.SIGTERM).Exited(0)
	assert.NotContains(t, result.String(), token)
	assert.Contains(t, result.Stderr, `"msg":"run","run":"`+run.ID+`","status":"completed"`)
	assert.Contains(t, result.Stderr, `"route":"GET /login"`)
}

func TestARequestsSizeIsBounded(t *testing.T) {
	w := newWorld(t, fake.ByTurn(done)).serve("--max-body", "4KiB")
	w.refuses(http.StatusRequestEntityTooLarge, "4096", fields{"task": strings.Repeat("x", 5000)})
	w.run(halter.Completed, fields{"task": strings.Repeat("x", 4000)})
}

func TestWrongFlagsStopTheServerWithTheFix(t *testing.T) {
	w := newWorld(t, nil).serve()
	for message, flags := range map[string][]string{
		"HOST:PORT":       {"--addr", "7420"},
		"another address": {"--addr", strings.TrimPrefix(w.server.URL, "http://")},
		"missing":         {"--root", "missing"},
		"not a folder":    {"--root", w.Write("file", "")},
		"above 0":         {"--concurrency", "0"},
		"16MiB":           {"--max-body", "lots"},
	} {
		assert.Contains(t, w.Run(append([]string{"serve", "--addr", "127.0.0.1:0"}, flags...)...).Exited(2).Stderr, message)
	}
}
