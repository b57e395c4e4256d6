package contracts

// Host is everything that a loop can reach. A method that returns an error is
// a step unless its comment says otherwise: it is recorded, and served from
// the journal when the run resumes. The error is a *Failure or a Signal.
type Host interface {
	RunInfoPort
	ContextPort
	PromptPort
	ModelPort
	CapabilityPort
	TranscriptPort
	CheckpointPort
	InputPort
	ProgressPort
	CancellationPort
	CompactionPort
	SubagentPort
	ExitPort
}

// RunInfoPort tells a loop what was fixed when its run was admitted.
type RunInfoPort interface {
	RunInfo() RunInfo
}

// ContextPort tells a loop how much room it has left.
type ContextPort interface {
	MeasureContext() (Context, error)
}

// PromptPort assembles the next prompt. Its ref is good for model calls until
// the transcript changes.
type PromptPort interface {
	BuildPrompt(PromptRequest) (Ref, error)
}

// ModelPort calls a model and adds its reply to the transcript. A reply with
// neither text nor calls is returned but not added.
type ModelPort interface {
	CallModel(ModelRequest) (Reply, error)
}

// CapabilityPort runs tools. Every open call must be invoked before the next
// prompt or a claim of completion.
type CapabilityPort interface {
	// OpenCall opens a call of the loop's own, outside the transcript.
	OpenCall(CallRequest) (Call, error)
	// Invoke carries open calls to their results, one outcome for each.
	Invoke(Batch) ([]Outcome, error)
}

// TranscriptPort adds the host's wording to the transcript, and reads content.
type TranscriptPort interface {
	Notify(Notice) error
	// ReadText returns the text of a task, a reply or a result. It is not a step:
	// what a ref names never changes.
	ReadText(Ref) (string, error)
}

// CheckpointPort shortens resuming. A loop that saves checkpoints must load one
// before its first step, because earlier steps are no longer served.
type CheckpointPort interface {
	SaveCheckpoint(Checkpoint) error
	// LoadCheckpoint returns the latest checkpoint, if there is one.
	LoadCheckpoint() (Checkpoint, bool)
}

// InputPort moves messages that a person sent meanwhile into the transcript.
type InputPort interface {
	DrainInput() (Drained, error)
}

// ProgressPort shows a line to whoever is watching. It is not recorded.
type ProgressPort interface {
	ReportProgress(Progress)
}

// CancellationPort lets a loop that computes for long look for a signal.
type CancellationPort interface {
	// PendingSignal returns the signal that the next step would return, or "".
	PendingSignal() Signal
}

// CompactionPort replaces the older part of what the model sees by a summary.
type CompactionPort interface {
	Compact(CompactionRequest) (Context, error)
}

// SubagentPort opens a call that, once invoked, runs a child to its end.
type SubagentPort interface {
	Delegate(Delegation) (Call, error)
}

// ExitPort judges a claim of completion while the loop can still act on a
// rejection. After an accepted claim the loop must return that same exit.
type ExitPort interface {
	ClaimExit(Exit) (Verdict, error)
}
