package journal

import (
	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
)

// Input is a message that a person sent to a run under way. The queue belongs
// to the thread, so what one run never read is there for the next.
type Input struct {
	Number int64
	Text   string
}

// AddInput queues a message for an unfinished run, and returns once it is synced.
func (s *Store) AddInput(id contracts.RunID, text string) error {
	return s.writer.do(synced, func(tx *statements) error {
		var thread contracts.ThreadID
		var status event.Status
		var sealed bool
		if err := tx.row(`SELECT thread, status, sealed FROM runs WHERE id = $1`, id).Scan(&thread, &status, &sealed); err != nil {
			return missing(err, "run", string(id))
		}
		if sealed || status.Final() {
			return Conflictf("run %s has finished and takes no more input: start another in its thread, %s", id, thread)
		}
		return tx.exec(`INSERT INTO inputs (thread, text) VALUES ($1, $2)`, thread, []byte(text))
	})
}

// Inputs returns the thread's messages after the given number, in order.
func (s *Store) Inputs(thread contracts.ThreadID, after int64) ([]Input, error) {
	return collect(s.reads, func(row scanner, in *Input) error { return row.Scan(&in.Number, &in.Text) },
		`SELECT number, text FROM inputs WHERE thread = $1 AND number > $2 ORDER BY number`, thread, after)
}

// Seal makes a run refuse further input, unless some has arrived after the given number.
func (s *Store) Seal(l *Lease, after int64) (sealed bool, err error) {
	err = s.writer.do(committed, func(tx *statements) (err error) {
		if err := fence(tx, l); err != nil {
			return err
		}
		sealed, err = tx.change(`
			UPDATE runs SET sealed = TRUE WHERE number = $1
			AND NOT EXISTS (SELECT 1 FROM inputs i WHERE i.thread = runs.thread AND i.number > $2)`, l.number, after)
		return err
	})
	return sealed, err
}
