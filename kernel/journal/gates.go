package journal

import (
	"encoding/json"
	"time"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
)

// Answer is where a gate stands.
type Answer string

// The answers.
const (
	Pending  Answer = "pending"
	Approved Answer = "approved"
	Denied   Answer = "denied"
	Closed   Answer = "closed" // the run no longer waits at it
)

// Gate is a gate and its answer.
type Gate struct {
	event.Gate
	Run    contracts.RunID
	Root   contracts.RunID
	Answer Answer
	Note   string // a person's reason
}

const gateColumns = `g.gate, g.run, g.root, g.answer, g.note`

func scanGate(row scanner, g *Gate) error { return scanGateAnd(row, g) }

func scanGateAnd(row scanner, g *Gate, more ...any) error {
	var encoded []byte
	if err := row.Scan(append([]any{&encoded, &g.Run, &g.Root, &g.Answer, &g.Note}, more...)...); err != nil {
		return err
	}
	return json.Unmarshal(encoded, &g.Gate)
}

func findGate(s *statements, id string) (g Gate, err error) {
	err = scanGate(s.row(`SELECT `+gateColumns+` FROM gates g WHERE g.id = $1`, id), &g)
	return g, missing(err, "gate", id)
}

// Gate returns one gate.
func (s *Store) Gate(id string) (Gate, error) { return findGate(s.reads, id) }

// pendingGates joins each run r to the gates g at which it or a descendant waits.
const pendingGates = `gates g JOIN runs d ON d.id = g.run WHERE g.root = r.root AND g.answer = 'pending' AND ` + inSubtree

// PendingGates returns the gates at which a run or its descendants wait, oldest first.
func (s *Store) PendingGates(id contracts.RunID) ([]Gate, error) {
	return collect(s.reads, scanGate, `SELECT `+gateColumns+` FROM runs r, `+pendingGates+` AND r.id = $1 ORDER BY g.number`, id)
}

// PendingGatesOf is PendingGates for many runs at once.
func (s *Store) PendingGatesOf(ids []contracts.RunID) (map[contracts.RunID][]Gate, error) {
	type above struct {
		run contracts.RunID
		Gate
	}
	found, err := collect(s.reads, func(row scanner, a *above) error { return scanGateAnd(row, &a.Gate, &a.run) },
		`SELECT `+gateColumns+`, r.id FROM runs r, `+pendingGates+` AND r.id IN (SELECT value FROM json_each($1)) ORDER BY g.number`, jsonArray(ids))
	gates := map[contracts.RunID][]Gate{}
	for _, a := range found {
		gates[a.run] = append(gates[a.run], a.Gate)
	}
	return gates, err
}

// Due returns the waiting roots whose tree has a gate for a time that has come.
func (s *Store) Due(now time.Time) (roots []contracts.RunID, err error) {
	gates, err := collect(s.reads, scanGate, `SELECT `+gateColumns+` FROM gates g JOIN runs r ON r.id = g.root
		WHERE g.answer = 'pending' AND g.call = '' AND r.status = 'waiting' ORDER BY g.number`)
	seen := map[contracts.RunID]bool{}
	for _, g := range gates {
		if g.Kind == event.TimeGate && !g.Until.After(now) && !seen[g.Root] {
			roots, seen[g.Root] = append(roots, g.Root), true
		}
	}
	return roots, err
}

// Answer records a person's decision, and queues the run if it waited for
// nothing else. The same answer twice is one answer; a different one is refused.
func (s *Store) Answer(id string, answer Answer, note string) (g Gate, err error) {
	err = s.writer.do(synced, func(tx *statements) (err error) {
		switch g, err = findGate(tx, id); {
		case err != nil || g.Answer == answer:
			return err
		case g.Kind != event.ApprovalGate:
			return Conflictf("gate %s does not wait for an approval: %s", id, g.Reason)
		case g.Answer != Pending:
			return Conflictf("gate %s is already %s", id, g.Answer)
		}
		g.Answer, g.Note = answer, note
		if err := tx.exec(`UPDATE gates SET answer = $2, note = coalesce($3, x'') WHERE id = $1`, id, answer, []byte(note)); err != nil {
			return err
		}
		return queueUnblocked(tx, g.Root)
	})
	return g, err
}

func queueUnblocked(tx *statements, root contracts.RunID) error {
	queued, err := tx.change(`UPDATE runs AS r SET status = 'queued' WHERE root = $1 AND status = 'waiting' AND NOT EXISTS (SELECT 1 FROM `+pendingGates+`)`, root)
	if !queued {
		return err
	}
	return dispatchQueued(tx, root)
}

func openGate(tx *statements, lease *Lease, gate *event.Gate) error {
	encoded, err := json.Marshal(gate)
	if err != nil {
		return err
	}
	if gate.Kind == event.TimeGate {
		if err := dispatchIf(tx, lease.root, event.Running, gate.Until); err != nil {
			return err
		}
	}
	return tx.exec(`INSERT INTO gates (id, run, root, call, gate) VALUES ($1, $2, $3, $4, $5)`, gate.ID, lease.Run, lease.root, gate.Call, string(encoded))
}

// closeGates closes those of the run's pending gates that meet a condition, whose parameters start at $3.
func closeGates(tx *statements, lease *Lease, condition string, args ...any) error {
	return tx.exec(`UPDATE gates SET answer = 'closed' WHERE root = $1 AND run = $2 AND answer = 'pending' AND `+condition,
		append([]any{lease.root, lease.Run}, args...)...)
}
