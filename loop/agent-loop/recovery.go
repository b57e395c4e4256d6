package agentloop

import "github.com/halter-run/halter/contracts"

// RecoveryStrategy decides whether a turn that got no reply is tried again.
type RecoveryStrategy interface {
	failed(*state, *contracts.Failure) ruling
	answered(*state)
}

// RetryMistakes retries an overflowing prompt and a malformed call, each so many
// times in a row. Other failures end the run: the gateway has already retried
// those that could pass.
func RetryMistakes(retries int) RecoveryStrategy { return retryMistakes{retries: retries} }

type retryMistakes struct{ retries int }

func (r retryMistakes) failed(s *state, failure *contracts.Failure) ruling {
	switch failure.Kind {
	case contracts.ContextOverflow:
		if s.overflows++; s.overflows > r.retries {
			return giveUp(failure.Kind, "the prompt does not fit the model's window; use a model with a larger one, or a shorter task: %v", failure)
		}
		return ruling{}
	case contracts.MalformedCall:
		if s.malformed++; s.malformed > r.retries {
			return giveUp(failure.Kind, "the model wrote %d malformed tool calls in a row; try another model: %v", s.malformed, failure)
		}
		return tell(contracts.NoticeMalformedCall, failure.Evidence)
	}
	return ruling{failure: failure}
}

func (retryMistakes) answered(s *state) { s.overflows, s.malformed = 0, 0 }
