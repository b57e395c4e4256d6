package journal

import (
	"time"

	"github.com/halter-run/halter/kernel/event"
)

func day(t time.Time) string { return t.UTC().Format(time.DateOnly) }

func spend(tx *statements, at time.Time, scope string, amount event.Amount) error {
	return tx.exec(`
		INSERT INTO daily_spend VALUES ($1, $2, $3, $4) ON CONFLICT (day, scope)
		DO UPDATE SET cost = daily_spend.cost + excluded.cost, tokens = daily_spend.tokens + excluded.tokens`,
		day(at), scope, int64(amount.Cost), amount.Tokens)
}

// HoldDaily shows decide what the lease's scope has spent today (UTC) and what
// its other runs hold, and holds what decide returns, all in one transaction.
// The hold ends with the run's next ModelEnded, its lease or its worker's life,
// so a crash strands none. decide may be called more than once.
func (s *Store) HoldDaily(l *Lease, decide func(spent, held event.Amount) event.Amount) error {
	return s.writer.do(committed, func(tx *statements) error {
		if err := fence(tx, l); err != nil {
			return err
		}
		now, err := tx.now()
		if err != nil {
			return err
		}
		var spent event.Amount
		err = tx.row(`SELECT coalesce(sum(cost), 0), coalesce(sum(tokens), 0) FROM daily_spend WHERE day = $1 AND scope = $2`,
			day(now), l.scope).Scan(&spent.Cost, &spent.Tokens)
		if err != nil {
			return err
		}
		held, err := heldByOthers(tx, l, now)
		if err != nil {
			return err
		}
		hold := decide(spent, held)
		return tx.exec(`UPDATE runs SET held_cost = $2, held_tokens = $3 WHERE number = $1`, l.number, int64(hold.Cost), hold.Tokens)
	})
}

func heldByOthers(tx *statements, l *Lease, now time.Time) (held event.Amount, err error) {
	type holding struct {
		owner string
		event.Amount
	}
	// "|| ''" keeps the planner on the few owned runs and off the scope's many.
	holdings, err := collect(tx, func(row scanner, h *holding) error { return row.Scan(&h.owner, &h.Cost, &h.Tokens) }, `
		SELECT owner, sum(held_cost), sum(held_tokens) FROM runs
		WHERE owner IS NOT NULL AND lease_until > $1 AND scope || '' = $2 AND number <> $3 GROUP BY owner`,
		now.UnixMilli(), l.scope, l.number)
	for _, h := range holdings {
		if h.owner == l.owner || !l.dead(h.owner) {
			held = held.Plus(h.Amount)
		}
	}
	return held, err
}

// GrantUses returns how often a counted grant has been used.
func (s *Store) GrantUses(id string) (used int, err error) {
	err = s.reads.row(`SELECT coalesce(sum(used), 0) FROM grant_uses WHERE grant_id = $1`, id).Scan(&used)
	return used, err
}

// UseGrant counts one use of a grant, unless it has had limit uses already.
func (s *Store) UseGrant(id string, limit int) (granted bool, err error) {
	err = s.writer.do(synced, func(tx *statements) (err error) {
		granted, err = tx.change(`
			INSERT INTO grant_uses VALUES ($1, 1) ON CONFLICT (grant_id)
			DO UPDATE SET used = grant_uses.used + 1 WHERE grant_uses.used < $2`, id, limit)
		return err
	})
	return granted, err
}
