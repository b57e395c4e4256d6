package server

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"

	halter "github.com/halter-run/halter/app"
)

// RunPath names a run.
type RunPath struct {
	ID string `path:"id" doc:"A run's id"`
}

// Patience is how long a request holds for its run.
type Patience struct {
	Wait string `query:"wait" example:"30s" doc:"Hold until the run ends or waits, for at most this long and at most an hour"`

	limit time.Duration
}

// Resolve implements huma.Resolver, so that a wrong duration is refused before anything is done.
func (p *Patience) Resolve(huma.Context) []error {
	var err error
	if p.limit, err = duration("wait", p.Wait); err != nil {
		return []error{err}
	}
	return nil
}

func (s *Server) runRoutes() {
	handle(s, s.operation("start-run", "POST /v1/runs", "Start a run"), s.start)
	handle(s, s.operation("list-runs", "GET /v1/runs", "List runs, newest first, without their subagents"), s.list)
	handle(s, s.operation("get-run", "GET /v1/runs/{id}", "Get a run"), s.get)
	handle(s, s.operation("list-children", "GET /v1/runs/{id}/children", "List a run's subagents, oldest first"), s.children)
	handle(s, s.operation("get-terms", "GET /v1/runs/{id}/terms", "Get what a run's claim to be done is held to"), s.terms)
	handle(s, s.operation("fork-run", "POST /v1/runs/{id}/fork", "Start a run from one of another's steps"), s.fork)
}

// run returns a run that lies under the roots.
func (s *Server) run(id string) (halter.Run, error) {
	run, err := s.rt.Get(id)
	if err == nil && !s.roots.shows(run) {
		return halter.Run{}, fmt.Errorf("run %q %w", id, halter.ErrNotFound)
	}
	return run, err
}

// configured returns a run with the runtime that its workspace configures, which must be released.
func (s *Server) configured(id string) (halter.Run, *workspace, error) {
	run, err := s.run(id)
	if err == nil {
		err = s.checkUnmoved(run)
	}
	if err != nil {
		return run, nil, err
	}
	w, err := s.workspaces.open(run.Dir)
	return run, w, err
}

// hasRoom says why the server cannot take on another run.
func (s *Server) hasRoom() error {
	if s.draining.Load() {
		return errDraining()
	}
	if _, queued := s.worker.Load(); queued >= s.config.MaxQueued {
		busy := huma.Error429TooManyRequests(fmt.Sprintf("%d runs are queued already: try again when some have ended", queued))
		return huma.ErrorWithHeaders(busy, http.Header{"Retry-After": {"5"}})
	}
	return nil
}

// proceed hands a run that may have become queued to the worker, and holds as the client asked.
func (s *Server) proceed(ctx context.Context, id string, p Patience) (halter.Run, error) {
	s.worker.Offer(id)
	return s.await(ctx, id, p)
}

// await returns the run as it stands, however the wait ends.
func (s *Server) await(ctx context.Context, id string, p Patience) (halter.Run, error) {
	if p.limit > 0 {
		ctx, cancel := context.WithTimeout(ctx, min(p.limit, time.Hour))
		defer cancel()
		if run, err := s.rt.Wait(ctx, id); ctx.Err() == nil {
			return run, err
		}
	}
	return s.rt.Get(id)
}

func (s *Server) start(ctx context.Context, in *struct {
	Patience
	Key  string `header:"Idempotency-Key" maxLength:"256" doc:"A second request with this key returns the first one's run"`
	Body RunRequest
}) (halter.Run, error) {
	if err := s.hasRoom(); err != nil {
		return halter.Run{}, err
	}
	request, err := s.request(in.Body)
	if err != nil {
		return halter.Run{}, err
	}
	request.IdempotencyKey = in.Key
	if runs, err := s.rt.Thread(request.Thread); err != nil {
		return halter.Run{}, err
	} else if !s.showsAll(runs) {
		return halter.Run{}, huma.Error409Conflict(fmt.Sprintf("the thread id %q is taken: choose another", request.Thread))
	}
	w, err := s.workspaces.open(dirOf(request.Workspace))
	if err != nil {
		return halter.Run{}, err
	}
	defer w.release()
	if err := s.checkSandbox(request.Workspace, w); err != nil {
		return halter.Run{}, err
	}
	run, err := w.Start(request)
	if err != nil {
		return run, err
	}
	if !s.roots.shows(run) {
		return halter.Run{}, huma.Error409Conflict("the idempotency key was used for a different request")
	}
	return s.proceed(ctx, run.ID, in.Patience)
}

func (s *Server) get(ctx context.Context, in *struct {
	RunPath
	Patience
}) (halter.Run, error) {
	if run, err := s.run(in.ID); err != nil || in.limit == 0 {
		return run, err
	}
	return s.await(ctx, in.ID, in.Patience)
}

func (s *Server) list(_ context.Context, in *struct {
	Before string `query:"before" doc:"The id of the last run of the page before"`
	Scope  string `query:"scope" doc:"Keep to one scope's runs"`
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" default:"100" doc:"A shorter page is the last"`
}) ([]halter.Run, error) {
	options, shown := halter.ListOptions{Before: in.Before, Limit: max(in.Limit, 100)}, []halter.Run{}
	if in.Scope != "" {
		options.Scope = &in.Scope
	}
	for {
		runs, err := s.rt.List(options)
		if err != nil {
			return nil, err
		}
		for _, run := range runs {
			if s.roots.shows(run) && len(shown) < in.Limit {
				shown = append(shown, run)
			}
		}
		if len(shown) == in.Limit || len(runs) < options.Limit {
			return shown, nil
		}
		options.Before = runs[len(runs)-1].ID
	}
}

func (s *Server) showsAll(runs []halter.Run) bool {
	return !slices.ContainsFunc(runs, func(run halter.Run) bool { return !s.roots.shows(run) })
}

func (s *Server) children(_ context.Context, in *RunPath) ([]halter.Run, error) {
	if _, err := s.run(in.ID); err != nil {
		return nil, err
	}
	return s.rt.Children(in.ID)
}

// ExitTerms are the safeguards that a run was admitted with, or has inherited.
type ExitTerms struct {
	Check   string   `json:"check,omitempty"`
	Protect []string `json:"protect,omitempty"`
}

func (s *Server) terms(_ context.Context, in *RunPath) (ExitTerms, error) {
	if _, err := s.run(in.ID); err != nil {
		return ExitTerms{}, err
	}
	terms, err := s.rt.Terms(in.ID)
	w := cmp.Or(terms.Workspace, &halter.Workspace{})
	return ExitTerms{w.Check, w.Protect}, err
}
