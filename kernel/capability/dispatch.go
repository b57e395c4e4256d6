package capability

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/tool"
	"github.com/halter-run/halter/kernel/turn"
)

// dispatch runs a call that has been allowed, and closes it. If it returns an
// error, which is a signal, the call stays open.
func (p *Pipeline) dispatch(call *turn.Call, t tool.Tool, r ruling) error {
	ctx := p.run.Context()
	changes := t.Effect == tool.Mutating || t.Effect == tool.Idempotent
	if changes {
		select {
		case p.run.Tree().Mutating <- struct{}{}:
			defer func() { <-p.run.Tree().Mutating }()
		case <-ctx.Done():
			return p.run.Signal()
		}
	}
	repeated := call.Began
	if err := p.run.BeginCall(call, r.why, changes); err != nil {
		return err
	}

	result, err := p.guard(t, tool.Call{Key: p.run.Key(call), Scope: p.run.Spec.Scope, Arguments: json.RawMessage(call.Arguments), Approved: r.approved, GrantedHost: r.host})
	failed := err != nil || result.Failed
	if signal := p.run.Signal(); failed && signal != "" {
		return signal // it was cut off, so nobody knows how far it got
	}
	if t.Effect == tool.Delegating && errors.Is(err, contracts.Parked) {
		return err
	}

	ended := event.CallEnded{Status: contracts.CallCompleted}
	if failed {
		ended.Status = contracts.CallFailed
	}
	if refusal, ok := errors.AsType[*contracts.Failure](err); ok && !repeated {
		ended.Status, ended.Refusal = contracts.CallRefused, refusal.Kind
		result = tool.Result{Text: refusalText(refusal)}
	} else if err != nil {
		result = tool.Result{Text: "error: " + err.Error()}
	}
	return p.screenResult(call, ended, result)
}

// screenResult records only what the hooks let through.
func (p *Pipeline) screenResult(call *turn.Call, ended event.CallEnded, result tool.Result) error {
	screening, err := p.run.Screen(contracts.Subject{Point: contracts.AfterTool, Status: ended.Status, Text: result.Text}, call)
	switch {
	case err != nil:
		return err
	case screening.Blocks():
		result = tool.Result{Text: fmt.Sprintf("The call %s, but its result is withheld: %s", ended.Status, screening.Reason)}
	case screening.Redacted != nil:
		result.Text = *screening.Redacted
	}
	p.end(call, ended, result, screening.Context...)
	return nil
}

// guard keeps one tool's bug from taking down every run in the process.
func (p *Pipeline) guard(t tool.Tool, call tool.Call) (result tool.Result, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the tool %s panicked: %v", t.Name, cause)
		}
	}()
	return t.Run(p.run.Context(), call)
}

func refusalText(f *contracts.Failure) string {
	return fmt.Sprintf("refused (%s): %s", f.Kind, f.Message)
}

// end redacts a long result before it cuts it, so that no secret is left in halves.
func (p *Pipeline) end(call *turn.Call, ended event.CallEnded, result tool.Result, remarks ...string) {
	text := result.Text
	if len(text) > tool.PageSize {
		text = p.run.Clean(text)
	}
	if head, tail := tool.Ends(text); tail != "" {
		ended.Whole = p.run.KeepWhole(text)
		text = head + cutMarker(ended.Whole, len(head), len(text)-len(head)-len(tail)) + tail
	}
	p.run.EndCall(call, ended, strings.Join(append([]string{text}, remarks...), "\n\n"), result.Images...)
}
