package looptest

import (
	"fmt"
	"strings"

	"github.com/halter-run/halter/contracts"
)

// Host is a [contracts.Host] that spells each step as a line of a transcript and
// asks a function for the answer. Like the real host, it refuses to add to the
// transcript while a call is open, and repeats a signal.
type Host struct {
	// Answer returns what follows "->" for a step.
	Answer func(step string) string
	// Info is what RunInfo returns. Its MaxTurns starts the count of turns.
	Info contracts.RunInfo
	// Checkpoints holds those saved so far. A loop resumes from the last.
	Checkpoints []contracts.Checkpoint

	window, used, spent int
	open                int
	signal              contracts.Signal
}

// RunInfo returns h.Info.
func (h *Host) RunInfo() contracts.RunInfo { return h.Info }

// DrainInput is the step "drain".
func (h *Host) DrainInput() (contracts.Drained, error) {
	a, err := h.stepWithCallsClosed("drain")
	return contracts.Drained{Messages: a.number("messages", 0)}, err
}

// MeasureContext is the step "measure".
func (h *Host) MeasureContext() (contracts.Context, error) {
	return h.room(h.step("measure"))
}

// Compact is the step "compact".
func (h *Host) Compact(req contracts.CompactionRequest) (contracts.Context, error) {
	return h.room(h.stepWithCallsClosed("compact", fmt.Sprint("keep=", req.KeepTokens), route(req.Route)))
}

// BuildPrompt is the step "prompt".
func (h *Host) BuildPrompt(req contracts.PromptRequest) (contracts.Ref, error) {
	_, err := h.stepWithCallsClosed("prompt", flag("no_tools", req.NoTools))
	return "prompt", err
}

// CallModel is the step "model".
func (h *Host) CallModel(req contracts.ModelRequest) (contracts.Reply, error) {
	h.spent++
	a, err := h.stepWithCallsClosed("model", route(req.Route))
	reply := contracts.Reply{Ref: "reply", HasText: a.has("text"), Truncated: a.has("truncated")}
	for _, name := range a.values("call") {
		reply.Calls = append(reply.Calls, h.openCall(name))
	}
	return reply, err
}

// OpenCall is the step "open". The call is named after its tool.
func (h *Host) OpenCall(req contracts.CallRequest) (contracts.Call, error) {
	if _, err := h.step("open", req.Tool); err != nil {
		return contracts.Call{}, err
	}
	return h.openCall(req.Tool), nil
}

// Delegate is the step "delegate". The call is named "spawn".
func (h *Host) Delegate(req contracts.Delegation) (contracts.Call, error) {
	if _, err := h.step("delegate", req.Agent); err != nil {
		return contracts.Call{}, err
	}
	return h.openCall("spawn"), nil
}

// Invoke is the step "invoke". A call for which the answer has no word gets "ok".
func (h *Host) Invoke(batch contracts.Batch) ([]contracts.Outcome, error) {
	words := []string{"invoke"}
	for _, ref := range batch.Calls {
		words = append(words, string(ref))
	}
	a, err := h.step(append(words, flag("parallel", batch.Parallel), flag("deny_asks", batch.DenyAsks))...)
	if err != nil {
		return nil, err
	}
	h.open -= len(batch.Calls)
	outcomes := make([]contracts.Outcome, len(batch.Calls))
	for i := range outcomes {
		result := "ok"
		if i < len(a) {
			result = a[i]
		}
		outcomes[i] = contracts.Outcome{Result: contracts.Ref(result), Status: status(result), Fingerprint: fingerprint(result)}
	}
	return outcomes, nil
}

// Notify is the step "notify".
func (h *Host) Notify(notice contracts.Notice) error {
	_, err := h.stepWithCallsClosed("notify", string(notice.Kind), string(notice.Evidence))
	return err
}

// ClaimExit is the step "claim". A claim must cite something.
func (h *Host) ClaimExit(exit contracts.Exit) (contracts.Verdict, error) {
	a, err := h.stepWithCallsClosed("claim", flag("without_evidence", exit.Evidence == ""))
	return contracts.Verdict{Rejection: a.failure("rejected")}, err
}

// SaveCheckpoint is the step "checkpoint".
func (h *Host) SaveCheckpoint(saved contracts.Checkpoint) error {
	_, err := h.step("checkpoint")
	if err == nil {
		h.Checkpoints = append(h.Checkpoints, saved)
	}
	return err
}

// LoadCheckpoint returns the last of h.Checkpoints.
func (h *Host) LoadCheckpoint() (contracts.Checkpoint, bool) {
	if len(h.Checkpoints) == 0 {
		return contracts.Checkpoint{}, false
	}
	return h.Checkpoints[len(h.Checkpoints)-1], true
}

// ReadText returns the ref itself.
func (h *Host) ReadText(ref contracts.Ref) (string, error) { return string(ref), nil }

// ReportProgress drops the line, which is no part of a transcript.
func (h *Host) ReportProgress(contracts.Progress) {}

// PendingSignal returns the signal that a step was answered with, if any.
func (h *Host) PendingSignal() contracts.Signal { return h.signal }

func (h *Host) step(words ...string) (answer, error) {
	if h.signal != "" {
		return nil, h.signal
	}
	a := answer(strings.Fields(h.Answer(tidy(strings.Join(words, " ")))))
	if h.signal = a.signal(); h.signal != "" {
		return nil, h.signal
	}
	if failure := a.failure("fail"); failure != nil {
		return nil, failure
	}
	return a, nil
}

func (h *Host) stepWithCallsClosed(words ...string) (answer, error) {
	if h.open > 0 && h.signal == "" {
		return nil, contracts.Failf(contracts.OpenCalls, "%s was asked for while a call is open", words[0])
	}
	return h.step(words...)
}

func (h *Host) room(a answer, err error) (contracts.Context, error) {
	if err != nil {
		return contracts.Context{}, err
	}
	h.window, h.used = a.number("window", h.window), a.number("used", h.used)
	left := a.number("turns", h.Info.MaxTurns-h.spent)
	h.spent = h.Info.MaxTurns - left
	return contracts.Context{Window: h.window, Used: h.used, TurnsLeft: left}, nil
}

func (h *Host) openCall(name string) contracts.Call {
	h.open++
	return contracts.Call{Ref: contracts.Ref(name), Fingerprint: fingerprint(name)}
}
