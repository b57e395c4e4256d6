package server

import (
	"context"
	"strings"

	halter "github.com/halter-run/halter/app"
)

func (s *Server) changeRoutes() {
	handle(s, s.operation("diff-run", "GET /v1/runs/{id}/diff", "Get a run's changes, staged or applied"), s.diff)
	handle(s, s.operation("apply-run", "POST /v1/runs/{id}/apply", "Carry a run's staged changes over to the workspace"), s.review((*halter.Runtime).Apply))
	handle(s, s.operation("discard-run", "POST /v1/runs/{id}/discard", "Throw a run's staged changes away"), s.review((*halter.Runtime).Discard))
	handle(s, s.operation("undo-run", "POST /v1/runs/{id}/undo", "Put back the files that a run changed"), s.review((*halter.Runtime).Undo))
}

// Diff is a run's changes.
type Diff struct {
	ID      string          `json:"id"`
	Changes []halter.Change `json:"changes"`
	Diff    string          `json:"diff" doc:"In the unified format"`
}

func (s *Server) diff(_ context.Context, in *RunPath) (Diff, error) {
	run, w, err := s.configured(in.ID)
	if err != nil {
		return Diff{}, err
	}
	defer w.release()
	var diff strings.Builder
	err = w.Diff(in.ID, &diff)
	return Diff{run.ID, run.Changes, diff.String()}, err
}

func (s *Server) review(act func(*halter.Runtime, string) (halter.Run, error)) func(context.Context, *RunPath) (halter.Run, error) {
	return func(_ context.Context, in *RunPath) (halter.Run, error) {
		run, w, err := s.configured(in.ID)
		if err != nil {
			return run, err
		}
		defer w.release()
		return act(w.Runtime, in.ID)
	}
}
