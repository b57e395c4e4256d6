package agentloop

import "github.com/halter-run/halter/contracts"

// BatchStrategy decides how a reply's calls are run. The batch must hold them all.
type BatchStrategy interface {
	batch([]contracts.Call) contracts.Batch
}

// OverlapReads runs calls in the model's order, and lets the host overlap
// neighbours that are read-only.
func OverlapReads() BatchStrategy { return overlapReads{} }

type overlapReads struct{}

func (overlapReads) batch(calls []contracts.Call) contracts.Batch {
	refs := make([]contracts.Ref, len(calls))
	for i, call := range calls {
		refs[i] = call.Ref
	}
	return contracts.Batch{Calls: refs, Parallel: true}
}
