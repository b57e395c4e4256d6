package turn

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/journal"
)

// BytesPerToken is the usual ratio in ordinary text.
const BytesPerToken = 4

const (
	imageBytes   = 6400 // of text that costs as much as an image does
	framingBytes = 32   // that a provider puts around a block
)

// transcript is what the model sees of a thread.
type transcript struct {
	messages []*contracts.Message
	changed  contracts.Ref // the event that last changed it or its preamble
	input    int64         // the number of the last message taken from the thread's queue
	preamble event.Preamble
	redacted bool           // a secret has been taken out of some of it
	whole    []event.Digest // of the results that were cut

	bytes int
	// The provider counted so many tokens when the transcript had so many bytes.
	countedTokens, countedBytes int
}

func (t *transcript) add(by contracts.Ref, m *contracts.Message) {
	t.messages, t.changed = append(t.messages, m), by
	t.bytes += weigh(m)
}

func (t *transcript) measured(tokens int) {
	t.countedTokens, t.countedBytes = tokens, t.bytes
}

func (t *transcript) setPreamble(by contracts.Ref, p event.Preamble) {
	t.preamble, t.changed, t.countedTokens, t.countedBytes = p, by, 0, 0
}

func (t *transcript) compact(by contracts.Ref, summary *contracts.Message, kept int) {
	tail := t.messages[len(t.messages)-kept:]
	t.messages, t.bytes, t.countedTokens, t.countedBytes = nil, 0, 0, 0
	t.add(by, summary)
	for _, m := range tail {
		t.add(by, m)
	}
}

func weigh(m *contracts.Message) (bytes int) {
	for _, block := range m.Blocks {
		if bytes += framingBytes; block.Kind == contracts.BlockImage {
			bytes += imageBytes
		} else {
			bytes += len(block.Text)
		}
	}
	return bytes
}

// HasText reports whether a message says anything.
func HasText(m *contracts.Message) bool { return strings.TrimSpace(m.Text()) != "" }

// Size is how many tokens a prompt has: about Likely, and no more than Most.
type Size struct{ Likely, Most int }

// SizeOf returns the size of so many bytes of preamble, followed by messages.
func SizeOf(preamble int, messages ...*contracts.Message) Size {
	for _, m := range messages {
		preamble += weigh(m)
	}
	return Size{Likely: preamble / BytesPerToken, Most: preamble}
}

// PromptSize returns the size of the transcript after so many bytes of
// preamble, going by the provider's own count as far as there is one.
func (r *Run) PromptSize(preamble int) Size {
	r.mu.Lock()
	defer r.mu.Unlock()
	t := &r.transcript
	size := SizeOf(preamble + t.bytes)
	if t.countedTokens > 0 {
		added := SizeOf(t.bytes - t.countedBytes)
		size.Likely = max(size.Likely, t.countedTokens+added.Likely)
		size.Most = max(size.Likely, t.countedTokens+added.Most)
	}
	return size
}

// Transcript returns what the model sees. The caller must not change it.
func (r *Run) Transcript() []*contracts.Message {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clip(r.transcript.messages)
}

// Task returns the message that the run began with.
func (r *Run) Task() *contracts.Message { return r.task }

// Steering returns the messages that people have sent to the run, and that it has drained.
func (r *Run) Steering() []string { return r.steering }

// Replies returns how many replies the run has had.
func (r *Run) Replies() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.replies
}

// RequireSettled fails while the last reply has calls without results: no
// provider accepts anything between the two.
func (r *Run) RequireSettled() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.calls.ofReply) > 0 {
		return contracts.Failf(contracts.OpenCalls, "the last reply's calls must be invoked first")
	}
	return nil
}

// Tell adds the host's words to a settled transcript.
func (r *Run) Tell(text string) {
	r.record(event.Event{Told: &event.Told{From: event.FromHost}, Message: contracts.TextMessage(contracts.RoleUser, text)})
}

// Drain moves people's waiting messages into a settled transcript, and returns how many.
func (r *Run) Drain() (int, error) {
	inputs, err := r.waitingInput()
	r.drained = true
	for _, in := range inputs {
		told := &event.Told{From: event.FromPerson, Input: in.Number}
		r.record(event.Event{Told: told, Message: contracts.TextMessage(contracts.RoleUser, in.Text)})
	}
	return len(inputs), err
}

// waitingInput includes what a child's ancestors have not read, since they
// cannot until it ends. It stays there for them too.
func (r *Run) waitingInput() (waiting []journal.Input, err error) {
	after := int64(0)
	for run := r; run != nil; run = run.parent {
		run.mu.Lock()
		thread := run.Spec.Thread
		after = max(after, run.transcript.input)
		run.mu.Unlock()
		inputs, err := r.kernel.store.Inputs(thread, after)
		if err != nil {
			return nil, r.stop(err)
		}
		waiting = append(waiting, inputs...)
	}
	slices.SortFunc(waiting, func(a, b journal.Input) int { return cmp.Compare(a.Number, b.Number) })
	return waiting, nil
}

// Compact replaces all but the last kept messages of a settled transcript by a summary.
func (r *Run) Compact(summary *contracts.Message, kept int) {
	r.record(event.Event{Compacted: &event.Compacted{Kept: kept}, Message: summary})
}

// Messages returns everything that was said in a thread, compacted or not.
func (k *Kernel) Messages(thread contracts.ThreadID) ([]*contracts.Message, error) {
	runs, err := k.store.Thread(thread)
	if err != nil {
		return nil, err
	}
	if len(runs) == 0 {
		return nil, fmt.Errorf("thread %q %w", thread, journal.ErrNotFound)
	}
	s, err := k.foldRun(runs[len(runs)-1].ID, 0, func(s *state, e *event.Event) {
		if e.Compacted == nil {
			s.fold(e)
		}
	})
	return s.transcript.messages, err
}
