package secret

import (
	"cmp"
	"slices"
	"strings"
)

// Marker stands where a secret was.
const Marker = "[redacted]"

// Redactor removes known values from text. It is safe for concurrent use, and
// nil removes nothing.
type Redactor struct{ forms []string }

// NewRedactor returns a redactor for the values, also in their JSON-escaped,
// URL-encoded and base64 forms. It ignores values too short to be secrets.
func NewRedactor(values []string) *Redactor {
	var all []string
	for _, value := range values {
		if value = strings.TrimSpace(value); len(value) >= minLength {
			all = append(all, forms(value)...)
		}
	}
	slices.Sort(all)
	return &Redactor{slices.Compact(all)}
}

// Redact replaces each value, or run of overlapping values, with Marker.
func (r *Redactor) Redact(text string) string {
	if r == nil {
		return text
	}
	clean, _ := r.redact(text, 0, len(text))
	return clean
}

// redact returns the output for text[:limit], of which text[:done] lies under
// an earlier marker, and how far into text that output reaches.
func (r *Redactor) redact(text string, done, limit int) (string, int) {
	var clean strings.Builder
	for _, found := range r.find(text, limit) {
		if found.start >= done {
			clean.WriteString(text[done:found.start])
			clean.WriteString(Marker)
		}
		done = max(done, found.end)
	}
	end := max(done, limit)
	if clean.Len() == 0 {
		return text[done:end], end
	}
	clean.WriteString(text[done:end])
	return clean.String(), end
}

type span struct{ start, end int }

// find lists, in order, every occurrence that starts before limit.
func (r *Redactor) find(text string, limit int) []span {
	var spans []span
	for _, form := range r.forms {
		for start := 0; ; start++ {
			i := strings.Index(text[start:], form)
			if start += i; i < 0 || start >= limit {
				break
			}
			spans = append(spans, span{start, start + len(form)})
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	return spans
}

// undecided returns the first place from which more text could complete a value.
func (r *Redactor) undecided(text string) int {
	first := len(text)
	for _, form := range r.forms {
		for i := max(0, len(text)-len(form)+1); i < first; i++ {
			if text[i] == form[0] && strings.HasPrefix(form, text[i:]) {
				first = i
			}
		}
	}
	return first
}

// Stream redacts text that arrives in chunks. However the text is cut, what
// Write and Flush return adds up to what Redact returns.
type Stream struct {
	redactor *Redactor
	held     string
	covered  int // how much of held lies under a marker that is already out
}

// Stream starts a stream, for use by one goroutine.
func (r *Redactor) Stream() *Stream { return &Stream{redactor: r} }

// Write returns the text that is now safe to show, holding back only what might begin a secret.
func (s *Stream) Write(chunk string) string {
	if s.redactor == nil {
		return chunk
	}
	text := s.held + chunk
	return s.release(text, s.redactor.undecided(text))
}

// Flush ends the text and returns what was held back. The stream can then take another text.
func (s *Stream) Flush() string {
	if s.held == "" {
		return ""
	}
	return s.release(s.held, len(s.held))
}

func (s *Stream) release(text string, limit int) string {
	clean, end := s.redactor.redact(text, s.covered, limit)
	s.held, s.covered = text[limit:], end-limit
	return clean
}
