package loophost

import (
	"slices"

	"github.com/halter-run/halter/contracts"
)

// screen consults the hooks at a point where a denial fails the run, and returns their context.
func (b *Base) screen(subject contracts.Subject) ([]string, error) {
	screening, err := b.run.Screen(subject, nil)
	if err == nil && screening.Blocks() {
		err = b.run.Halt(contracts.Failf(contracts.HookDenied, "%s: %s", subject.Point, screening.Reason))
	}
	return screening.Context, err
}

// addHookContext appends to the transcript, which keeps the prompt's prefix as
// it was, and leaves out what the model can still read there.
func (b *Base) addHookContext() error {
	texts, err := b.screen(contracts.Subject{Point: contracts.BeforePrompt})
	if err != nil {
		return err
	}
	for _, text := range texts {
		if !slices.ContainsFunc(b.run.Transcript(), func(m *contracts.Message) bool { return m.Role == contracts.RoleUser && m.Text() == text }) {
			b.run.Tell(text)
		}
	}
	return nil
}
