package policy

import (
	"strings"
	"sync/atomic"
)

// List is a TOML array of strings. It remembers which of them have matched
// something, so that a permission which nothing uses can be reported.
type List []*Entry

// Entry is one string of a [List].
type Entry struct {
	Text string
	used atomic.Bool
}

// UnmarshalText makes an entry from a TOML string.
func (e *Entry) UnmarshalText(text []byte) error {
	e.Text = string(text)
	return nil
}

// Has reports whether an entry is exactly text.
func (l List) Has(text string) bool {
	return l.Any(func(entry string) bool { return entry == text })
}

// HasPackage reports whether an entry is a pattern that matches pkg.
func (l List) HasPackage(pkg string) bool {
	return l.Any(func(entry string) bool { return Matches(entry, pkg) })
}

// HasSymbol reports whether an entry is symbol, or its package or type.
func (l List) HasSymbol(symbol string) bool {
	return l.Any(func(entry string) bool { return entry == symbol || strings.HasPrefix(symbol, entry+".") })
}

// Any reports whether an entry matches, and marks the first that does as used.
func (l List) Any(match func(entry string) bool) bool {
	for _, e := range l {
		if match(e.Text) {
			e.used.Store(true)
			return true
		}
	}
	return false
}

// Texts returns the entries' strings.
func (l List) Texts() []string {
	texts := make([]string, len(l))
	for i, e := range l {
		texts[i] = e.Text
	}
	return texts
}

// Matches reports whether pkg is pattern. "a/..." is a and all below it, and "..." is everything.
func Matches(pattern, pkg string) bool {
	parent, wild := strings.CutSuffix(pattern, "...")
	return pattern == pkg || wild && strings.HasPrefix(pkg+"/", parent)
}
