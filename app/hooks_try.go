package halter

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/turn"
	"github.com/halter-run/halter/loop/hooks"
)

// HookTrial is what hooks would have made of a recorded run.
type HookTrial struct {
	// Calls is how many tool calls they were shown.
	Calls    int            `json:"calls"`
	Findings []TrialFinding `json:"findings"`
}

// TrialFinding is something that a hook would have done.
type TrialFinding struct {
	contracts.Finding
	Run   string    `json:"run"`
	Turn  int       `json:"turn"`
	Point HookPoint `json:"point"`
	Call  *ToolCall `json:"call,omitempty"`
}

// TryHooks shows a run and its children, as they were recorded, to some hooks,
// or with none to the runtime's own. It changes nothing: commands are not run,
// and caps start empty.
func (rt *Runtime) TryHooks(ctx context.Context, id string, some ...Hook) (trial HookTrial, err error) {
	if len(some) == 0 {
		if some, err = rt.options.allHooks(); err != nil {
			return trial, turn.Invalid(err)
		}
	}
	set, err := buildHooks(rt.options.hookInstaller(), slices.DeleteFunc(slices.Clone(some), func(h Hook) bool { return h.command }))
	if err != nil {
		return trial, turn.Invalid(err)
	}
	defer set.Close()
	moments, err := rt.moments(set, id)
	if err != nil {
		return trial, err
	}
	slices.SortStableFunc(moments, func(a, b moment) int { return a.at.Compare(b.at) })

	trial.Findings = []TrialFinding{}
	var spent trialCaps
	for _, m := range moments {
		ruling := m.session.Rule(ctx, m.subject)
		if ctx.Err() != nil {
			return trial, context.Cause(ctx)
		}
		if m.subject.Point == BeforeTool {
			trial.Calls++
		}
		for _, f := range append(ruling.Findings, spent.charge(m.at, ruling.Caps)...) {
			if f.Action != contracts.Pass || f.Context != "" || f.Redactions > 0 {
				trial.Findings = append(trial.Findings, TrialFinding{f, m.run, m.subject.Turn, m.subject.Point, m.call})
			}
		}
	}
	return trial, nil
}

// moment is a time at which a run's hooks would have been consulted.
type moment struct {
	at      time.Time
	run     string
	session *hooks.Session
	subject contracts.Subject
	call    *ToolCall
}

func (rt *Runtime) moments(set *hooks.Set, id string) (moments []moment, err error) {
	spec, err := rt.store.Spec(contracts.RunID(id))
	if err != nil {
		return nil, err
	}
	run, err := rt.Get(id)
	if err != nil {
		return nil, err
	}
	session := set.Open(trialLedger{
		ID: contracts.RunID(id), Parent: spec.Parent, Thread: spec.Thread, Scope: run.Scope, Dir: run.Dir,
		Model: run.Model, Loop: run.Loop, Agent: spec.Agent, Depth: spec.Depth, Unattended: spec.Unattended,
	})
	var turns int
	var model, reply string
	calls := map[string]*ToolCall{}
	for e, err := range rt.History(id) {
		if err != nil {
			return nil, err
		}
		add := func(s contracts.Subject, call *ToolCall) {
			if s.Turn = turns; call != nil {
				s.Key, s.Tool, s.Arguments = call.ID, call.Tool, json.RawMessage(call.Arguments)
			}
			moments = append(moments, moment{e.At, id, session, s, call})
		}
		switch {
		case e.Kind == EventModelCall:
			model = e.Model
			add(contracts.Subject{Point: BeforePrompt}, nil)
			add(contracts.Subject{Point: BeforeModel, Model: model}, nil)
		case e.Kind == EventReply && (e.Text != "" || e.Calls != nil):
			reply = e.Text
			add(contracts.Subject{Point: AfterModel, Model: model, Text: reply}, nil)
			turns++
		case e.Kind == EventCallEnded && calls[e.Call] != nil && e.Status != string(contracts.CallRefused):
			add(contracts.Subject{Point: AfterTool, Status: contracts.CallStatus(e.Status), Text: e.Text}, calls[e.Call])
		case e.Kind == EventVerdict && e.Status != "checked":
			add(contracts.Subject{Point: BeforeExit, Text: reply}, nil)
		}
		for _, call := range e.Calls {
			if json.Valid([]byte(call.Arguments)) { // any other is refused before hooks see it
				calls[call.ID] = &call
				add(contracts.Subject{Point: BeforeTool}, &call)
			}
		}
	}
	children, err := rt.Children(id)
	for _, child := range children {
		theirs, err := rt.moments(set, child.ID)
		if err != nil {
			return nil, err
		}
		moments = append(moments, theirs...)
	}
	return moments, err
}

// trialCaps stands in for the journal's counters.
type trialCaps []trialCharge

type trialCharge struct {
	contracts.Cap
	at time.Time
}

// charge returns the finding of a cap that has no room, if there is one.
func (t *trialCaps) charge(now time.Time, caps []contracts.Cap) []contracts.Finding {
	for _, c := range caps {
		room := c.Limit
		for _, earlier := range *t {
			if earlier.Counter == c.Counter && now.Sub(earlier.at) < c.Window {
				room -= earlier.Amount
			}
		}
		if c.Amount > room {
			return []contracts.Finding{c.Exceeded}
		}
	}
	for _, c := range caps {
		*t = append(*t, trialCharge{c, now})
	}
	return nil
}

// trialLedger keeps nothing.
type trialLedger contracts.RunFacts

func (l trialLedger) Facts() contracts.RunFacts      { return contracts.RunFacts(l) }
func (trialLedger) Replaying() bool                  { return false }
func (trialLedger) BrokenHooks() []contracts.Finding { return nil }
func (trialLedger) Audit(contracts.Finding)          {}
func (trialLedger) OwnRules() []contracts.OwnRule    { return nil }
func (trialLedger) KeepOwnRule(contracts.OwnRule)    {}

func (trialLedger) RunJailed(context.Context, contracts.HookCommand) (contracts.HookOutput, error) {
	return contracts.HookOutput{}, errors.New("a trial runs no commands")
}
