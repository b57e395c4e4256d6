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
		return refusal(contracts.InvalidCall, "it has been started before"), nil
	}
	if err := p.schemas.check(t, call.Arguments); err != nil {
		return refusal(contracts.InvalidCall, "the arguments for %s are wrong: %v", t.Name, err), nil
	}
	if text, denied := p.run.Denial(call); denied {
		return ruling{refusal: contracts.Failf(contracts.CapabilityDenied, "%s", text), denied: true}, nil
	}
	gate, err := p.run.Approval(call)
	if err != nil {
		return ruling{}, err
	}

	request := grant.Request{Tool: t.Name, Asks: t.Asks}
	if t.Target != nil {
		request.Target = t.Target(json.RawMessage(call.Arguments))
	}
	decide := p.run.Tree().Authority.Decide
	if next && !call.Began && (gate == nil || gate.Answer == journal.Pending) {
		decide = p.run.Tree().Authority.Use
	}
	switch decision := decide(request); {
	case decision.Action == grant.Deny:
		return refusal(contracts.CapabilityDenied, "%s", decision.Reason), nil
	case gate != nil && (gate.Answer == journal.Approved || gate.Answer == journal.Denied):
		return answered(call, gate), nil
	case call.Began: // it was allowed then, and is safe to repeat
		return ruling{}, nil
	case decision.Action == grant.Allow && decision.Rule == nil:
		return ruling{}, nil
	case decision.Action == grant.Allow:
		return ruling{why: decision.Reason}, nil
	case p.run.Spec.Unattended:
		return refusal(contracts.CapabilityDenied, "this call needs a person's approval, and the run is unattended: %s", decision.Reason), nil
	case gate == nil:
		p.run.Ask(call, event.Gate{Reason: decision.Reason, Host: request.Host, Path: request.Path})
	}
	return ruling{waits: true}, nil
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
		return refusal(contracts.CapabilityDenied, "the approval was given for a different call")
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
