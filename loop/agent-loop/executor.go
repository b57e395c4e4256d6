package agentloop

import (
	"errors"
	"fmt"

	"github.com/halter-run/halter/contracts"
)

const (
	// executorVersion goes up whenever the executor or a strategy would ask for
	// other steps under the same parameters.
	executorVersion = 1
	// checkpointEvery bounds the turns that resuming replays.
	checkpointEvery = 32
)

// Execute runs a family on a host, from the latest checkpoint to an exit.
func Execute(family *Family, host contracts.Host) contracts.Exit {
	e := executor{plan: family.plan, host: host, info: host.RunInfo()}
	if saved, ok := host.LoadCheckpoint(); ok {
		if err := e.state.restore(saved); err != nil {
			return contracts.ExitFor(err)
		}
	}
	for {
		var t turn
		if err := e.play(&t); err != nil {
			return contracts.ExitFor(err)
		}
		if t.accepted != nil {
			return *t.accepted
		}
		e.state.turns++
		if e.state.turns%checkpointEvery == 0 {
			if err := host.SaveCheckpoint(e.state.checkpoint()); err != nil {
				return contracts.ExitFor(err)
			}
		}
	}
}

type executor struct {
	plan  Planner
	host  contracts.Host
	info  contracts.RunInfo
	state state
}

// turn is what one stage hands to the next. It does not outlive its turn.
type turn struct {
	room     contracts.Context
	reply    contracts.Reply
	outcomes []contracts.Outcome
	over     bool // the remaining stages are skipped
	accepted *contracts.Exit
}

// play carries one turn through the stages. Calls are invoked straight after
// the model opens them, so that no notice comes between a call and its result.
func (e *executor) play(t *turn) error {
	for _, stage := range [...]func(*turn) error{
		e.drain, e.measure, e.compact, e.budget, e.ask, e.invoke, e.admit, e.watch, e.claim,
	} {
		if err := stage(t); err != nil || t.over {
			return err
		}
	}
	return nil
}

func (e *executor) drain(*turn) error {
	drained, err := e.host.DrainInput()
	if err == nil {
		e.plan.Input.drained(&e.state, drained)
	}
	return err
}

func (e *executor) measure(t *turn) (err error) {
	t.room, err = e.host.MeasureContext()
	return err
}

func (e *executor) compact(t *turn) error {
	keep, due := e.plan.Compaction.due(&e.state, t.room)
	if !due {
		return nil
	}
	room, err := e.host.Compact(contracts.CompactionRequest{KeepTokens: keep, Route: e.state.route})
	if err == nil {
		t.room = room
	} else if _, ok := errors.AsType[*contracts.Failure](err); !ok {
		return err
	}
	if err := e.plan.Compaction.settle(&e.state, t.room, err); err != nil {
		return e.retry(t, err)
	}
	return nil
}

func (e *executor) budget(t *turn) error {
	r := e.plan.Budget.review(&e.state, e.info, t.room)
	if r.failure != nil && e.state.rejection != "" {
		r.failure.Message += "; its last claim of completion was rejected"
		if reason, err := e.host.ReadText(e.state.rejection); err == nil {
			r.failure.Message += ": " + reason
		}
	}
	return e.carryOut(r)
}

func (e *executor) ask(t *turn) error {
	prompt, err := e.host.BuildPrompt(e.plan.Context.prompt(&e.state))
	if err == nil {
		t.reply, err = e.host.CallModel(contracts.ModelRequest{Prompt: prompt, Route: e.state.route})
	}
	if err != nil {
		return e.retry(t, err)
	}
	e.plan.Recovery.answered(&e.state)
	return nil
}

func (e *executor) invoke(t *turn) (err error) {
	if len(t.reply.Calls) == 0 {
		return nil
	}
	batch := e.plan.Batch.batch(t.reply.Calls)
	batch.DenyAsks = e.plan.Gates.denyAsks()
	t.outcomes, err = e.host.Invoke(batch)
	return err
}

func (e *executor) admit(t *turn) error {
	r := e.plan.Admission.review(&e.state, t.reply)
	t.over = r != ruling{}
	return e.carryOut(r)
}

func (e *executor) watch(t *turn) error {
	if len(t.reply.Calls) == 0 {
		return nil
	}
	t.over = true
	return e.carryOut(e.plan.Stop.worked(&e.state, t.reply.Calls, t.outcomes))
}

func (e *executor) claim(t *turn) error {
	exit := contracts.Exit{Kind: contracts.ExitCompleted, Evidence: t.reply.Ref}
	verdict, err := e.host.ClaimExit(exit)
	if err != nil {
		return err
	}
	if verdict.Rejection != nil {
		return e.carryOut(e.plan.Stop.rejected(&e.state, verdict.Rejection))
	}
	t.accepted = &exit
	return nil
}

// retry ends a turn that got no reply. It returns nil if another is worth trying.
func (e *executor) retry(t *turn, err error) error {
	t.over = true
	failure, ok := errors.AsType[*contracts.Failure](err)
	if !ok {
		return err
	}
	if e.plan.Model.reroute(&e.state, e.info, failure) {
		text := fmt.Sprintf("moving to fallback model %d: %s", e.state.route, failure.Message)
		e.host.ReportProgress(contracts.Progress{Text: text})
		return nil
	}
	return e.carryOut(e.plan.Recovery.failed(&e.state, failure))
}

func (e *executor) carryOut(r ruling) error {
	switch {
	case r.failure != nil:
		return r.failure
	case r.notice.Kind != "":
		return e.host.Notify(r.notice)
	}
	return nil
}
