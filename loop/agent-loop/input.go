package agentloop

import "github.com/halter-run/halter/contracts"

// InputStrategy decides what the messages that a person sent meanwhile mean for
// the run. They are drained before every model call, whatever the strategy.
type InputStrategy interface {
	drained(*state, contracts.Drained)
}

// FreshStartOnInput forgets repetitions and rejections when a person speaks,
// since the model now has something new to act on.
func FreshStartOnInput() InputStrategy { return freshStartOnInput{} }

type freshStartOnInput struct{}

func (freshStartOnInput) drained(s *state, d contracts.Drained) {
	if d.Messages > 0 {
		s.recent, s.rejections, s.unusable = nil, 0, 0
	}
}
