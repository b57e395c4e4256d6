package journal

import (
	"github.com/halter-run/halter/contracts"
)

// Charge counts a call against all of its caps, or against none and returns the
// first that has no room. Charging the same call again changes nothing.
func (s *Store) Charge(l *Lease, call string, caps []contracts.Cap) (exceeded *contracts.Cap, err error) {
	err = s.writer.do(committed, func(tx *statements) error {
		if err := fence(tx, l); err != nil {
			return err
		}
		now, err := tx.now()
		if err != nil {
			return err
		}
		for _, c := range caps {
			var used int64
			err := tx.row(`SELECT coalesce(sum(amount), 0) FROM cap_charges WHERE scope = $1 AND counter = $2 AND call <> $3 AND at > $4`,
				l.scope, c.Counter, call, now.Add(-c.Window).UnixMilli()).Scan(&used)
			if err != nil {
				return err
			}
			if c.Amount < 0 || c.Amount > c.Limit-used {
				exceeded = &c
				return nil
			}
		}
		exceeded = nil
		for _, c := range caps {
			err := tx.exec(`DELETE FROM cap_charges WHERE scope = $1 AND counter = $2 AND at <= $3`, l.scope, c.Counter, now.Add(-c.Window).UnixMilli())
			if err == nil {
				err = tx.exec(`INSERT INTO cap_charges VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`, l.scope, c.Counter, call, c.Amount, now.UnixMilli())
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return exceeded, err
}
