package zio

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// ErrorKind says why an evaluation ended.
type ErrorKind string

// The kinds of error. A program can catch only KindThrown.
const (
	KindSyntax     ErrorKind = "syntax"
	KindIncomplete ErrorKind = "incomplete" // a syntax error that more input could cure
	KindThrown     ErrorKind = "thrown"
	KindFuel       ErrorKind = "fuel"
	KindMemory     ErrorKind = "memory"
	KindDepth      ErrorKind = "depth"
	KindOutput     ErrorKind = "output"
	KindInternal   ErrorKind = "internal" // a bug in Zio or in a host binding
	kindAbort      ErrorKind = "abort"
)

const maxStack = 64

// Error is a failure of a program.
type Error struct {
	Kind    ErrorKind
	Message string
	// Span is the form at fault. It is zero when no form of the program's is.
	Span Span
	// Stack lists the innermost calls under way, starting with Span.
	Stack []StackEntry

	thrown *exception
	cause  error
}

// StackEntry is a form under way, and the function that it stands in.
type StackEntry struct {
	Function string
	Span     Span
}

// Error gives the position, the message and the stack, with each form's text.
func (e *Error) Error() string {
	var out strings.Builder
	if e.Span.Start.Line > 0 {
		out.WriteString(e.Span.String() + ": ")
	}
	out.WriteString(e.Message)
	for i, entry := range e.Stack {
		switch {
		case i == 0 || entry != e.Stack[i-1]:
			text := strings.Join(strings.Fields(clip(entry.Span.Text, 400)), " ")
			fmt.Fprintf(&out, "\n  in %s at %s: %s", entry.Function, entry.Span, clip(text, 80))
		case i == 1 || entry != e.Stack[i-2]:
			out.WriteString(" (repeatedly)")
		}
	}
	return out.String()
}

// Unwrap returns the host's error, if one was the cause.
func (e *Error) Unwrap() error { return e.cause }

// IsIncomplete reports whether err only says that the source ended too soon, so
// that a REPL should read another line and try the whole again.
func IsIncomplete(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Kind == KindIncomplete
}

// rescue runs work and returns the Zio error that ended it, if any.
func rescue(work func()) (failure *Error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *Error:
			failure = r
		default:
			panic(r)
		}
	}()
	work()
	return nil
}

// sites returns up to limit of the program's forms under way, innermost first.
func (in *Interp) sites(limit int) (sites []*site) {
	for f := in.top; f != nil && len(sites) < limit; f = f.parent {
		in.fuel--
		if f.site != nil {
			if sites = append(sites, f.site); f.site.alone {
				break
			}
		}
	}
	return sites
}

// errorHere returns an error at the form being evaluated.
func (in *Interp) errorHere(kind ErrorKind, message string) *Error {
	e := &Error{Kind: kind, Message: message}
	for _, s := range in.sites(maxStack) {
		e.Stack = append(e.Stack, StackEntry{cmp.Or(s.function, "top level"), *s.span})
		e.Span = e.Stack[0].Span
	}
	return e
}

// fail returns a catchable error of the given class, for the caller to panic with.
func (in *Interp) fail(class, format string, args ...any) *Error {
	return in.throw(&exception{class: class, message: in.string(fmt.Sprintf(format, args...))})
}

func (in *Interp) mismatch(want string, got Value) *Error {
	class := classCast
	if got == nil {
		class = classNull
	}
	return in.fail(class, "expected %s, got %s", want, in.describe(got))
}

// describe names a value in an error, briefly and without running any code.
func (in *Interp) describe(v Value) string {
	if v == nil {
		return "nil"
	}
	return "the " + typeName(v) + " " + in.preview(v, 60)
}

// clip shortens text to about limit bytes.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return wholeChars(text, limit) + "..."
}

// wholeChars returns the characters that fit in the first n bytes of a longer text.
func wholeChars(text string, n int) string {
	for n > 0 && !utf8.RuneStart(text[n]) {
		n--
	}
	return text[:n]
}
