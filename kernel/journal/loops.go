package journal

import (
	"database/sql"
	"errors"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
)

// TrialScope is the scope of the runs that evaluate loops.
const TrialScope = "halter:trials"

// LoopDecision is an entry for the log of loops, with all that is stored together with it.
type LoopDecision struct {
	Loop      string
	Activates event.Digest
	Body      []byte
	// Program, unless it is nil, is kept under its digest.
	Program []byte
	// Citer rests on the runs in Cites from now on or, if Uncite is set, on none any more.
	Citer  string
	Cites  []contracts.RunID
	Uncite bool
}

// LoopLog returns the bodies of all decisions about loops, oldest first.
func (s *Store) LoopLog() ([][]byte, error) { return loopLog(s.reads) }

func loopLog(s *statements) ([][]byte, error) {
	return collect(s, column[[]byte], `SELECT body FROM loop_log ORDER BY number`)
}

// DecideLoop shows decide the log and adds its decision, unless that is nil, in
// one transaction. It may call decide more than once.
func (s *Store) DecideLoop(decide func(log [][]byte) (*LoopDecision, error)) error {
	return s.writer.do(synced, func(tx *statements) error {
		log, err := loopLog(tx)
		if err != nil {
			return err
		}
		d, err := decide(log)
		if d == nil || err != nil {
			return err
		}
		return d.insert(tx, len(log)+1)
	})
}

func (d *LoopDecision) insert(tx *statements, number int) error {
	if d.Program != nil {
		if err := tx.exec(`INSERT INTO loop_versions VALUES ($1, $2) ON CONFLICT DO NOTHING`, event.DigestOf(d.Program), string(d.Program)); err != nil {
			return err
		}
	}
	for _, run := range d.Cites {
		if err := tx.exec(`INSERT INTO citations VALUES ($1, $2) ON CONFLICT DO NOTHING`, run, d.Citer); err != nil {
			return err
		}
	}
	if d.Uncite {
		if err := tx.exec(`DELETE FROM citations WHERE citer = $1`, d.Citer); err != nil {
			return err
		}
	}
	return tx.exec(`INSERT INTO loop_log VALUES ($1, $2, $3, $4)`, number, d.Loop, d.Activates, string(d.Body))
}

// ActiveVersion returns the version of a loop that runs, or "" if no loop of that name is registered.
func (s *Store) ActiveVersion(loop string) (version event.Digest, err error) {
	err = s.reads.row(`SELECT activates FROM loop_log WHERE loop = $1 AND activates <> '' ORDER BY number DESC LIMIT 1`, loop).Scan(&version)
	return version, unlessAbsent(err)
}

// LoopProgram returns the program that was kept under a digest.
func (s *Store) LoopProgram(version event.Digest) (program []byte, err error) {
	err = s.reads.row(`SELECT program FROM loop_versions WHERE digest = $1`, version).Scan(&program)
	if err == nil && event.DigestOf(program) != version {
		return nil, errors.New("the stored version " + string(version) + " has been altered")
	}
	return program, missing(err, "version", string(version))
}

// TrialScore returns the score of a run, or nil if it has none yet.
func (s *Store) TrialScore(run contracts.RunID) (score []byte, err error) {
	err = s.reads.row(`SELECT score FROM trial_scores WHERE run = $1`, run).Scan(&score)
	return score, unlessAbsent(err)
}

// PutTrialScore gives a run its one score.
func (s *Store) PutTrialScore(run contracts.RunID, score []byte) error {
	return s.writer.do(synced, func(tx *statements) error {
		return tx.exec(`INSERT INTO trial_scores VALUES ($1, $2)`, run, string(score))
	})
}

func unlessAbsent(err error) error {
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	return err
}
