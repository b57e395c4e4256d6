package journal

import (
	"encoding/json"
	"errors"
	"time"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
)

var (
	// ErrFenced means that another worker has claimed the run since this lease was taken.
	ErrFenced = errors.New("another worker has taken the run over")
	// ErrHeld means that a live worker holds the run's lease.
	ErrHeld = Conflictf("another process is working on the run")
)

// Lease is a worker's right to write to a run. Each claim starts a new epoch,
// and a write under an older one changes nothing.
type Lease struct {
	Run contracts.RunID
	// Status is the run's from before the claim.
	Status event.Status
	// Cancelling is true if a cancellation was already waiting.
	Cancelling bool

	number int64
	epoch  int64
	root   contracts.RunID
	scope  string
	head   head
	owner  string
	dead   func(owner string) bool
}

// Claim takes a run's lease for owner, if it is free, has expired or belongs to
// a worker for which dead returns true. An unfinished run becomes running.
func (s *Store) Claim(id contracts.RunID, owner string, term time.Duration, dead func(owner string) bool) (*Lease, error) {
	l := &Lease{Run: id, owner: owner, dead: dead}
	err := s.writer.do(committed, func(tx *statements) error {
		var holder, dir, machine string
		var until int64
		err := tx.row(`SELECT number, epoch + 1, root, scope, status, cancelling, head_seq, head_hash, coalesce(owner, ''), lease_until, dir, machine FROM runs WHERE id = $1`, id).
			Scan(&l.number, &l.epoch, &l.root, &l.scope, &l.Status, &l.Cancelling, &l.head.seq, &l.head.hash, &holder, &until, &dir, &machine)
		if err != nil {
			return missing(err, "run", string(id))
		}
		now, err := tx.now()
		if err != nil {
			return err
		}
		if holder != "" && until > now.UnixMilli() && !dead(holder) {
			return ErrHeld
		}
		if err := s.pin(tx, l, dir, machine); err != nil {
			return err
		}
		status := event.Running
		if l.Status.Final() {
			status = l.Status
		}
		return tx.exec(`UPDATE runs SET owner = $2, epoch = $3, lease_until = $4, status = $5, held_cost = 0, held_tokens = 0 WHERE number = $1`,
			l.number, owner, l.epoch, now.Add(term).UnixMilli(), status)
	})
	return l, err
}

// Renew extends owner's leases on the given runs, and returns those that it still
// holds. Any other lease of its own, such as one that it failed to release, runs out.
func (s *Store) Renew(owner string, term time.Duration, runs []contracts.RunID) (held []contracts.RunID, err error) {
	list, err := json.Marshal(runs)
	if err != nil {
		return nil, err
	}
	err = s.writer.do(committed, func(tx *statements) error {
		now, err := tx.now()
		if err != nil {
			return err
		}
		held, err = collect(tx, column[contracts.RunID],
			`UPDATE runs SET lease_until = $2 WHERE owner = $1 AND id IN (SELECT value FROM json_each($3)) RETURNING id`,
			owner, now.Add(term).UnixMilli(), string(list))
		return err
	})
	return held, err
}

// Release gives a lease up and ends its epoch. An unfinished run becomes
// waiting if it has a gate pending, and queued if not, or if a fleet has yet to cancel it.
func (s *Store) Release(l *Lease) error {
	defer s.Wake(l.Run)
	defer s.Wake(StatusOf(l.Run))
	return s.writer.do(committed, func(tx *statements) error {
		released, err := tx.change(`
			UPDATE runs SET owner = NULL, epoch = epoch + 1, status = CASE status WHEN 'running' THEN 'waiting' ELSE status END
			WHERE number = $1 AND epoch = $2`, l.number, l.epoch)
		if !released {
			return err
		}
		if err := queueUnblocked(tx, l.root); err != nil {
			return err
		}
		return s.queueIfCancelling(tx, l.Run)
	})
}

// MarkDamaged fails a run whose chain cannot be added to.
func (s *Store) MarkDamaged(l *Lease, damage *DamagedError) error {
	ended := &event.Ended{Status: event.Failed}
	ended.Failure = contracts.Failf(contracts.JournalDamaged, "%v", damage)
	return s.writer.do(synced, func(tx *statements) error {
		if err := fence(tx, l); err != nil {
			return err
		}
		return end(tx, l, ended)
	})
}

// CheckLease returns ErrFenced if the run has been claimed again since.
func (s *Store) CheckLease(l *Lease) error { return fence(s.reads, l) }

// touch is the smallest fenced write.
func (l *Lease) touch(tx *statements) error {
	if err := fence(tx, l); err != nil {
		return err
	}
	return tx.exec(`UPDATE runs SET lease_until = lease_until + 1 WHERE number = $1`, l.number)
}

func fence(tx *statements, l *Lease) error {
	var current bool
	if err := tx.row(`SELECT EXISTS (SELECT 1 FROM runs WHERE number = $1 AND epoch = $2)`, l.number, l.epoch).Scan(&current); err != nil || current {
		return err
	}
	return ErrFenced
}
