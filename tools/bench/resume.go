package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/halter-run/halter/tools/bench/contestant"
)

// resumedLength is how many times longer the killed run is than the live one.
const resumedLength = 10

// resumer finishes, in a new process each round, a copy of a run that was killed in its last tool call.
type resumer struct {
	lane
	round int
}

func enterResumed(ctx context.Context, l lane) (player, error) {
	l.turns *= resumedLength
	w, err := startWorker(ctx, l, halterProgram, contestant.Setup{Die: true})
	if err != nil {
		return nil, err
	}
	w.script.Last--
	return &resumer{lane: l}, l.provider.Play(w.script, func() error {
		err := json.NewEncoder(w.in).Encode(contestant.Job{Runs: 1})
		ending := w.close()
		if status := w.process.ProcessState.Sys().(syscall.WaitStatus); status.Signal() != syscall.SIGKILL {
			return errors.Join(errors.New("the long run was not killed in its last call"), ending)
		}
		return err
	})
}

func (r *resumer) play(ctx context.Context, strict bool) (sample, error) {
	l := r.lane
	l.dir = fmt.Sprint(l.dir, "-", r.round)
	r.round++
	defer os.RemoveAll(l.dir)
	if err := os.CopyFS(l.dir, os.DirFS(r.dir)); err != nil {
		return sample{}, err
	}
	syscall.Sync() // or the run's first sync would pay for the copy
	w, err := startWorker(ctx, l, halterProgram, contestant.Setup{Resume: true})
	if err != nil {
		return sample{}, err
	}
	w.script.First = l.turns
	s, err := w.play(ctx, strict)
	s.turns = 0
	return s, errors.Join(err, w.close())
}

func (*resumer) close() error { return nil }
