package turn

import (
	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/journal"
)

// Steer queues a person's message, which reaches the model before its next call.
func (k *Kernel) Steer(id contracts.RunID, text string) error {
	if err := CheckInput("message", text); err != nil {
		return Invalid(err)
	}
	text, err := k.Redact(text)
	if err != nil {
		return err
	}
	return k.store.AddInput(id, text)
}

// Amend replaces those of an unfinished run's limits that are not zero in limits.
func (k *Kernel) Amend(lease *journal.Lease, limits event.Limits) error {
	if err := checkLimits(limits); err != nil || lease.Status.Final() {
		return Invalid(err)
	}
	log := k.store.Log(lease)
	log.Append(event.Event{Amended: &event.Amendment{Limits: limits}})
	return log.Sync()
}

// Answer records a person's decision at a gate, and returns the root of the run that waits there.
func (k *Kernel) Answer(gate string, answer journal.Answer, note string) (contracts.RunID, error) {
	note, err := k.Redact(note)
	if err != nil {
		return "", err
	}
	answered, err := k.store.Answer(gate, answer, note)
	return answered.Root, err
}
