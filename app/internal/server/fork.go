package server

import (
	"context"

	halter "github.com/halter-run/halter/app"
)

// ForkRequest says where a fork leaves its source, and how it differs.
type ForkRequest struct {
	At    int    `json:"at" minimum:"1" doc:"The first step that the fork takes afresh"`
	Model string `json:"model,omitempty"`
	Loop  string `json:"loop,omitempty" doc:"A loop's name, or FILE.zio under the roots"`
}

func (s *Server) fork(ctx context.Context, in *struct {
	RunPath
	Patience
	Body ForkRequest
}) (halter.Run, error) {
	if err := s.hasRoom(); err != nil {
		return halter.Run{}, err
	}
	source, w, err := s.configured(in.ID)
	if err != nil {
		return halter.Run{}, err
	}
	defer w.release()
	request := halter.ForkRequest{Step: in.Body.At}
	if request.Model, err = s.model(source.Dir, in.Body.Model); err != nil {
		return halter.Run{}, err
	}
	if request.Loop, err = s.loop(source.Dir, in.Body.Loop); err != nil {
		return halter.Run{}, err
	}
	if err := s.checkForkable(source, w); err != nil {
		return halter.Run{}, err
	}
	run, err := w.Fork(in.ID, request)
	if err != nil {
		return run, err
	}
	return s.proceed(ctx, run.ID, in.Patience)
}

// checkForkable keeps a client from inheriting what only the command line may give a run.
func (s *Server) checkForkable(source halter.Run, w *workspace) error {
	terms, err := s.rt.Terms(source.ID)
	if err != nil || terms.Workspace == nil {
		return err
	}
	if _, err := s.readable(source.Dir, terms.Workspace.Read); err != nil {
		return err
	}
	return s.checkSandbox(terms.Workspace, w)
}
