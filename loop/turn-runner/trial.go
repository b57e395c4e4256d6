package turnrunner

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/governance"
	"github.com/halter-run/halter/kernel/process"
	loophost "github.com/halter-run/halter/loop/loop-host"
)

// ErrPaused is wrapped by the error of an evaluation that a budget has stopped. Repeating it goes on from there.
var ErrPaused = errors.New("paused")

func reader() governance.Reader {
	return governance.Reader{CandidateIn: candidateIn, ZioRole: loophost.CandidateRole}
}

// score runs one task on one side, unless that was done before.
func (e *Evaluator) score(ctx context.Context, side event.Spec, task governance.Task) (score governance.Score, err error) {
	text := loophost.TrialTask(task.Prompt, task.Entry, task.Language)
	run, voided, err := e.finish(ctx, task.Trial(side, loophost.SpawnTool), text, task.Digest)
	if err != nil {
		return score, err
	}
	err = e.hold(ctx, run.ID, func(lease *process.Lease) (err error) {
		if score, err = e.Governor.Score(ctx, lease, voided, task, reader()); err != nil {
			return err
		}
		return e.Governor.Clear(lease)
	})
	return score, err
}

// fingerprint is the same for specs whose runs would be draws from the same lot.
func (e *Evaluator) fingerprint(spec event.Spec) (event.Digest, error) {
	driver, err := e.Runner.Drivers.Driver(spec)
	if err != nil {
		return "", err
	}
	m, l := spec.Models, spec.Limits
	return governance.DigestOf([]string{driver.Describe(), spec.System, m.Main, m.Effort, fmt.Sprint(l.MaxTurns, l.Timeout)}), nil
}

// finish returns the finished run of a spec on a text. Its key is made of what
// it depends on, so that no run is paid for twice, and none can be drawn again
// for better luck. Only a void run is followed by another.
func (e *Evaluator) finish(ctx context.Context, spec event.Spec, text string, subject event.Digest) (run governance.Run, voided []governance.Run, err error) {
	side, err := e.fingerprint(spec)
	if err != nil {
		return run, nil, err
	}
	key := governance.DigestOf([]string{string(side), text, string(subject)})
	for {
		run, worked, err := e.advance(ctx, spec, text, fmt.Sprintf("%s/%d", key, len(voided)+1))
		if err != nil {
			return run, nil, err
		}
		why, err := e.Governor.Void(run)
		if why == nil {
			return run, voided, err
		}
		if err := e.hold(ctx, run.ID, e.Governor.Clear); err != nil {
			return run, nil, err
		}
		if worked {
			return run, nil, fmt.Errorf("run %s could not be scored: %w; the same command goes on from here", run.ID, why)
		}
		voided = append(voided, run)
	}
}

// advance carries a run to its end on a share of the cap or, if that is too
// little, on all that is left. It reports whether there was anything to do.
func (e *Evaluator) advance(ctx context.Context, spec event.Spec, text, key string) (run governance.Run, worked bool, err error) {
	spec.Limits.MaxCost = 1 // it can spend nothing until it holds a share
	id, err := e.Runner.Kernel.Admit(spec, contracts.TextMessage(contracts.RoleUser, text), key)
	if err != nil {
		return run, false, err
	}
	if run, err = e.Governor.Run(id); err != nil || run.Status.Final() {
		return run, false, err
	}
	lost, err := e.Governor.LostTurns(id)
	if err != nil {
		return run, false, err
	}
	for want := e.share; ; want = math.MaxInt64 {
		held, all := e.purse.hold(want)
		before := run.Usage.Cost
		run, err = e.drive(ctx, id, event.Limits{MaxTurns: spec.Limits.MaxTurns + lost, MaxCost: max(before+held, 1)})
		if err != nil {
			e.purse.settle(held, held) // it may still be going on
			return run, true, err
		}
		e.purse.settle(held, run.Usage.Cost-before)
		if run.Status.Final() {
			return run, true, nil
		}
		if all {
			return run, true, fmt.Errorf("%w: the cap on cost, a daily cap or a provider's rate limit leaves no room for another model call. "+
				"The same command goes on from here; --max-cost sets what it may spend", ErrPaused)
		}
	}
}

func (e *Evaluator) drive(ctx context.Context, id contracts.RunID, limits event.Limits) (governance.Run, error) {
	err := e.hold(ctx, id, func(lease *process.Lease) error { return e.Runner.Kernel.Amend(lease, limits) })
	if err == nil {
		err = e.Runner.Supervisor.Start(id)
	}
	if err != nil {
		return governance.Run{}, err
	}
	return e.Runner.Supervisor.Wait(ctx, id)
}

func (e *Evaluator) hold(ctx context.Context, id contracts.RunID, work func(*process.Lease) error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return e.Runner.Supervisor.Hold(ctx, id, func(_ context.Context, lease *process.Lease) error { return work(lease) })
}
