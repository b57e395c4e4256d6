// Package provider is the benchmark's model. It answers at once, over Chat
// Completions or Responses, and checks that a client does all of its work.
//
// It keeps no conversations: the last record that a request holds says which
// call comes next. Finding the records is its only pass over a request.
package provider

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"

	"github.com/halter-run/halter/tools/bench/contestant"
)

// Script is the work that the provider sets, and then expects.
type Script struct {
	// Each of Runs asks once with every number of records from First to Last.
	Runs, First, Last int
	// Turns is the number of records after which the model answers.
	Turns     int
	Tool      string
	Arguments func(record int) string
	// Compacts lets a client replace its older records by a summary.
	Compacts bool
	// Strict also decodes each request and compares its records, which is too slow to time.
	Strict bool
}

// Server is a running provider.
type Server struct {
	// URL is the base address.
	URL string

	http    *httptest.Server
	buffers sync.Pool

	mu     sync.Mutex
	script Script
	asked  map[int]int // requests, by their last record
	fault  error
}

// Start serves on a free port of the loopback address until Close.
func Start() *Server {
	s := &Server{}
	s.buffers.New = func() any { return new(bytes.Buffer) }
	s.http = httptest.NewServer(s)
	s.URL = s.http.URL + "/v1"
	return s
}

// Close stops the server.
func (s *Server) Close() { s.http.Close() }

// Play follows a script while work runs, and fails unless the requests were exactly those expected.
func (s *Server) Play(script Script, work func() error) error {
	s.mu.Lock()
	s.script, s.asked, s.fault = script, map[int]int{}, nil
	s.mu.Unlock()
	err := work()
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := errors.Join(s.fault, err); err != nil {
		return err
	}
	for n := script.First; n <= script.Last; n++ {
		if s.asked[n] != script.Runs {
			return fmt.Errorf("%d requests ended with record %d, not %d", s.asked[n], n, script.Runs)
		}
	}
	return nil
}

// ServeHTTP implements http.Handler.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body := s.buffers.Get().(*bytes.Buffer)
	defer s.buffers.Put(body)
	body.Reset()
	_, err := body.ReadFrom(r.Body)
	if err == nil {
		err = s.answer(w, r.URL.Path, body.Bytes())
	}
	if err != nil {
		s.mu.Lock()
		if s.fault == nil {
			s.fault = fmt.Errorf("the provider refused %s %s: %w", r.Method, r.URL.Path, err)
		}
		s.mu.Unlock()
		http.Error(w, err.Error(), http.StatusBadRequest)
	}
}

func (s *Server) answer(w http.ResponseWriter, path string, body []byte) error {
	api, known := apis[path]
	if !known {
		return errors.New("no such path")
	}
	s.mu.Lock()
	script := s.script
	s.mu.Unlock()
	if script.Compacts && bytes.Contains(head(body), []byte("You write the notes")) {
		api.write(w, body, reply{text: "The earlier records were fetched."})
		return nil
	}
	first, last, err := records(body)
	if err != nil {
		return err
	}
	if first > 1 && !script.Compacts {
		return fmt.Errorf("the history starts at record %d", first)
	}
	if script.Strict {
		if err := api.verify(body, first, last); err != nil {
			return err
		}
	}
	if err := s.count(last); err != nil {
		return fmt.Errorf("%w; its end: %s", err, tail(body))
	}
	if last == script.Turns {
		api.write(w, body, reply{text: contestant.Answer})
	} else {
		api.write(w, body, reply{call: last + 1, tool: script.Tool, arguments: script.Arguments(last + 1)})
	}
	return nil
}

func (s *Server) count(last int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.asked[last]++; s.asked[last] > s.script.Runs || last < s.script.First || last > s.script.Last {
		return fmt.Errorf("one request too many ends with record %d", last)
	}
	return nil
}

var marker = []byte(contestant.Marker)

// records returns the first and the last number in a request, which must have no gap between them.
func records(body []byte) (first, last int, err error) {
	for {
		var found bool
		if _, body, found = bytes.Cut(body, marker); !found {
			return max(first, 1), last, nil
		}
		digits, _, _ := bytes.Cut(body, []byte(`\`))
		n, err := strconv.Atoi(string(digits))
		switch {
		case err != nil:
			return 0, 0, fmt.Errorf("the record after %d has no number", last)
		case first == 0:
			first = n
		case n != last+1:
			return 0, 0, fmt.Errorf("record %d follows record %d", n, last)
		}
		last = n
	}
}

// A request's options stand before its messages or after them, so its two ends are enough to search.
const endSize = 512

func head(body []byte) []byte { return body[:min(len(body), endSize)] }
func tail(body []byte) []byte { return body[max(len(body)-endSize, 0):] }
