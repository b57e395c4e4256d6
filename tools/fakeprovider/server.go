// Package fakeprovider serves Chat Completions over real HTTP on loopback, for
// end-to-end tests and benchmarks. Like a real provider it refuses a wrong
// path, key or model, and a tool call that is parted from its result.
package fakeprovider

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
)

// Config says how a server behaves.
type Config struct {
	// Reply chooses the reply to a request. It is called concurrently, and may block.
	Reply func(*Request) Reply
	// Key, if set, must come as the bearer token.
	Key string
	// Models, if set, are the only ones that exist.
	Models []string
	// Fast neither decodes, checks nor records requests. Only their Turn, Stream,
	// Header and Body are set, and Body is reused after Reply returns.
	Fast bool
}

// Server is a running fake provider.
type Server struct {
	// URL is the base address, as OPENAI_BASE_URL takes it.
	URL string

	config  Config
	http    *httptest.Server
	buffers sync.Pool

	mu       sync.Mutex
	requests []*Request
	arrival  chan struct{} // closed and replaced with each request
}

// Start serves on a free port of the loopback address until Close.
func Start(config Config) *Server {
	s := &Server{config: config, arrival: make(chan struct{})}
	s.buffers.New = func() any { return new(bytes.Buffer) }
	s.http = httptest.NewServer(http.HandlerFunc(s.serve))
	s.URL = s.http.URL + "/v1"
	return s
}

// Close stops the server, and ends the replies that it is holding.
func (s *Server) Close() {
	s.http.CloseClientConnections()
	s.http.Close()
}

// Requests returns the well-formed requests so far, in order of arrival, refused ones included.
func (s *Server) Requests() []*Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Await returns the nth request, counting from 1, as soon as it has arrived.
func (s *Server) Await(ctx context.Context, n int) (*Request, error) {
	for {
		s.mu.Lock()
		requests, arrival := s.requests, s.arrival
		s.mu.Unlock()
		if len(requests) >= n {
			return requests[n-1], nil
		}
		select {
		case <-arrival:
		case <-ctx.Done():
			return nil, fmt.Errorf("%d of %d requests arrived: %w", len(requests), n, ctx.Err())
		}
	}
}

func (s *Server) record(request *Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, request)
	close(s.arrival)
	s.arrival = make(chan struct{})
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	buffer := s.buffers.Get().(*bytes.Buffer)
	defer s.buffers.Put(buffer)
	buffer.Reset()
	if _, err := buffer.ReadFrom(r.Body); err != nil {
		return // the client went away
	}
	request := &Request{Header: r.Header, Body: buffer.Bytes(), Done: r.Context().Done()}
	s.answer(r, request).write(w, request)
}

func (s *Server) answer(r *http.Request, request *Request) Reply {
	if r.Method != http.MethodPost || r.URL.Path != "/v1/chat/completions" {
		return Error(http.StatusNotFound, "unknown_url", fmt.Sprintf("Unknown request URL: %s %s.", r.Method, r.URL.Path))
	}
	if s.config.Fast {
		request.skim()
	} else {
		request.Body = bytes.Clone(request.Body)
		if err := request.decode(); err != nil {
			return Error(http.StatusBadRequest, "invalid_json", "The body cannot be parsed: "+err.Error())
		}
		s.record(request)
	}
	if key := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "); s.config.Key != "" && key != s.config.Key {
		return Error(http.StatusUnauthorized, "invalid_api_key", "Incorrect API key provided: "+key)
	}
	if !s.config.Fast && len(s.config.Models) > 0 && !slices.Contains(s.config.Models, request.Model) {
		return Error(http.StatusNotFound, "model_not_found", fmt.Sprintf("The model `%s` does not exist.", request.Model))
	}
	if err := checkCalls(request.Messages); err != nil {
		return Error(http.StatusBadRequest, "invalid_messages", err.Error())
	}
	return s.config.Reply(request)
}
