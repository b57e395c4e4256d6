package server

import (
	"cmp"
	"context"
	"fmt"

	halter "github.com/halter-run/halter/app"
)

func (s *Server) gateRoutes() {
	handle(s, s.operation("list-gates", "GET /v1/gates", "List the pending gates of all runs and their subagents, oldest run first"), s.inbox)
	handle(s, s.operation("approve-gate", "POST /v1/gates/{id}/approve", "Let the call at a gate run, once"), s.approve)
	handle(s, s.operation("deny-gate", "POST /v1/gates/{id}/deny", "Refuse the call at a gate"), s.deny)
}

// PendingGate is a gate, with the root run that waits for it.
type PendingGate struct {
	halter.Gate
	Root  string `json:"root"`
	Title string `json:"title" doc:"The start of the root's task"`
	Dir   string `json:"dir,omitempty"`
}

func (s *Server) inbox(_ context.Context, in *Page) ([]PendingGate, error) {
	var gates []PendingGate
	for run, err := range s.rt.GatedRuns() {
		if err != nil {
			return nil, err
		}
		for _, gate := range run.Gates {
			if s.roots.shows(run) {
				gates = append(gates, PendingGate{gate, run.ID, run.Title, run.Dir})
			}
		}
		if len(gates)-in.Offset >= in.Limit {
			break
		}
	}
	return pageOf(gates, *in), nil
}

// GatePath names a gate.
type GatePath struct {
	ID string `path:"id" doc:"A gate's id"`
	Patience
}

// Denial is why a call is refused.
type Denial struct {
	Reason string `json:"reason,omitempty" doc:"The model reads this"`
}

func (s *Server) approve(ctx context.Context, in *GatePath) (halter.Run, error) {
	return s.answer(ctx, *in, (*halter.Runtime).Approve)
}

func (s *Server) deny(ctx context.Context, in *struct {
	GatePath
	Body *Denial
}) (halter.Run, error) {
	return s.answer(ctx, in.GatePath, func(rt *halter.Runtime, gate string) (halter.Run, error) {
		return rt.Deny(gate, cmp.Or(in.Body, &Denial{}).Reason)
	})
}

func (s *Server) answer(ctx context.Context, gate GatePath, decide func(*halter.Runtime, string) (halter.Run, error)) (halter.Run, error) {
	root, err := s.rt.AtGate(gate.ID)
	if err == nil && !s.roots.shows(root) {
		err = fmt.Errorf("gate %q %w", gate.ID, halter.ErrNotFound)
	}
	if err != nil {
		return halter.Run{}, err
	}
	_, w, err := s.configured(root.ID)
	if err != nil {
		return halter.Run{}, err
	}
	defer w.release()
	if _, err := decide(w.Runtime, gate.ID); err != nil {
		return halter.Run{}, err
	}
	return s.proceed(ctx, root.ID, gate.Patience)
}
