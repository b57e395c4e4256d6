package halter

import (
	"encoding/json"
	"io"
	"time"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
)

type exportLine struct {
	Run string    `json:"run"`
	Seq int       `json:"seq"`
	At  time.Time `json:"at"`
	event.Event
	// Contents holds what the event names by digest: a system prompt, a tool list or an uncut result.
	Contents map[event.Digest]string `json:"contents,omitempty"`
}

// Export writes every event of a run, and then of its children, as JSON Lines.
func (rt *Runtime) Export(id string, w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	for e, err := range rt.store.Events(contracts.RunID(id), 0) {
		if err != nil {
			return err
		}
		line := exportLine{Run: id, Seq: e.Seq, At: e.At.UTC(), Event: e, Contents: map[event.Digest]string{}}
		for _, digest := range e.Contents() {
			content, err := rt.store.Content(contracts.RunID(id), digest)
			if err != nil {
				return err
			}
			line.Contents[digest] = string(content)
		}
		if err := encoder.Encode(line); err != nil {
			return err
		}
	}
	children, err := rt.Children(id)
	for _, child := range children {
		if err == nil {
			err = rt.Export(child.ID, w)
		}
	}
	return err
}
