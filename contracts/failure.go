package contracts

import "fmt"

// FailureKind classifies a failure, for loops and for users' scripts.
type FailureKind string

// Failures of a model call.
const (
	// ContextOverflow means that the prompt does not fit the model's window.
	ContextOverflow FailureKind = "context_overflow"
	// MalformedCall means that the provider could not parse the model's own tool call.
	MalformedCall FailureKind = "malformed_call"
	// ProviderUnavailable means that the gateway's retries ran out. Another route may work.
	ProviderUnavailable FailureKind = "provider_unavailable"
	// ProviderRejected means that asking again cannot help: a wrong key, model or request, or a spent quota.
	ProviderRejected FailureKind = "provider_rejected"
	// CompactionFailed means that the transcript could not be shortened. It is as it was.
	CompactionFailed FailureKind = "compaction_failed"
)

// Reasons for refusing a tool call.
const (
	CapabilityDenied FailureKind = "capability-denied"
	InvalidCall      FailureKind = "invalid_call"
)

// Reasons for rejecting a claim of completion. The loop may go on after them.
const (
	CheckFailed    FailureKind = "check_failed"
	ProtectedPath  FailureKind = "protected_path"
	SchemaMismatch FailureKind = "schema_mismatch"
	OpenCalls      FailureKind = "open_calls"
	InputPending   FailureKind = "input_pending"
)

// Reasons for which a loop gives up or the kernel stops it.
const (
	MaxTurns       FailureKind = "max_turns"
	MaxSteps       FailureKind = "max_steps"
	Timeout        FailureKind = "timeout"
	NoProgress     FailureKind = "no_progress"
	EmptyReply     FailureKind = "empty_reply"
	Exhausted      FailureKind = "exhausted"
	LoopError      FailureKind = "loop_error"
	ForgedEvidence FailureKind = "forged_evidence"
	Divergence     FailureKind = "divergence"
	JournalDamaged FailureKind = "journal_damaged"
	ApplyConflict  FailureKind = "apply_conflict"
	HostError      FailureKind = "host_error"
)

// Failure is an error that is part of a run's history. When a port returns
// one, it is that step's recorded result and a resumed loop gets it again.
type Failure struct {
	Kind    FailureKind `json:"kind"`
	Message string      `json:"message"`
	// Evidence names the host's copy of Message, for a Notice.
	Evidence Ref `json:"evidence,omitempty"`
}

// Failf returns a failure with a formatted message.
func Failf(kind FailureKind, format string, args ...any) *Failure {
	return &Failure{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

func (f *Failure) Error() string { return f.Message }

// Signal is an error that tells a loop to return. It is never a step's result,
// and every later port call repeats it.
type Signal string

// The signals.
const (
	// Parked means that the run waits at a gate.
	Parked Signal = "the run is parked"
	// Cancelled means that a person asked the run to stop.
	Cancelled Signal = "the run was cancelled"
	// Suspended means that this worker is shutting down or has lost its lease. The run can be resumed.
	Suspended Signal = "the run was suspended"
	// Halted means that the kernel has failed the run, for a reason in its own records.
	Halted Signal = "the run was halted"
)

func (s Signal) Error() string { return string(s) }
