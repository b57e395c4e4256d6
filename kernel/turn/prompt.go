package turn

import (
	"encoding/json"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
)

// Preamble is what stands before the transcript in a prompt.
type Preamble struct {
	System string
	Tools  []contracts.ToolSpec
	// Bytes is the size of both.
	Bytes int

	digests event.Preamble
	tools   []byte
}

// NewPreamble returns a preamble, with any secrets taken out of the system prompt.
func (r *Run) NewPreamble(system string, tools []contracts.ToolSpec) (*Preamble, error) {
	encoded, err := json.Marshal(tools)
	if err != nil {
		return nil, err
	}
	if clean := r.Clean(string(encoded)); clean != string(encoded) {
		return decodePreamble([]byte(r.Clean(system)), []byte(clean))
	}
	return newPreamble(r.Clean(system), tools, encoded), nil
}

func newPreamble(system string, tools []contracts.ToolSpec, encoded []byte) *Preamble {
	return &Preamble{
		System: system, Tools: tools, Bytes: len(system) + len(encoded), tools: encoded,
		digests: event.Preamble{System: event.DigestOf([]byte(system)), Tools: event.DigestOf(encoded)},
	}
}

func decodePreamble(system, encoded []byte) (*Preamble, error) {
	var tools []contracts.ToolSpec
	err := json.Unmarshal(encoded, &tools)
	return newPreamble(string(system), tools, encoded), err
}

// SetPrompt fixes the next prompt as p and the transcript as it stands. The
// journal gets p only if it differs from the last.
func (r *Run) SetPrompt(p *Preamble) contracts.Ref {
	if r.preamble = p; r.transcript.preamble != p.digests {
		r.log.Keep([]byte(p.System))
		r.log.Keep(p.tools)
		r.record(event.Event{Preamble: &p.digests})
	}
	return r.promptRef()
}

// SetLonePrompt fixes the next prompt as p and one message, which the transcript keeps too.
func (r *Run) SetLonePrompt(p *Preamble, message *contracts.Message) contracts.Ref {
	r.SetPrompt(p)
	r.record(event.Event{Told: &event.Told{From: event.FromLoop}, Message: message})
	return r.promptRef()
}

// promptRef changes whenever the prompt would, except by what people send.
func (r *Run) promptRef() contracts.Ref { return r.transcript.changed + ".prompt" }

// Prompt is a model request.
type Prompt struct {
	*Preamble
	Messages []*contracts.Message
	Size     Size
	// Lone is true if it leaves the transcript out.
	Lone bool
}

// Prompt returns the prompt that ref names, which must still be the next one.
// Messages that have arrived since it was built are added to it.
func (r *Run) Prompt(ref contracts.Ref) (Prompt, error) {
	if ref != r.promptRef() || r.transcript.preamble.System == "" {
		return Prompt{}, r.forged(ref, "the current prompt")
	}
	preamble, err := r.latestPreamble()
	if err != nil {
		return Prompt{}, err
	}
	if r.lone != nil && r.loneRef == r.transcript.changed {
		return Prompt{preamble, []*contracts.Message{r.lone}, SizeOf(preamble.Bytes, r.lone), true}, nil
	}
	if !r.drained {
		_, err = r.Drain()
	}
	return Prompt{preamble, r.Transcript(), r.PromptSize(preamble.Bytes), false}, err
}

func (r *Run) latestPreamble() (*Preamble, error) {
	digests := r.transcript.preamble
	if r.preamble != nil {
		return r.preamble, nil
	}
	// The prompt was built before the run was resumed.
	system, err := r.kernel.store.Content(r.ID, digests.System)
	if err != nil {
		return nil, err
	}
	tools, err := r.kernel.store.Content(r.ID, digests.Tools)
	if err != nil {
		return nil, err
	}
	r.preamble, err = decodePreamble(system, tools)
	return r.preamble, err
}
