package journal

import (
	"encoding/json"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
)

// index brings the derived tables up to the record. Its first statement is the fence.
func (r *record) index(tx *statements, lease *Lease) error {
	var used event.Usage
	settled := false
	for i := range r.events {
		used.Count(&r.events[i])
		settled = settled || r.events[i].ModelEnded != nil
	}
	// A hold lasts until its call is settled. A later call's hold is placed after this commit.
	current, err := tx.change(`
		UPDATE runs SET head_seq = $3, head_hash = $4,
			model_calls = model_calls + $5, tool_calls = tool_calls + $6, input_tokens = input_tokens + $7,
			output_tokens = output_tokens + $8, cost = cost + $9, unpriced = unpriced + $10,
			held_cost = CASE WHEN $11 THEN 0 ELSE held_cost END,
			held_tokens = CASE WHEN $11 THEN 0 ELSE held_tokens END
		WHERE number = $1 AND epoch = $2`,
		lease.number, lease.epoch, r.seq, r.hash,
		used.ModelCalls, used.ToolCalls, used.InputTokens, used.OutputTokens, int64(used.Cost), used.Unpriced, settled)
	if err != nil {
		return err
	}
	if !current {
		return ErrFenced
	}
	if settled {
		if err := spend(tx, r.at, lease.scope, used.Amount()); err != nil {
			return err
		}
	}
	for i := range r.events {
		if err := project(tx, lease, &r.events[i]); err != nil {
			return err
		}
	}
	return nil
}

func project(tx *statements, lease *Lease, e *event.Event) error {
	switch {
	case e.Gated != nil:
		return openGate(tx, lease, e.Gated)
	case e.Driven != nil:
		return closeGates(tx, lease, `call = ''`) // budgets and times are looked at afresh
	case e.CallBegan != nil && e.CallBegan.Why != "":
		return closeGates(tx, lease, `call = $3`, e.CallBegan.Call)
	case e.CallEnded != nil && e.CallEnded.Status == contracts.CallRefused:
		return closeGates(tx, lease, `call = $3`, e.CallEnded.Call)
	case e.Judged != nil && e.Judged.Rejection != nil: // a worker may have died between sealing and its verdict
		return tx.exec(`UPDATE runs SET sealed = FALSE WHERE number = $1`, lease.number)
	case e.Paused != nil:
		return setOutcome(tx, lease, e.Paused)
	case e.Ended != nil:
		return end(tx, lease, e.Ended)
	case e.Reviewed != nil:
		row, err := findRun(tx, lease.Run)
		if err != nil {
			return err
		}
		row.Outcome.Reviewed = *e.Reviewed
		return setOutcome(tx, lease, &row.Outcome)
	}
	return nil
}

// end gives the lease up too, so that the thread is free the moment the run is seen to be over.
func end(tx *statements, lease *Lease, ended *event.Ended) error {
	if err := closeGates(tx, lease, `TRUE`); err != nil {
		return err
	}
	if err := setOutcome(tx, lease, &ended.Outcome); err != nil {
		return err
	}
	return tx.exec(`UPDATE runs SET status = $2, owner = NULL WHERE number = $1`, lease.number, ended.Status)
}

func setOutcome(tx *statements, lease *Lease, outcome *event.Outcome) error {
	encoded, err := json.Marshal(outcome)
	if err != nil {
		return err
	}
	return tx.exec(`UPDATE runs SET outcome = $2 WHERE number = $1`, lease.number, string(encoded))
}
