// Package servetest starts `halter serve` for tests, talks to it as a client
// would, and holds the tests of its HTTP API.
package servetest

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/halter-run/halter/tools/halterbin"
)

// Server is a running `halter serve`.
type Server struct {
	*halterbin.Process `json:"-"`
	// URL, Token and Login are what it printed. Token is empty if HALTER_TOKEN is set.
	URL, Token, Login string

	t testing.TB
}

// Start starts a server on a free port, in the user's workspace. It is killed when the test ends.
func Start(t testing.TB, user *halterbin.User, flags ...string) *Server {
	t.Helper()
	printed, stdout := io.Pipe()
	teed := *user
	teed.Adjust = func(command *exec.Cmd) { command.Stdout = io.MultiWriter(command.Stdout, stdout) }
	s := &Server{Process: teed.Start(append([]string{"serve", "--json", "--addr", "127.0.0.1:0"}, flags...)...), t: t}
	go func() {
		<-s.Done
		stdout.Close()
	}()
	if err := json.NewDecoder(printed).Decode(s); err != nil {
		t.Fatalf("the server printed no address: %v\n%s", err, s.Kill())
	}
	go func() { _, _ = io.Copy(io.Discard, printed) }()
	return s
}

// Response is an answer whose body has not been read.
type Response struct {
	*http.Response
	t testing.TB
}

// Do sends a request such as "POST /v1/runs", with the token. The headers are
// names and values in turn, and an empty value removes one. It follows no redirect.
func (s *Server) Do(route, body string, headers ...string) Response {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 2*halterbin.Patience)
	s.t.Cleanup(cancel)
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(ctx, method, s.URL+path, strings.NewReader(body))
	if err != nil {
		s.t.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+s.Token)
	for i := 0; i < len(headers); i += 2 {
		if request.Header.Del(headers[i]); headers[i+1] != "" {
			request.Header.Set(headers[i], headers[i+1])
		}
	}
	if host := request.Header.Get("Host"); host != "" {
		request.Host = host
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		s.t.Fatalf("%s: %v\n%s", route, err, s.Kill())
	}
	return Response{response, s.t}
}

// Is ends the test unless the response has this status, and returns its body.
func (r Response) Is(status int) string {
	r.t.Helper()
	defer r.Body.Close()
	body, err := io.ReadAll(r.Body)
	if err != nil || r.StatusCode != status {
		r.t.Fatalf("%s %s: status %d, want %d (%v)\n%.2000s", r.Request.Method, r.Request.URL.Path, r.StatusCode, status, err, body)
	}
	return string(body)
}

// Decode reads the JSON body of a successful response.
func Decode[T any](r Response) (value T) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.Is(http.StatusOK)), &value); err != nil {
		r.t.Fatal(err)
	}
	return value
}

// Frame is one server-sent event.
type Frame struct{ ID, Event, Data string }

// Frames returns a function that reads a stream's next event, until there is none.
func (r Response) Frames() func() (Frame, bool) {
	lines := bufio.NewReader(r.Body)
	return func() (f Frame, ok bool) {
		for {
			line, err := lines.ReadString('\n')
			switch field, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ": "); {
			case err != nil:
				return f, false
			case field == "id":
				f.ID = value
			case field == "event":
				f.Event = value
			case field == "data":
				f.Data = value
			case field == "" && f.Data != "":
				return f, true
			}
		}
	}
}
