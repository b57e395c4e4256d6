package agentloop

import "github.com/halter-run/halter/contracts"

// ModelStrategy decides which of the user's routes a run takes.
type ModelStrategy interface {
	// reroute reports whether it has moved the run to another route after a failure.
	reroute(*state, contracts.RunInfo, *contracts.Failure) bool
}

// FallBackInOrder moves to the next configured fallback when a provider is
// unavailable, and stays there, so that the new provider's cache keeps hitting.
func FallBackInOrder() ModelStrategy { return fallBackInOrder{} }

type fallBackInOrder struct{}

func (fallBackInOrder) reroute(s *state, info contracts.RunInfo, failure *contracts.Failure) bool {
	if failure.Kind != contracts.ProviderUnavailable || s.route >= info.Fallbacks {
		return false
	}
	s.route++
	return true
}
