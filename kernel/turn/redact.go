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
func (r *Run) Clean(text string) string { return cleanText(r.tree.redactor, text) }

func cleanText(redactor *secret.Redactor, text string) string {
	return strings.ToValidUTF8(redactor.Redact(text), "\uFFFD")
}

func cleanMessage(redactor *secret.Redactor, m *contracts.Message) *contracts.Message {
	clean := *m
	clean.Opaque = cleanJSON(redactor, m.Opaque)
	clean.Blocks = slices.Clone(m.Blocks)
	for i := range clean.Blocks {
		if block := &clean.Blocks[i]; block.Kind != contracts.BlockImage {
			block.Text, block.Tool = cleanText(redactor, block.Text), cleanText(redactor, block.Tool)
			block.Opaque = cleanJSON(redactor, block.Opaque)
		}
	}
	return &clean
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
