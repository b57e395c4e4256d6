package turn

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/secret"
)

// Clean makes text fit to record and to send: without known secrets, and valid
// UTF-8, so that it reads back from the journal exactly as it was first used.
func (r *Run) Clean(text string) string {
	clean := r.tree.redactor.Redact(text)
	if clean != text {
		r.redacted.Store(true)
	}
	return validText(clean)
}

// HoldsRedaction reports whether text has a marker that may stand for a secret,
// because one has been taken out of something in this thread.
func (r *Run) HoldsRedaction(text string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.transcript.redacted && strings.Contains(text, secret.Marker)
}

func validText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

func cleanMessage(redactor *secret.Redactor, m *contracts.Message) (clean *contracts.Message, redacted bool) {
	clean = new(*m)
	clean.Opaque = cleanJSON(redactor, m.Opaque)
	clean.Blocks = slices.Clone(m.Blocks)
	for i := range clean.Blocks {
		if block := &clean.Blocks[i]; block.Kind != contracts.BlockImage {
			text := redactor.Redact(block.Text)
			redacted = redacted || text != block.Text
			block.Text, block.Tool, block.Opaque = validText(text), validText(redactor.Redact(block.Tool)), cleanJSON(redactor, block.Opaque)
		}
	}
	return clean, redacted
}

// cleanJSON drops a value that is not JSON, or is no longer once its secrets are out.
func cleanJSON(redactor *secret.Redactor, value json.RawMessage) json.RawMessage {
	if value == nil {
		return nil
	}
	if clean := json.RawMessage(redactor.Redact(string(value))); json.Valid(clean) {
		return clean
	}
	return nil
}

func (r *Run) cleanFailure(f *contracts.Failure) *contracts.Failure {
	return &contracts.Failure{Kind: f.Kind, Message: r.Clean(f.Message)}
}

// Redact removes the known secrets from text.
func (k *Kernel) Redact(text string) (string, error) {
	_, redactor, err := k.secrets()
	return redactor.Redact(text), err
}
