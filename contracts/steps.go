package contracts

import "encoding/json"

// RunInfo is what a loop may know about its run.
type RunInfo struct {
	Task      Ref
	MaxTurns  int
	Check     string // the user's, if there is one
	Fallbacks int    // how many routes the user configured after the first
}

// Context is the room that a run has left.
type Context struct {
	Window    int `json:"window"` // the model's, in tokens; 0 when unknown
	Used      int `json:"used"`   // an estimate of the next prompt, in tokens
	TurnsLeft int `json:"turns"`  // model calls, shared with the run's whole tree
}

// PromptRequest chooses what goes into a prompt.
type PromptRequest struct {
	// NoTools offers the model no tools.
	NoTools   bool              `json:"no_tools,omitempty"`
	Candidate *CandidateRequest `json:"candidate,omitempty"`
}

// ModelRequest asks for a reply to a prompt.
type ModelRequest struct {
	Prompt Ref `json:"prompt"`
	// Route is 0 for the run's model and n for its nth fallback.
	Route int `json:"route,omitempty"`
}

// Reply is the shape of a model's reply.
type Reply struct {
	Ref       Ref    `json:"ref"`
	HasText   bool   `json:"text,omitempty"`
	Truncated bool   `json:"truncated,omitempty"` // it ran into the output limit
	Calls     []Call `json:"calls,omitempty"`
}

// Call is an open tool call.
type Call struct {
	Ref         Ref         `json:"ref"`
	Fingerprint Fingerprint `json:"print"` // of the tool and its arguments
}

// CallRequest is a tool call that the loop makes up itself.
type CallRequest struct {
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments"`
}

// Delegation is a task for a child run.
type Delegation struct {
	Task  string `json:"task"`
	Agent string `json:"agent,omitempty"`
}

// Batch is a set of open calls, in the order in which they should take effect.
type Batch struct {
	Calls []Ref `json:"calls"`
	// Parallel lets neighbouring read-only calls overlap. Others keep their order.
	Parallel bool `json:"parallel,omitempty"`
	// DenyAsks refuses a call that would park the run for a person's approval.
	DenyAsks bool `json:"deny_asks,omitempty"`
}

// CallStatus is how a call ended. The host computes it.
type CallStatus string

// The statuses of a finished call.
const (
	CallCompleted CallStatus = "completed"
	CallFailed    CallStatus = "failed"  // it ran and went wrong
	CallRefused   CallStatus = "refused" // it never ran
	CallUnknown   CallStatus = "unknown" // it was cut off, and may or may not have taken effect
)

// Outcome is the shape of a call's result.
type Outcome struct {
	Result      Ref         `json:"result"`
	Status      CallStatus  `json:"status"`
	Fingerprint Fingerprint `json:"print"` // of the result's content
}

// NoticeKind picks one of the host's own messages to the model.
type NoticeKind string

// The notices.
const (
	NoticeEmptyReply    NoticeKind = "empty_reply"
	NoticeTruncated     NoticeKind = "truncated"
	NoticeMalformedCall NoticeKind = "malformed_call"
	NoticeRepeating     NoticeKind = "repeating"
	NoticeLastTurn      NoticeKind = "last_turn"
	NoticeUnfinished    NoticeKind = "unfinished"
)

// Notice asks the host to tell the model something.
type Notice struct {
	Kind NoticeKind `json:"kind"`
	// Evidence, from a Failure, is quoted verbatim.
	Evidence Ref `json:"evidence,omitempty"`
}

// Checkpoint is a loop's state between two steps. It has no room for content.
type Checkpoint struct {
	Counters     []int         `json:"counters,omitempty"`
	Refs         []Ref         `json:"refs,omitempty"`
	Fingerprints []Fingerprint `json:"prints,omitempty"`
}

// Drained says how many messages were waiting.
type Drained struct {
	Messages int `json:"messages,omitempty"`
}

// Progress is what a loop says about itself.
type Progress struct {
	// Text, if any, is a line for a person.
	Text string
	// Source, if any, is the place in the loop's program that causes the steps that follow.
	Source string
}

// CompactionRequest says how far to compact.
type CompactionRequest struct {
	// KeepTokens is about how much of the transcript's end stays verbatim.
	KeepTokens int `json:"keep"`
	Route      int `json:"route,omitempty"`
}
