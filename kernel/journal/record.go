package journal

import (
	"bytes"
	"encoding/json"
	"slices"
	"time"

	"github.com/zeebo/blake3"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
)

// A block longer than this is stored apart from its event, once, by digest.
const inlineLimit = 8 << 10

// head is the end of a run's chain.
type head struct {
	seq  int
	hash []byte
}

// genesis ties a chain to its run, so that no other run's records fit it.
func genesis(id contracts.RunID) head { return head{hash: link(nil, []byte(id))} }

func link(previous, body []byte) []byte {
	inner := blake3.Sum256(body)
	sum := blake3.Sum256(slices.Concat(previous, inner[:]))
	return sum[:]
}

// body is the stored form of a record.
type body struct {
	At     int64         `json:"at"` // Unix milliseconds
	Events []storedEvent `json:"events"`
}

type storedEvent struct {
	event.Event
	// Apart holds, by block number, the digests of the texts that are stored apart.
	Apart map[int]event.Digest `json:"apart,omitempty"`
}

// record is a group of events, ready to be written.
type record struct {
	head
	at       time.Time
	events   []event.Event
	body     []byte
	contents map[event.Digest][]byte
}

func seal(after head, events []event.Event, contents map[event.Digest][]byte) (*record, error) {
	r := &record{at: time.Now(), events: events, contents: contents}
	stored := make([]storedEvent, len(events))
	for i, e := range events {
		stored[i] = r.setApart(e)
	}
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false) // providers' opaque data must come back byte for byte
	if err := encoder.Encode(body{At: r.at.UnixMilli(), Events: stored}); err != nil {
		return nil, err
	}
	r.body = abbreviate(encoded.Bytes())
	r.head = head{seq: after.seq + len(events), hash: link(after.hash, encoded.Bytes())}
	return r, nil
}

func (r *record) setApart(e event.Event) storedEvent {
	stored := storedEvent{Event: e}
	if e.Message == nil {
		return stored
	}
	for i, block := range e.Message.Blocks {
		if len(block.Text) <= inlineLimit {
			continue
		}
		if stored.Apart == nil {
			slim := *e.Message
			slim.Blocks = slices.Clone(slim.Blocks)
			stored.Message, stored.Apart = &slim, map[int]event.Digest{}
		}
		stored.Apart[i] = keep(&r.contents, []byte(block.Text))
		stored.Message.Blocks[i].Text = ""
	}
	return stored
}

func keep(contents *map[event.Digest][]byte, data []byte) event.Digest {
	if *contents == nil {
		*contents = map[event.Digest][]byte{}
	}
	digest := event.DigestOf(data)
	(*contents)[digest] = data
	return digest
}

// insert writes the record and all that derives from it, unless the run has
// moved on to a later epoch.
func (r *record) insert(tx *statements, lease *Lease) error {
	if err := r.index(tx, lease); err != nil {
		return err
	}
	for digest, data := range r.contents {
		if err := tx.exec(`INSERT INTO contents VALUES ($1, coalesce($2, x'')) ON CONFLICT DO NOTHING`, digest, data); err != nil {
			return err
		}
		if err := tx.exec(`INSERT INTO content_uses VALUES ($1, $2) ON CONFLICT DO NOTHING`, lease.number, digest); err != nil {
			return err
		}
	}
	return tx.exec(`INSERT INTO records VALUES ($1, $2, $3, $4)`, lease.number, r.seq, r.body, r.hash)
}

// recordTime returns when a record was made, in Unix milliseconds. A damaged one is as old as can be.
func recordTime(stored []byte) int64 {
	var b struct {
		At int64 `json:"at"`
	}
	_ = json.Unmarshal(expand(stored), &b)
	return b.At
}
