package turn

import (
	"cmp"
	"time"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
)

// state is a fold over a run's events. It keeps what the next step may need
// and no more, so its size does not grow with the run.
type state struct {
	Spec event.Spec

	run        contracts.RunID // whose events are being folded
	limits     event.Limits    // as amended
	seq        int
	recent     [32]*event.Event // by seq, modulo its length
	transcript transcript
	task       *contracts.Message
	steering   []string           // what people have sent to this run
	lone       *contracts.Message // the latest prompt that stands alone
	loneRef    contracts.Ref
	taskRef    contracts.Ref
	calls      callSet
	replies    int
	modelCall  *event.ModelBegan // begun and not ended
	accepted   *event.Judged
	isolation  string

	ancestors  []ancestor // of a fork
	forkUntold bool

	broken     []contracts.Finding
	ownRules   []contracts.OwnRule
	exitDenied bool

	loop       event.Digest
	steps      int // since the loop began afresh
	checkpoint *contracts.Checkpoint
	unserved   []*event.Step // recorded after the checkpoint, and not yet asked for again

	elapsed time.Duration // while it was being driven
	tick    time.Time     // of the latest event
}

// load rebuilds a run's state, ready to serve its recorded steps.
func (k *Kernel) load(id contracts.RunID) (state, error) {
	return k.foldRun(id, 0, func(s *state, e *event.Event) {
		s.fold(e)
		// A checkpoint's own step is not served: the loop starts after it.
		if e.Step != nil && e.Step.Port != CheckpointPort {
			s.unserved = append(s.unserved, e.Step)
		}
	})
}

// foldRun folds a run's events, all or as far as the seq until, on the
// transcript of the runs before it in its thread.
func (k *Kernel) foldRun(id contracts.RunID, until int, fold func(*state, *event.Event)) (s state, err error) {
	row, err := k.store.Run(id)
	if err != nil {
		return s, err
	}
	runs, err := k.store.Thread(row.Thread)
	for _, run := range runs {
		s = state{transcript: s.transcript}
		for e, err := range k.store.Events(run.ID, 0) {
			if err == nil && e.Admitted != nil && e.Admitted.Fork != nil {
				s, err = k.inherit(e.Admitted.Fork, fold)
			}
			if err != nil {
				return state{}, err
			}
			s.run = run.ID
			if fold(&s, &e); run.ID == id && e.Seq == until {
				break
			}
		}
		if run.ID == id {
			break
		}
	}
	return s, err
}

func (s *state) fold(e *event.Event) {
	s.seq, s.recent[e.Seq%len(s.recent)] = e.Seq, e
	s.keepTime(e)
	s.transcript.redacted = s.transcript.redacted || e.Redacted
	switch {
	case e.Step != nil:
		s.steps++
		s.calls.forgetClosed()
	case e.Admitted != nil:
		s.Spec, s.limits = *e.Admitted, e.Admitted.Limits
	case e.Amended != nil:
		s.amend(e.Amended.Limits)
	case e.Driven != nil && e.Driven.Loop != s.loop:
		s.loop, s.steps, s.checkpoint, s.unserved = e.Driven.Loop, 0, nil, nil
	case e.Checkpoint != nil:
		s.checkpoint, s.unserved = e.Checkpoint, nil
	case e.Told != nil:
		s.foldTold(e)
	case e.Preamble != nil:
		s.transcript.setPreamble(s.ref(e.Seq), *e.Preamble)
	case e.ModelBegan != nil:
		s.modelCall = e.ModelBegan
	case e.ModelEnded != nil:
		s.foldReply(e)
	case e.CallOpened != nil, e.CallBegan != nil, e.CallEnded != nil, e.Gated != nil:
		s.foldCall(e)
	case e.Compacted != nil:
		s.transcript.compact(s.ref(e.Seq), e.Message, e.Compacted.Kept)
	case e.Screened != nil:
		s.foldFindings(e.Screened)
	case e.Restricted != nil:
		s.ownRules = append(s.ownRules, *e.Restricted)
	case e.Judged != nil && e.Judged.Rejection == nil:
		s.accepted = e.Judged
	case e.Paused != nil:
		s.isolation = e.Paused.Isolation
	}
}

func (s *state) foldTold(e *event.Event) {
	changed := s.ref(e.Seq)
	switch e.Told.From {
	case event.FromTask:
		if s.task != nil {
			return // a fork has its source's
		}
		s.task, s.taskRef = e.Message, changed
	case event.FromPerson:
		// A prompt stays good, so that a message can still join one that was built before a wait.
		s.transcript.input, s.steering, changed = e.Told.Input, append(s.steering, e.Message.Text()), s.transcript.changed
	case event.FromHost:
		s.forkUntold = false
	case event.FromLoop:
		s.lone, s.loneRef = e.Message, changed
	}
	s.transcript.add(changed, e.Message)
}

func (s *state) foldReply(e *event.Event) {
	s.modelCall = nil
	if e.Message == nil {
		return
	}
	s.replies++
	calls := e.Message.Calls()
	if len(calls) == 0 && !HasText(e.Message) {
		return
	}
	s.transcript.add(s.ref(e.Seq), e.Message)
	s.transcript.measured(e.ModelEnded.Input + e.ModelEnded.Output)
	for i, block := range calls {
		s.calls.open(&Call{Ref: s.callRef(e.Seq, i), Tool: block.Tool, Arguments: block.Text, providerID: block.CallID}, true)
	}
}

// taskSeq is the event after the admission.
const taskSeq = 2

// keepTime counts neither the time that a run was parked nor the time that it
// lay dead: each stretch of work begins with a Driven event.
func (s *state) keepTime(e *event.Event) {
	if e.Driven == nil && e.Amended == nil && e.Seq > taskSeq {
		s.elapsed += e.At.Sub(s.tick)
	}
	s.tick = e.At
}

func (s *state) amend(l event.Limits) {
	s.limits = event.Limits{
		MaxTurns:    cmp.Or(l.MaxTurns, s.limits.MaxTurns),
		MaxTokens:   cmp.Or(l.MaxTokens, s.limits.MaxTokens),
		MaxCost:     cmp.Or(l.MaxCost, s.limits.MaxCost),
		Timeout:     cmp.Or(l.Timeout, s.limits.Timeout),
		NeedsPrices: l.NeedsPrices || s.limits.NeedsPrices,
	}
}
