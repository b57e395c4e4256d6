package turn

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
)

// entry is an event with all that it takes to read it out of the journal.
type entry struct {
	Run contracts.RunID `json:"run"`
	Seq int             `json:"seq"`
	At  time.Time       `json:"at"`
	event.Event
	// Contents holds what the event names by digest: a system prompt, a tool list or an uncut result.
	Contents map[event.Digest]string `json:"contents,omitempty"`
}

// walk visits the events of a run and then of its descendants, oldest run
// first. It verifies each one's hash chain, and the content that it names.
func (k *Kernel) walk(id contracts.RunID, visit func(*entry) error) error {
	top, err := k.store.Run(id)
	if err != nil {
		return err
	}
	tree, err := k.store.Tree(top.Root)
	within := map[contracts.RunID]bool{}
	for _, run := range tree {
		if within[run.ID] = run.ID == id || within[run.Parent]; within[run.ID] && err == nil {
			err = k.walkRun(run.ID, visit)
		}
	}
	return err
}

func (k *Kernel) walkRun(id contracts.RunID, visit func(*entry) error) error {
	for e, err := range k.store.Events(id, 0) {
		if err != nil {
			return err
		}
		next := entry{Run: id, Seq: e.Seq, At: e.At.UTC(), Event: e, Contents: map[event.Digest]string{}}
		for _, digest := range e.Contents() {
			content, err := k.store.Content(id, digest)
			if err != nil {
				return err
			}
			next.Contents[digest] = string(content)
		}
		if err := visit(&next); err != nil {
			return err
		}
	}
	return nil
}

// Verify checks all that is stored of a run and its descendants, and returns how many runs and events that is.
func (k *Kernel) Verify(id contracts.RunID) (runs, events int, err error) {
	err = k.walk(id, func(e *entry) error {
		if events++; e.Admitted != nil {
			runs++
		}
		return nil
	})
	return runs, events, err
}

// Export writes the events of a run and its descendants as JSON Lines. It
// redacts them again, for the secrets that have become known since they were recorded.
func (k *Kernel) Export(id contracts.RunID, w io.Writer) error {
	_, redactor, err := k.secrets()
	if err != nil {
		return err
	}
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	return k.walk(id, func(e *entry) error {
		// Text goes first by itself: encoding hides a secret that was escaped already.
		if e.Message != nil {
			e.Message, _ = cleanMessage(redactor, e.Message)
		}
		for digest, content := range e.Contents {
			e.Contents[digest] = redactor.Redact(content)
		}
		line.Reset()
		if err := encoder.Encode(e); err != nil {
			return err
		}
		clean := cleanJSON(redactor, line.Bytes())
		if clean == nil {
			return fmt.Errorf("event %d of run %s cannot be exported: it holds a secret that cannot be taken out", e.Seq, e.Run)
		}
		_, err := w.Write(clean)
		return err
	})
}
