package contracts

import (
	"encoding/json"
	"errors"
)

// Driver runs a loop. It must be a deterministic function of what the host's
// ports return, because resuming a run calls Drive again on recorded steps.
type Driver interface {
	// Describe spells out the loop's composition and version. A run that was
	// recorded under another description starts afresh on its transcript.
	Describe() string
	Drive(Host) Exit
}

// ExitKind is how a loop says that it ended.
type ExitKind string

// The exits.
const (
	ExitCompleted ExitKind = "completed"
	ExitBlocked   ExitKind = "blocked"
	ExitCancelled ExitKind = "cancelled"
	ExitFailed    ExitKind = "failed"
)

// Exit is a claim. The kernel judges it against its own evidence.
type Exit struct {
	Kind ExitKind `json:"kind"`
	// Evidence is what a completion rests on: the reply that answers the task,
	// or the result of a call that completed. A loop program that had neither
	// gives its task.
	Evidence Ref `json:"evidence,omitempty"`
	// Result is the loop's own value, if it has one.
	Result json.RawMessage `json:"result,omitempty"`
	// Answer is a loop program's result in words. Any other loop's answer is the text of its Evidence.
	Answer  string   `json:"answer,omitempty"`
	Failure *Failure `json:"failure,omitempty"`
}

// ExitFor returns the honest exit after a port has returned err.
func ExitFor(err error) Exit {
	switch {
	case errors.Is(err, Parked):
		return Exit{Kind: ExitBlocked}
	case errors.Is(err, Cancelled):
		return Exit{Kind: ExitCancelled}
	}
	failure, ok := errors.AsType[*Failure](err)
	if !ok {
		failure = &Failure{Kind: LoopError, Message: err.Error()}
	}
	return Exit{Kind: ExitFailed, Failure: failure}
}

// Verdict is the kernel's answer to a claim of completion.
type Verdict struct {
	// Rejection says what is unfinished. It is nil when the claim is accepted.
	Rejection *Failure `json:"rejection,omitempty"`
}
