package halter

import (
	"time"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/turn"
)

// Message is one entry of a thread: a person's, a model's or a tool's.
type Message = contracts.Message

// Messages returns all that was said in a thread, including what the model now sees only a summary of.
func (rt *Runtime) Messages(thread string) ([]*Message, error) {
	return rt.kernel.Messages(contracts.ThreadID(thread))
}

// DeleteThread removes a thread for good: its runs, their children, its stage
// and its undo data. It returns ErrConflict while a run in it is unfinished,
// or a fork rests on one.
func (rt *Runtime) DeleteThread(thread string) error {
	return rt.kernel.DeleteThread(contracts.ThreadID(thread))
}

// Pruned is an old thread that was deleted or, if Kept says why, was not.
type Pruned = turn.Pruned

// Prune deletes the threads in which no run has begun for the given time. It
// keeps those with an unfinished run or staged changes, and those that something cites.
func (rt *Runtime) Prune(age time.Duration) ([]Pruned, error) {
	return rt.kernel.Prune(time.Now().Add(-age))
}
