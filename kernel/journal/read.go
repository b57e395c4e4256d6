package journal

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/segmentio/encoding/json" // twice as fast, and it reads only what the chain has vouched for

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
)

// DamagedError says that a run's records are not what was written. Other runs are unaffected.
type DamagedError struct {
	Run    contracts.RunID
	Reason string
}

func (e *DamagedError) Error() string {
	return fmt.Sprintf("the journal of run %s is damaged: %s", e.Run, e.Reason)
}

// Events yields a run's events after the given seq, up to at least those that
// were committed when it began. It verifies the chain over all that it reads.
func (s *Store) Events(id contracts.RunID, after int) iter.Seq2[event.Event, error] {
	return func(yield func(event.Event, error) bool) {
		if err := s.read(id, after, func(e event.Event) bool { return yield(e, nil) }); err != nil {
			yield(event.Event{}, err)
		}
	}
}

type storedRecord struct {
	head
	body []byte
}

func (s *Store) read(id contracts.RunID, after int, yield func(event.Event) bool) error {
	var number int64
	var end head
	err := s.reads.row(`SELECT number, head_seq, head_hash FROM runs WHERE id = $1`, id).Scan(&number, &end.seq, &end.hash)
	if err != nil || after >= end.seq {
		return missing(err, "run", string(id))
	}
	at := genesis(id)
	if after > 0 {
		err := s.reads.row(`SELECT seq, hash FROM records WHERE run = $1 AND seq <= $2 ORDER BY seq DESC LIMIT 1`, number, after).Scan(&at.seq, &at.hash)
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return err
		}
	}
	for at.seq < end.seq {
		page, err := s.nextRecords(number, at.seq, end.seq)
		if err != nil {
			return err
		}
		if len(page) == 0 {
			return &DamagedError{id, fmt.Sprintf("the events after %d are missing", at.seq)}
		}
		for _, r := range page {
			events, err := s.unseal(id, at, r)
			if err != nil {
				return err
			}
			for _, e := range events {
				if e.Seq > after && !yield(e) {
					return nil
				}
			}
			at = r.head
		}
	}
	if !bytes.Equal(at.hash, end.hash) {
		return &DamagedError{id, "its last record is not the one that was written"}
	}
	return nil
}

// nextRecords returns a page of records. Pages keep memory flat, and no connection is held while the caller works.
func (s *Store) nextRecords(run int64, after, last int) ([]storedRecord, error) {
	upTo := func(seq int) ([]storedRecord, error) {
		return collect(s.reads, func(row scanner, r *storedRecord) error { return row.Scan(&r.seq, &r.hash, &r.body) },
			`SELECT seq, hash, body FROM records WHERE run = $1 AND seq > $2 AND seq <= $3 ORDER BY seq LIMIT 128`, run, after, seq)
	}
	// PostgreSQL takes every run for a short one, and sorts the whole range before it applies the limit.
	const eventsPerPage = 512
	if page, err := upTo(min(after+eventsPerPage, last)); err != nil || len(page) > 0 {
		return page, err
	}
	return upTo(last)
}

func (s *Store) unseal(id contracts.RunID, previous head, r storedRecord) ([]event.Event, error) {
	var b body
	encoded := expand(r.body)
	if !bytes.Equal(link(previous.hash, encoded), r.hash) || json.Unmarshal(encoded, &b) != nil || previous.seq+len(b.Events) != r.seq {
		return nil, &DamagedError{id, fmt.Sprintf("the hash chain breaks at event %d", previous.seq+1)}
	}
	events := make([]event.Event, len(b.Events))
	for i, stored := range b.Events {
		for block, digest := range stored.Apart {
			data, err := s.Content(id, digest)
			if err != nil {
				return nil, err
			}
			stored.Message.Blocks[block].Text = string(data)
		}
		events[i] = stored.Event
		events[i].Seq, events[i].At = previous.seq+1+i, time.UnixMilli(b.At)
	}
	return events, nil
}

// Content returns what an event of the run names by digest.
func (s *Store) Content(id contracts.RunID, digest event.Digest) ([]byte, error) {
	var data []byte
	err := s.reads.row(`SELECT data FROM contents WHERE digest = $1`, digest).Scan(&data)
	if errors.Is(err, sql.ErrNoRows) || err == nil && event.DigestOf(data) != digest {
		return nil, &DamagedError{id, fmt.Sprintf("the content %.12s is missing or altered", digest)}
	}
	return data, err
}

// Spec returns what a run was admitted with.
func (s *Store) Spec(id contracts.RunID) (event.Spec, error) {
	for e, err := range s.Events(id, 0) {
		if err != nil {
			return event.Spec{}, err
		}
		if e.Admitted != nil {
			return *e.Admitted, nil
		}
	}
	return event.Spec{}, &DamagedError{id, "it has no admission"}
}

// missing turns "no rows" into an ErrNotFound that names what was looked for.
func missing(err error, what, name string) error {
	if errors.Is(err, sql.ErrNoRows) {
		return notFound(what, name)
	}
	return err
}

func notFound(what, name string) error { return fmt.Errorf("%s %q %w", what, name, ErrNotFound) }
