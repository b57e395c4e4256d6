package hooks

import (
	"context"
	"encoding/json"
	"time"

	"github.com/halter-run/halter/contracts"
)

// Host is the host that a loop is given. It shows every live port call to the observers.
type Host struct {
	next    contracts.Host
	session *Session
}

// Wrap puts the session's observers around a host.
func (s *Session) Wrap(next contracts.Host) contracts.Host { return &Host{next: next, session: s} }

// nothing stands for the request or the result of a port that has none.
type nothing *struct{}

// watch makes a port call and, unless it is replayed, reports it.
func watch[Request, Result any](h *Host, method string, request Request, call func() (Result, error)) (Result, error) {
	s := h.session
	if len(s.at[OnPort]) == 0 || s.ledger.Replaying() {
		return call()
	}
	began := time.Now()
	result, err := call()
	port := PortCall{Method: method, Took: time.Since(began), Request: encode(request)}
	if err != nil {
		port.Error = err.Error()
	} else {
		port.Result = encode(result)
	}
	// Observers also hear of the call that a cancellation cut short, so only their timeouts bound them.
	s.observe(context.Background(), &occasion{Event: Event{Subject: contracts.Subject{Point: OnPort}, Run: s.ledger.Facts(), Port: port}, ledger: s.ledger}, nil)
	return result, err
}

// encode leaves out what is not JSON, which a loop's own arguments need not be.
func encode[T any](value T) json.RawMessage {
	data, _ := json.Marshal(value)
	return data
}

// RunInfo implements contracts.RunInfoPort.
func (h *Host) RunInfo() contracts.RunInfo {
	info, _ := watch(h, "RunInfo", nothing(nil), func() (contracts.RunInfo, error) { return h.next.RunInfo(), nil })
	return info
}

// ReadText implements contracts.TranscriptPort. Observers get the ref and not the text.
func (h *Host) ReadText(ref contracts.Ref) (text string, err error) {
	_, err = watch(h, "ReadText", ref, func() (nothing, error) {
		text, err = h.next.ReadText(ref)
		return nil, err
	})
	return text, err
}

// LoadCheckpoint implements contracts.CheckpointPort.
func (h *Host) LoadCheckpoint() (checkpoint contracts.Checkpoint, found bool) {
	_, _ = watch(h, "LoadCheckpoint", nothing(nil), func() (contracts.Checkpoint, error) {
		checkpoint, found = h.next.LoadCheckpoint()
		return checkpoint, nil
	})
	return checkpoint, found
}

// ReportProgress implements contracts.ProgressPort.
func (h *Host) ReportProgress(progress contracts.Progress) {
	_, _ = watch(h, "ReportProgress", progress, func() (nothing, error) {
		h.next.ReportProgress(progress)
		return nil, nil
	})
}

// PendingSignal implements contracts.CancellationPort.
func (h *Host) PendingSignal() contracts.Signal {
	signal, _ := watch(h, "PendingSignal", nothing(nil), func() (contracts.Signal, error) { return h.next.PendingSignal(), nil })
	return signal
}

// MeasureContext implements contracts.ContextPort.
func (h *Host) MeasureContext() (contracts.Context, error) {
	return watch(h, "MeasureContext", nothing(nil), h.next.MeasureContext)
}

// BuildPrompt implements contracts.PromptPort.
func (h *Host) BuildPrompt(request contracts.PromptRequest) (contracts.Ref, error) {
	return watch(h, "BuildPrompt", request, func() (contracts.Ref, error) { return h.next.BuildPrompt(request) })
}

// CallModel implements contracts.ModelPort.
func (h *Host) CallModel(request contracts.ModelRequest) (contracts.Reply, error) {
	return watch(h, "CallModel", request, func() (contracts.Reply, error) { return h.next.CallModel(request) })
}

// OpenCall implements contracts.CapabilityPort.
func (h *Host) OpenCall(request contracts.CallRequest) (contracts.Call, error) {
	return watch(h, "OpenCall", request, func() (contracts.Call, error) { return h.next.OpenCall(request) })
}

// Invoke implements contracts.CapabilityPort.
func (h *Host) Invoke(request contracts.Batch) ([]contracts.Outcome, error) {
	return watch(h, "Invoke", request, func() ([]contracts.Outcome, error) { return h.next.Invoke(request) })
}

// Notify implements contracts.TranscriptPort.
func (h *Host) Notify(request contracts.Notice) error {
	_, err := watch(h, "Notify", request, func() (nothing, error) { return nil, h.next.Notify(request) })
	return err
}

// SaveCheckpoint implements contracts.CheckpointPort.
func (h *Host) SaveCheckpoint(request contracts.Checkpoint) error {
	_, err := watch(h, "SaveCheckpoint", request, func() (nothing, error) { return nil, h.next.SaveCheckpoint(request) })
	return err
}

// DrainInput implements contracts.InputPort.
func (h *Host) DrainInput() (contracts.Drained, error) {
	return watch(h, "DrainInput", nothing(nil), h.next.DrainInput)
}

// Compact implements contracts.CompactionPort.
func (h *Host) Compact(request contracts.CompactionRequest) (contracts.Context, error) {
	return watch(h, "Compact", request, func() (contracts.Context, error) { return h.next.Compact(request) })
}

// Delegate implements contracts.SubagentPort.
func (h *Host) Delegate(request contracts.Delegation) (contracts.Call, error) {
	return watch(h, "Delegate", request, func() (contracts.Call, error) { return h.next.Delegate(request) })
}

// ClaimExit implements contracts.ExitPort.
func (h *Host) ClaimExit(request contracts.Exit) (contracts.Verdict, error) {
	return watch(h, "ClaimExit", request, func() (contracts.Verdict, error) { return h.next.ClaimExit(request) })
}
