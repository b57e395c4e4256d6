package capability

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/grant"
	"github.com/halter-run/halter/kernel/journal"
	"github.com/halter-run/halter/kernel/secret"
	"github.com/halter-run/halter/kernel/tool"
	"github.com/halter-run/halter/kernel/turn"
)

// ruling is what is to become of a call. The zero value lets it run.
type ruling struct {
	refusal *contracts.Failure
	denied  bool // by a person
	waits   bool

	approved bool
	why      string
	host     string // that the grant names
}

func refusal(kind contracts.FailureKind, format string, args ...any) ruling {
	return ruling{refusal: contracts.Failf(kind, format, args...)}
}

// rule decides on a call, opening its gate if it needs one. A grant is used up
// only if the call is next to run. The rules are those in force now, so a deny
// that was added while the run was parked beats an approval.
func (p *Pipeline) rule(call *turn.Call, t tool.Tool, next bool) (ruling, error) {
	if t.Run == nil {
		return refusal(contracts.InvalidCall, "there is no tool %.80q. %s", call.Tool, p.listTools()), nil
	}
	if call.Began && t.Effect == tool.Mutating {
		return ruling{refusal: &contracts.Failure{}}, nil // refuse closes it as unknown
	}
	if err := p.schemas.check(t, call.Arguments); err != nil {
		return refusal(contracts.InvalidCall, "the arguments for %s are wrong: %v", t.Name, err), nil
	}
	if (t.Effect == tool.Mutating || t.Effect == tool.Idempotent) && p.run.HoldsRedaction(call.Arguments) {
		return refusal(contracts.InvalidCall, "the arguments hold a secret, or the %s that stands for one, and using that would damage "+
			"the real value. Leave that part as it is: with edit_file, change only the text around it", secret.Marker), nil
	}
	if text, denied := p.run.Denial(call); denied {
		return ruling{refusal: contracts.Failf(contracts.CapabilityDenied, "%s", text), denied: true}, nil
	}
	request := grant.Request{Tool: t.Name, Asks: t.Asks}
	if t.Target != nil {
		request.Target = t.Target(json.RawMessage(call.Arguments))
	}
	return p.authorize(call, request, next)
}

func (p *Pipeline) authorize(call *turn.Call, request grant.Request, next bool) (ruling, error) {
	authority := p.run.Tree().Authority
	decision := authority.Decide(request)
	if decision.Action == grant.Deny {
		return denial(decision.Reason), nil
	}
	if !next && decision.Action == grant.Allow {
		return ruling{waits: true}, nil // hooks should see the stage as the call will find it
	}
	screening, err := p.run.Screen(contracts.Subject{Point: contracts.BeforeTool}, call)
	if err != nil {
		return ruling{}, err
	}
	if screening.Blocks() && screening.Action != contracts.Ask {
		return ruling{refusal: contracts.Failf(contracts.HookDenied, "%s", screening.Reason)}, nil
	}
	gate, err := p.run.Approval(call)
	if err != nil {
		return ruling{}, err
	}

	var r ruling
	switch {
	case gate != nil && (gate.Answer == journal.Approved || gate.Answer == journal.Denied):
		r = answered(call, gate)
	case screening.Action == contracts.Ask:
		r = p.ask(call, gate, event.Gate{Reason: screening.Reason, Insisted: true})
	case call.Began: // it was allowed then, and is safe to repeat
	default:
		if next {
			decision = authority.Use(request)
		}
		r = p.granted(call, gate, request, decision)
	}
	if !next || r.waits || r.refusal != nil {
		return r, nil
	}
	exceeded, err := p.run.Charge(call, screening.Caps)
	if exceeded != "" {
		r = ruling{refusal: contracts.Failf(contracts.HookDenied, "%s", exceeded)}
	}
	return r, err
}

func denial(reason string) ruling { return refusal(contracts.CapabilityDenied, "%s", reason) }

func (p *Pipeline) granted(call *turn.Call, gate *journal.Gate, request grant.Request, decision grant.Decision) ruling {
	switch {
	case decision.Action == grant.Deny:
		return denial(decision.Reason)
	case decision.Action == grant.Ask:
		return p.ask(call, gate, event.Gate{Reason: decision.Reason, Insisted: decision.Rule != nil, Host: request.Host, Path: request.Path})
	case decision.Rule == nil:
		return ruling{}
	}
	return ruling{why: decision.Reason, host: decision.Rule.Host}
}

// ask opens a gate, unless the call has one open.
func (p *Pipeline) ask(call *turn.Call, open *journal.Gate, gate event.Gate) ruling {
	if p.run.Spec.Unattended {
		return denial("this call needs a person's approval, and the run is unattended: " + gate.Reason)
	}
	if open == nil {
		p.run.Ask(call, gate)
	}
	return ruling{waits: true}
}

func answered(call *turn.Call, gate *journal.Gate) ruling {
	switch {
	case gate.Answer == journal.Denied:
		text := "refused: the user denied this call. Do not make it again."
		if gate.Note != "" {
			text += " Their reason: " + gate.Note
		}
		return ruling{refusal: contracts.Failf(contracts.CapabilityDenied, "%s", text), denied: true}
	case gate.Digest != call.Digest():
		return denial("the approval was given for a different call")
	}
	return ruling{approved: true, why: fmt.Sprintf("a person approved it at gate %s", gate.ID)}
}

func (p *Pipeline) listTools() string {
	const most = 40
	switch names := slices.Sorted(maps.Keys(p.tools)); {
	case len(names) == 0:
		return "This run has no tools."
	case len(names) > most:
		return "Search for the right one."
	default:
		return "The tools are: " + strings.Join(names, ", ") + "."
	}
}
