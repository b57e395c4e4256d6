package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"time"
)

// An entrant readies a player in a lane.
type entrant struct {
	name  string
	enter func(context.Context, lane) (player, error)
}

// lane is one entrant's place in one case.
type lane struct {
	*arena
	work
	dir string // its own
}

type player interface {
	// play does the case's work once. A strict round is checked in full, and not timed.
	play(ctx context.Context, strict bool) (sample, error)
	close() error
}

// weigher is a player whose processes' peak memory can be measured.
type weigher interface {
	weigh(context.Context) (bytes int, err error)
}

type sample struct {
	wall, cpu time.Duration
	turns     int // zero where a rate would mean nothing
}

// score is all that was measured of one entrant in one case.
type score struct {
	samples []sample
	peaks   []int
}

// results holds scores by case, then by entrant.
type results map[string]map[string]*score

const (
	weighings = 3
	caseLimit = 15 * time.Minute // for a contestant that hangs
)

// race lets the entrants take turns, so that a busy machine slows them alike.
func (a *arena) race(ctx context.Context, c benchCase) (scores map[string]*score, err error) {
	ctx, cancel := context.WithTimeout(ctx, caseLimit)
	defer cancel()
	scores = map[string]*score{}
	players := map[string]player{}
	defer func() {
		for _, p := range players {
			if closing := p.close(); err == nil {
				err = closing
			}
		}
		err = errors.Join(err, ctx.Err())
	}()

	err = c.inTurns(1, func(e entrant) error {
		l := lane{a, c.work, filepath.Join(a.scratch, c.name+"-"+e.name)}
		if err := os.Mkdir(l.dir, 0o755); err != nil {
			return err
		}
		p, err := e.enter(ctx, l)
		if err != nil {
			return err
		}
		players[e.name], scores[e.name] = p, &score{}
		_, err = p.play(ctx, true) // also the warm-up
		return err
	})
	if err != nil {
		return nil, err
	}
	runtime.GC() // of what the strict rounds decoded
	syscall.Sync()

	rounds := cmp.Or(a.rounds, c.rounds)
	err = c.inTurns(rounds, func(e entrant) error {
		s, err := players[e.name].play(ctx, false)
		scores[e.name].samples = append(scores[e.name].samples, s)
		return err
	})
	if err != nil {
		return nil, err
	}
	return scores, c.inTurns(min(rounds, weighings), func(e entrant) error {
		w, ok := players[e.name].(weigher)
		if !ok {
			return nil
		}
		peak, err := w.weigh(ctx)
		scores[e.name].peaks = append(scores[e.name].peaks, peak)
		return err
	})
}

// inTurns goes through the entrants so many times, forwards and backwards, so that none always follows the same one.
func (c benchCase) inTurns(rounds int, do func(entrant) error) error {
	for round := range rounds {
		for i := range c.entrants {
			if round%2 == 1 {
				i = len(c.entrants) - 1 - i
			}
			if err := do(c.entrants[i]); err != nil {
				return fmt.Errorf("%s: %w", c.entrants[i].name, err)
			}
		}
	}
	return nil
}
