// Package server is Halter's HTTP API, a thin client of package halter.
//
// Every request passes the guard, which checks Host, Origin and the token, and
// then reaches one mux. Each file of routes registers its own with huma, which
// validates requests and writes the OpenAPI document from the handlers' types.
package server

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	halter "github.com/halter-run/halter/app"
	"github.com/halter-run/halter/app/internal/config"
)

// Config says what a server offers, and to whom.
type Config struct {
	Version string
	Log     *slog.Logger

	// Runtime holds the state, which lies in Folders.
	Runtime *halter.Runtime
	Folders config.Folders
	// Load reads the configuration of a workspace, or only the user's if dir is empty.
	Load func(dir string) (*config.Config, halter.Options, error)

	// Token is the bearer token. Ticket, if set, can stand in for it at /login, once.
	Token, Ticket string
	// Hosts are the names that the server answers to, besides localhost and addresses.
	Hosts []string
	// Roots are the folders under which clients may name paths. A relative path starts at the first.
	Roots []string
	// Env names the variables that a request may pass to commands.
	Env []string

	// Concurrency bounds the runs that are driven at once, and MaxQueued those that wait for room.
	Concurrency, MaxQueued int
	// MaxBody bounds a request's body, in bytes.
	MaxBody int64
	// Grace is how long runs may go on once the server is told to stop.
	Grace time.Duration
}

// Server serves the API, and drives the runs that lie under its roots.
type Server struct {
	config     Config
	rt         *halter.Runtime
	log        *slog.Logger
	roots      roots
	workspaces *workspaces
	guard      *guard
	metrics    *metrics
	worker     *halter.Worker
	mux        *http.ServeMux
	api        huma.API
	draining   atomic.Bool

	experimenting sync.Mutex
	lastReplay    atomic.Pointer[halter.Replay]
}

// New checks the configuration and prepares the routes.
func New(c Config) (*Server, error) {
	s := &Server{config: c, rt: c.Runtime, log: c.Log, workspaces: newWorkspaces(c), guard: newGuard(c), mux: http.NewServeMux()}
	var err error
	if s.roots, err = newRoots(c.Roots, c.Folders); err != nil {
		return nil, err
	}
	s.metrics = newMetrics(func() (active, queued int) { return s.worker.Load() })
	s.api = humago.New(s.mux, apiConfig(c.Version))
	s.runRoutes()
	s.controlRoutes()
	s.eventRoutes()
	s.gateRoutes()
	s.changeRoutes()
	s.threadRoutes()
	s.loopRoutes()
	s.governanceRoutes()
	s.proposalRoutes()
	s.experimentRoutes()
	s.serviceRoutes()
	s.pageRoutes()
	return s, nil
}

// pageRoutes are those for a browser, which the OpenAPI document leaves out.
// Whatever is added to the mux here is behind the guard, like the API.
func (s *Server) pageRoutes() {
	s.mux.HandleFunc("GET "+loginPath, s.guard.login)
	s.consoleRoutes()
}

// lastWords is how long requests get to finish once the runs have been let go.
const lastWords = 2 * time.Second

// Serve answers requests and drives runs until ctx ends, and then drains.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	defer s.workspaces.close()
	s.startWorker()

	requests, endRequests := context.WithCancelCause(context.Background())
	defer endRequests(halter.ErrClosed)
	server := &http.Server{
		Handler:           s.observe(s.guard.protect(s.mux)),
		BaseContext:       func(net.Listener) context.Context { return requests },
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       time.Minute,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
	}
	served := make(chan error, 1)
	go func() { served <- server.Serve(listener) }()
	s.log.Info("listening", "url", "http://"+listener.Addr().String(), "roots", s.roots.dirs)

	var err error
	select {
	case err = <-served:
	case <-ctx.Done():
	}
	s.drain()

	endRequests(halter.ErrClosed)
	closing, cancel := context.WithTimeout(context.Background(), lastWords)
	defer cancel()
	if server.Shutdown(closing) != nil {
		_ = server.Close() // those who are left have stopped reading
	}
	s.log.Info("stopped")
	return err
}

// Work drives runs until ctx ends, and then drains. It answers no requests.
func (s *Server) Work(ctx context.Context) {
	defer s.workspaces.close()
	s.startWorker()
	s.log.Info("working", "roots", s.roots.dirs, "machine", s.rt.Machine())
	<-ctx.Done()
	s.drain()
	s.log.Info("stopped")
}

func (s *Server) startWorker() {
	s.worker = s.rt.Work(halter.WorkOptions{Concurrency: s.config.Concurrency, Runtime: s.runtimeFor, Driven: s.driven, Failed: s.undriven})
}

func (s *Server) drain() {
	s.draining.Store(true)
	s.log.Info("draining", "grace", s.config.Grace.String())
	grace, cancel := context.WithTimeout(context.Background(), s.config.Grace)
	defer cancel()
	s.worker.Drain(grace)
}

var errElsewhere = errors.New("its workspace is not under the roots")

// runtimeFor gives the worker the runtime that a run's own workspace configures.
func (s *Server) runtimeFor(run halter.Run) (*halter.Runtime, func(), error) {
	if !s.roots.shows(run) {
		return nil, nil, errElsewhere
	}
	if err := s.checkUnmoved(run); err != nil {
		return nil, nil, err
	}
	w, err := s.workspaces.open(run.Dir)
	if err != nil {
		return nil, nil, err
	}
	return w.Runtime, w.release, nil
}

func (s *Server) driven(run halter.Run) {
	s.metrics.drives.WithLabelValues(string(run.Status)).Inc()
	fields := []any{"run", run.ID, "status", run.Status, "model_calls", run.Usage.ModelCalls, "tool_calls", run.Usage.ToolCalls}
	if run.Error != nil {
		fields = append(fields, "kind", run.Error.Kind)
	}
	if run.Status.Final() {
		s.metrics.count(run.Usage)
	}
	s.log.Info("run", fields...)
}

func (s *Server) undriven(id string, err error) {
	if !errors.Is(err, errElsewhere) {
		s.metrics.failures.Inc()
		s.log.Warn("cannot drive", "run", id, "error", err.Error())
	}
}
