// Package event is the vocabulary of the journal: everything that can happen
// to a run. Its JSON form is what users store, so fields may be added but never
// renamed or given a new meaning.
package event

import (
	"encoding/json"
	"time"

	"github.com/halter-run/halter/contracts"
)

// Event is one fact about a run. Exactly one of the pointers after Redacted is set.
type Event struct {
	Seq int       `json:"-"` // from 1, without gaps
	At  time.Time `json:"-"` // when it was committed

	// Message is the content of Told, ModelEnded, CallEnded or Compacted.
	Message *contracts.Message `json:"message,omitempty"`
	// Redacted means that a secret was taken out of this event, or of what led to it.
	Redacted bool `json:"redacted,omitempty"`

	Admitted   *Spec                  `json:"admitted,omitempty"`
	Amended    *Amendment             `json:"amended,omitempty"`
	Driven     *Driven                `json:"driven,omitempty"`
	Step       *Step                  `json:"step,omitempty"`
	Checkpoint *contracts.Checkpoint  `json:"checkpoint,omitempty"`
	Told       *Told                  `json:"told,omitempty"`
	Preamble   *Preamble              `json:"preamble,omitempty"`
	ModelBegan *ModelBegan            `json:"model_began,omitempty"`
	ModelEnded *ModelEnded            `json:"model_ended,omitempty"`
	CallOpened *contracts.CallRequest `json:"call_opened,omitempty"`
	CallBegan  *CallBegan             `json:"call_began,omitempty"`
	CallEnded  *CallEnded             `json:"call_ended,omitempty"`
	Gated      *Gate                  `json:"gated,omitempty"`
	Compacted  *Compacted             `json:"compacted,omitempty"`
	Screened   *Screened              `json:"screened,omitempty"`
	Restricted *contracts.OwnRule     `json:"restricted,omitempty"`
	Judged     *Judged                `json:"judged,omitempty"`
	Paused     *Outcome               `json:"paused,omitempty"`
	Ended      *Ended                 `json:"ended,omitempty"`
	Reviewed   *Reviewed              `json:"reviewed,omitempty"`
}

// Contents returns the digests by which the event names content that is stored apart.
func (e *Event) Contents() []Digest {
	switch {
	case e.Preamble != nil:
		return []Digest{e.Preamble.System, e.Preamble.Tools}
	case e.CallEnded != nil && e.CallEnded.Whole != "":
		return []Digest{e.CallEnded.Whole}
	}
	return nil
}

// Amendment is a person's change to a run that is under way.
type Amendment struct {
	Limits Limits `json:"limits"`
}

// Driven says that a worker took the run up.
type Driven struct {
	// Loop is the digest of the loop's description. When it differs from the last
	// one, the steps before this event are never served again.
	Loop Digest `json:"loop"`
}

// Step is a port call and its result.
type Step struct {
	Port    string             `json:"port"`
	Ask     uint32             `json:"ask,omitempty"` // a checksum of the request, to notice a divergence
	Result  json.RawMessage    `json:"result,omitempty"`
	Failure *contracts.Failure `json:"failure,omitempty"`
	// Source is the place in the loop's program that caused it, if the loop said.
	Source string `json:"source,omitempty"`
}

// Speaker says where a user message came from.
type Speaker string

// The speakers.
const (
	FromTask   Speaker = "task"
	FromPerson Speaker = "person"
	FromHost   Speaker = "host"
	// FromLoop is a whole prompt: the model reads it without the transcript.
	FromLoop Speaker = "loop"
)

// Told adds a user message to the transcript.
type Told struct {
	From Speaker `json:"from"`
	// Input is the place of a person's message in the thread's queue.
	Input int64 `json:"input,omitempty"`
}

// Preamble names what stands before the transcript in the prompts that follow.
// With the transcript, it is the whole of a model request.
type Preamble struct {
	System Digest `json:"system"`
	Tools  Digest `json:"tools"`
}

// ModelBegan is committed before a model call starts.
type ModelBegan struct {
	Model string `json:"model"`
	// IfLost is charged when the call's own figures never arrive.
	IfLost Charge `json:"if_lost"`
	// Retry marks a further attempt at the same call. It is paid for, but takes no turn.
	Retry bool `json:"retry,omitempty"`
}

