package contracts

import (
	"context"
	"encoding/json"
	"time"
)

// Screen is how hooks narrow a run. The kernel consults it inside live steps
// only, acts on its ruling, and records that with the step. A loop never sees it.
type Screen interface {
	// Watches reports whether Rule could have anything to say at a point.
	Watches(Point) bool
	// Rule may be called concurrently. It fails closed, so it returns no error.
	Rule(context.Context, Subject) Ruling
}

// Point is a moment at which hooks are consulted.
type Point string

// The points, with what a denial does at each.
const (
	BeforeTool   Point = "before_tool"   // the call is refused
	AfterTool    Point = "after_tool"    // the result is withheld
	BeforePrompt Point = "before_prompt" // the run fails
	BeforeModel  Point = "before_model"  // the run fails
	AfterModel   Point = "after_model"   // the reply is dropped and the run fails
	BeforeExit   Point = "before_exit"   // the claim is rejected and the loop may go on
)

// HookDenied is the failure of a run, or the rejection of a claim, that a hook denied.
const HookDenied FailureKind = "hook_denied"

// Subject is what is being ruled on. Known secrets have been taken out of it.
type Subject struct {
	Point Point
	// Turn is how many replies the run has had.
	Turn int

	// Key, Tool and Arguments describe the call at BeforeTool and AfterTool. The
	// arguments fit the tool's schema.
	Key       string
	Tool      string
	Arguments json.RawMessage
	// Status is the call's, at AfterTool.
	Status CallStatus
	// Model is set at BeforeModel and AfterModel.
	Model string
	// Text is the whole result at AfterTool, the reply at AfterModel, and the answer at BeforeExit.
	Text string
	// DeniedBefore is true at BeforeExit if hooks have denied an earlier claim.
	DeniedBefore bool

	// Earlier holds the findings on this same call from before the run was parked.
	Earlier []Finding
}

// Action is what a hook makes of a subject.
type Action string

// The actions. Deny beats Ask, which counts as Deny anywhere but BeforeTool.
const (
	Pass Action = "pass"
	Ask  Action = "ask"
	Deny Action = "deny"
)

// Finding is one hook's part in a ruling, and an entry of the audit trail.
type Finding struct {
	Hook  string `json:"hook"`
	Class string `json:"class"`
	// Version tells a hook from another that later has its name.
	Version string `json:"version,omitempty"`
	// Untrusted has Reason and Context fenced before the model reads them.
	Untrusted bool `json:"untrusted,omitempty"`

	Action Action `json:"action"`
	Reason string `json:"reason,omitempty"`
	// Context is for the model, at BeforePrompt and AfterTool.
	Context string `json:"context,omitempty"`
	// Redactions counts what the hook took out of a result.
	Redactions int `json:"redactions,omitempty"`
	// Broken marks a hook that panicked, timed out or answered nonsense.
	Broken bool `json:"broken,omitempty"`
}

// Ruling is the hooks' answer. The zero value changes and records nothing.
type Ruling struct {
	// Findings are new ones only. The kernel goes by the strictest of them and of Subject.Earlier.
	Findings []Finding
	// Redacted, if not nil, replaces the text of a result at AfterTool.
	Redacted *string
	// Caps are charged together when the call is about to run, once however often
	// it is resumed. If one has no room, none is charged and the call is refused.
	Caps []Cap
}

// Cap is one call's share of a limit over a sliding window.
type Cap struct {
	// Counter is shared by all the runs of a scope that name it.
	Counter string
	// Amount and Limit are in millionths, so that sums are exact.
	Amount, Limit int64
	Window        time.Duration
	// Exceeded is recorded, and acted on, if there is no room.
	Exceeded Finding
}
