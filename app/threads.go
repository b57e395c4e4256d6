package halter

import (
	"errors"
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

// Pruned lists the old threads that were deleted, and those that were kept.
type Pruned = turn.Pruned

// Prune deletes the threads in which nothing has happened for the given time,
// and the build caches that no run has used for as long. It keeps the threads
// with an unfinished run or staged changes, and those that something cites.
func (rt *Runtime) Prune(age time.Duration) (Pruned, error) {
	if age < 0 {
		return Pruned{}, turn.Invalid(errors.New("an age cannot be negative"))
	}
	return rt.kernel.Prune(time.Now().Add(-age))
}
