package server

import (
	"cmp"
	"context"

	halter "github.com/halter-run/halter/app"
)

func (s *Server) controlRoutes() {
	handle(s, s.operation("steer-run", "POST /v1/runs/{id}/steer", "Send a message that the model reads before its next call"), s.steer)
	handle(s, s.operation("cancel-run", "POST /v1/runs/{id}/cancel", "Stop a run, with its commands and subagents"), s.cancel)
	handle(s, s.operation("resume-run", "POST /v1/runs/{id}/resume", "Go on with a run that waits, with new limits if any are given"), s.resume)
}

// Steering is a message to a run.
type Steering struct {
	Text string `json:"text" minLength:"1"`
}

func (s *Server) steer(_ context.Context, in *struct {
	RunPath
	Body Steering
}) (halter.Run, error) {
	run, w, err := s.configured(in.ID)
	if err != nil {
		return run, err
	}
	defer w.release()
	return run, w.Steer(in.ID, in.Body.Text)
}

func (s *Server) cancel(ctx context.Context, in *RunPath) (halter.Run, error) {
	run, w, err := s.configured(in.ID)
	switch {
	case run.ID == "":
		return run, err
	case err != nil: // a mistake in the configuration must not keep a run going
		return s.rt.Cancel(ctx, in.ID)
	}
	defer w.release()
	return w.Cancel(ctx, in.ID)
}

func (s *Server) resume(ctx context.Context, in *struct {
	RunPath
	Patience
	Body *Limits
}) (halter.Run, error) {
	limits, err := cmp.Or(in.Body, &Limits{}).parse()
	if err := cmp.Or(err, s.hasRoom()); err != nil {
		return halter.Run{}, err
	}
	run, w, err := s.configured(in.ID)
	if err != nil {
		return run, err
	}
	defer w.release()
	if run.Status.Final() {
		return run, nil
	}
	if err := w.CanDrive(in.ID); err != nil {
		return run, err
	}
	if err := w.Resume(in.ID, limits); err != nil {
		return run, err
	}
	return s.proceed(ctx, in.ID, in.Patience)
}
