package server

import (
	"context"
	"time"

	halter "github.com/halter-run/halter/app"
)

// Steps is a replay, with a page of its steps.
type Steps struct {
	halter.Replay
	Total int `json:"total"`
}

func (s *Server) steps(ctx context.Context, in *struct {
	RunPath
	Page
	Loop string `query:"loop" doc:"Another loop, to find the first step at which it would differ"`
}) (Steps, error) {
	run, err := s.run(in.ID)
	if err != nil {
		return Steps{}, err
	}
	loop, err := s.loop(run.Dir, in.Loop)
	if err != nil {
		return Steps{}, err
	}
	replay, err := s.replay(ctx, run, loop)
	steps := Steps{replay, len(replay.Steps)}
	steps.Steps = pageOf(replay.Steps, in.Page)
	return steps, err
}

// keptReplay is how long a replay serves further pages.
const keptReplay = time.Minute

// replay keeps the latest replay of a finished run, so that paging through a long one replays it once.
func (s *Server) replay(ctx context.Context, run halter.Run, loop string) (halter.Replay, error) {
	if loop != "" || !run.Status.Final() {
		return s.rt.Replay(ctx, run.ID, loop)
	}
	if kept := s.lastReplay.Load(); kept != nil && kept.ID == run.ID {
		return *kept, nil
	}
	replay, err := s.rt.Replay(ctx, run.ID, "")
	if err == nil {
		s.lastReplay.Store(&replay)
		time.AfterFunc(keptReplay, func() {
			if kept := s.lastReplay.Load(); kept != nil && kept.ID == run.ID {
				s.lastReplay.CompareAndSwap(kept, nil)
			}
		})
	}
	return replay, err
}