// ModelEnded settles a model call. Its Message, if any, joins the transcript.
type ModelEnded struct {
	Charge
}

// CallBegan is a tool call's intent. It is committed before the call starts,
// and synced too unless the call is read-only.
type CallBegan struct {
	Call contracts.Ref `json:"call"`
	// Why is the grant or approval that let it through, if it needed one.
	Why string `json:"why,omitempty"`
}

// CallEnded closes a call. Its Message is the result as the model sees it.
type CallEnded struct {
	Call   contracts.Ref        `json:"call"`
	Status contracts.CallStatus `json:"status"`
	// Refusal is why a refused call never ran.
	Refusal contracts.FailureKind `json:"refusal,omitempty"`
	// Denied marks a person's refusal, which holds for the same call for the rest of the run.
	Denied bool `json:"denied,omitempty"`
	// Whole names the uncut result, if Message has only its ends.
	Whole Digest `json:"whole,omitempty"`
}

// GateKind says what a gate waits for.
type GateKind string

// The gates. A parent that waits for a child waits at the child's gates.
const (
	ApprovalGate GateKind = "approval"
	BudgetGate   GateKind = "budget"
	TimeGate     GateKind = "time"
)

// Gate is a durable wait.
type Gate struct {
	ID     string    `json:"id"`
	Kind   GateKind  `json:"kind"`
	Reason string    `json:"reason"`
	Until  time.Time `json:"until,omitzero"`

	// An approval is for this call, and only while it has this digest.
	Call      contracts.Ref   `json:"call,omitempty"`
	Digest    Digest          `json:"digest,omitempty"`
	Tool      string          `json:"tool,omitempty"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Host      string          `json:"host,omitempty"`
	Path      string          `json:"path,omitempty"`
	// Insisted means that a rule or a hook asks for approval, so no grant would spare it.
	Insisted bool `json:"insisted,omitempty"`
}

// Compacted replaces all but the last Kept messages of what the model sees by its Message.
type Compacted struct {
	Kept int `json:"kept"`
}

// Screened is what hooks found. It has no Point if it is only for the audit trail.
type Screened struct {
	Point    contracts.Point     `json:"point,omitempty"`
	Call     contracts.Ref       `json:"call,omitempty"`
	Findings []contracts.Finding `json:"findings"`
}

// Judged is the verdict on a claim of completion. An accepted one is synced
// before the stage is applied.
type Judged struct {
	Exit      contracts.Exit     `json:"exit"`
	Rejection *contracts.Failure `json:"rejection,omitempty"`
	// Answer is the run's, if the claim is accepted.
	Answer string `json:"answer,omitempty"`
	// Checked is true when the user's check ran and passed.
	Checked bool `json:"checked,omitempty"`
}

// Status is where a run stands.
type Status string

// The statuses.
const (
	Queued    Status = "queued"
	Running   Status = "running"
	Waiting   Status = "waiting"
	Completed Status = "completed"
	Failed    Status = "failed"
	Cancelled Status = "cancelled"
)

// Final reports whether a run with this status has ended.
func (s Status) Final() bool { return s == Completed || s == Failed || s == Cancelled }

// Ended is the last word on a run's work.
type Ended struct {
	Status Status `json:"status"`
	// Halted means that the kernel failed the run, and its loop did not give up.
	Halted bool `json:"halted,omitempty"`
	Outcome
}

// Outcome is what a run has to show.
type Outcome struct {
	Answer    string             `json:"answer,omitempty"`
	Result    json.RawMessage    `json:"result,omitempty"`
	Failure   *contracts.Failure `json:"failure,omitempty"`
	Isolation string             `json:"isolation,omitempty"` // the tier that its commands ran in
	Reviewed
}

// Fate says where a run's changes are.
type Fate string

// The fates. A run without a workspace has none.
const (
	Staged    Fate = "staged"
	Applied   Fate = "applied"
	Discarded Fate = "discarded"
	Undone    Fate = "undone"
)

// Reviewed says what became of a run's changes.
type Reviewed struct {
	Fate    Fate               `json:"fate,omitempty"`
	Changes []contracts.Change `json:"changes,omitempty"`
}
