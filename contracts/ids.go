package contracts

// RunID names one input carried to one exit.
type RunID string

// ThreadID names a conversation. At most one run is active in it.
type ThreadID string

// Ref is an opaque name for content that the host holds. It means something
// only to the run that was given it.
type Ref string

// Fingerprint lets a loop tell whether two calls or results are the same
// without seeing them.
type Fingerprint uint64
