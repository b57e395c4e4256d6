package halter

import "github.com/halter-run/halter/contracts"

// Message is one entry of a thread: a person's, a model's or a tool's.
type Message = contracts.Message

// Messages returns all that was said in a thread, including what the model now sees only a summary of.
func (rt *Runtime) Messages(thread string) ([]*Message, error) {
	return rt.kernel.Messages(contracts.ThreadID(thread))
}

// DeleteThread removes a thread for good: its runs, their children, its stage
// and its undo data. It returns ErrConflict while a run in it is unfinished.
func (rt *Runtime) DeleteThread(thread string) error {
	return rt.kernel.DeleteThread(contracts.ThreadID(thread))
}
