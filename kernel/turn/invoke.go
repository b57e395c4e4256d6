package turn

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/journal"
)

// OpenCall opens a call that the loop made up itself.
func (r *Run) OpenCall(request contracts.CallRequest) (contracts.Call, error) {
	request.Tool, request.Arguments = r.Clean(request.Tool), cleanJSON(r.tree.redactor, json.RawMessage(r.Clean(string(request.Arguments))))
	calls, err := r.Calls([]contracts.Ref{r.callRef(r.record(event.Event{CallOpened: &request}), 0)})
	if err != nil {
		return contracts.Call{}, err
	}
	return calls[0].handle(), nil
}

// Calls returns the calls that refs name, each of which must be named once.
func (r *Run) Calls(refs []contracts.Ref) ([]*Call, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	calls := make([]*Call, len(refs))
	for i, ref := range refs {
		if calls[i] = r.calls.find(ref); calls[i] == nil || slices.Contains(refs[:i], ref) {
			return nil, r.forged(ref, "an open call")
		}
	}
	return calls, nil
}

// OpenCalls returns the calls that have no result yet.
func (r *Run) OpenCalls() []*Call {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.calls.all), closed)
}

// Key names a call for the world outside: the same after any resume, and no other call's.
func (r *Run) Key(call *Call) string {
	return string(r.ID) + strings.TrimPrefix(string(call.Ref), r.Spec.RefSpace)
}

// BeginCall records a call's intent and returns when the call may start. The
// intent of a call that may change something is synced.
func (r *Run) BeginCall(call *Call, why string, changes bool) error {
	if signal := r.Signal(); signal != "" {
		return signal
	}
	r.record(event.Event{CallBegan: &event.CallBegan{Call: call.Ref, Why: why}})
	if changes {
		return r.persist(r.log.Sync)
	}
	return r.persist(r.log.Commit)
}

// EndCall closes a call with its result.
func (r *Run) EndCall(call *Call, ended event.CallEnded, text string, images ...contracts.Block) {
	result := contracts.TextMessage(contracts.RoleTool, text)
	result.Blocks = append(result.Blocks, images...)
	result.CallID, result.Tool, result.Failed = call.providerID, call.Tool, ended.Status != contracts.CallCompleted
	ended.Call = call.Ref
	r.record(event.Event{CallEnded: &ended, Message: result})
	r.log.CommitSoon()
}

// EndUnknown closes a call that began and never reported back.
func (r *Run) EndUnknown(call *Call) {
	r.EndCall(call, event.CallEnded{Status: contracts.CallUnknown},
		"The outcome of this call is unknown: the run was interrupted after it started. It was not run again. "+
			"It may have taken effect in full, in part or not at all, so check before you repeat it.")
}

// Denial returns what a person answered when they denied the same call earlier in this run.
func (r *Run) Denial(call *Call) (text string, denied bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.calls.denied) == 0 {
		return "", false
	}
	text, denied = r.calls.denied[call.Digest()]
	return text, denied
}

// Approval returns the gate that was opened for a call, or nil.
func (r *Run) Approval(call *Call) (*journal.Gate, error) {
	if call.gate == "" {
		return nil, nil
	}
	gate, err := r.kernel.store.Gate(call.gate)
	return &gate, err
}

// Ask opens a gate at which a person decides on exactly this call.
func (r *Run) Ask(call *Call, gate event.Gate) {
	gate.ID, gate.Kind = event.NewID(), event.ApprovalGate
	gate.Call, gate.Digest, gate.Tool, gate.Arguments = call.Ref, call.Digest(), call.Tool, json.RawMessage(call.Arguments)
	r.record(event.Event{Gated: &gate})
}

// KeepWhole stores a result that is too long for the transcript.
func (r *Run) KeepWhole(text string) event.Digest { return r.log.Keep([]byte(text)) }

// HasWhole reports whether any result in the thread was cut.
func (r *Run) HasWhole() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.transcript.whole) > 0
}

// Whole returns the uncut result, in this thread, whose digest begins with prefix.
func (r *Run) Whole(prefix string) (text string, found bool, err error) {
	r.mu.Lock()
	i := slices.IndexFunc(r.transcript.whole, func(d event.Digest) bool { return strings.HasPrefix(string(d), prefix) })
	digests := r.transcript.whole
	r.mu.Unlock()
	if i < 0 {
		return "", false, nil
	}
	text, err = r.wholeText(digests[i])
	return text, true, err
}
