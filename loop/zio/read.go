package zio

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxSource  = 4 << 20
	maxNesting = 1000
)

// Source is a program's text and the name that positions call it by.
type Source struct {
	File string
	Text string
}

// Position is a place in a source. Lines and columns count from 1, and columns
// count characters; Offset counts bytes from 0.
type Position struct {
	Line   int `json:"line"`
	Column int `json:"column"`
	Offset int `json:"offset"`
}

// Span is the stretch of a source from Start up to, but not including, End.
type Span struct {
	File  string   `json:"file"`
	Start Position `json:"start"`
	End   Position `json:"end"`
	// Text is the stretch itself, as it was written.
	Text string `json:"-"`
}

// String returns file:line:column.
func (s Span) String() string { return fmt.Sprintf("%s:%d:%d", s.File, s.Start.Line, s.Start.Column) }

// FormKind says what a form is. A compound form's kind is the text that opens it.
type FormKind string

// The kinds of form. The first eight are atoms.
const (
	FormConstant    FormKind = "constant" // nil, true or false
	FormInteger     FormKind = "integer"
	FormFloat       FormKind = "float"
	FormString      FormKind = "string"
	FormChar        FormKind = "character"
	FormRegex       FormKind = "regex"
	FormKeyword     FormKind = "keyword"
	FormSymbol      FormKind = "symbol"
	FormList        FormKind = "("
	FormVector      FormKind = "["
	FormMap         FormKind = "{"
	FormSet         FormKind = "#{"
	FormLambda      FormKind = "#("
	FormQuote       FormKind = "'"
	FormSyntaxQuote FormKind = "`"
	FormUnquote     FormKind = "~"
	FormSplice      FormKind = "~@"
	FormDeref       FormKind = "@"
	FormVar         FormKind = "#'"
	FormMeta        FormKind = "^" // the metadata, then the form that it marks
)

// Form is a piece of source as it was read, without layout or comments. Two
// forms are the same code if their Kind, Atom and Items are.
type Form struct {
	Kind FormKind
	// Atom is a symbol's or keyword's name, the contents of a string, character
	// or regex, or a number in decimal.
	Atom  string
	Items []Form
	Span  Span
}

// Parse reads every form of a source and evaluates nothing. Its error is an
// [*Error] of kind [KindSyntax] or [KindIncomplete].
func Parse(source Source) (forms []Form, err error) {
	r := reader{Source: source, at: Position{Line: 1, Column: 1}}
	if len(r.Text) > maxSource {
		return nil, r.errorAt(r.at, KindSyntax, "the source is over %d MiB; split it into modules", maxSource>>20)
	}
	if strings.HasPrefix(r.Text, "\uFEFF") {
		r.at.Offset = len("\uFEFF")
	}
	if failure := rescue(func() {
		for r.skipBlank(); r.rest() != ""; r.skipBlank() {
			forms = append(forms, r.form())
		}
	}); failure != nil {
		return nil, failure
	}
	return forms, nil
}

type reader struct {
	Source
	at       Position
	depth    int
	inLambda bool
}

func (r *reader) rest() string { return r.Text[r.at.Offset:] }

func (r *reader) peek() rune {
	c, _ := utf8.DecodeRuneInString(r.rest())
	return c
}

func (r *reader) next() rune {
	c, size := utf8.DecodeRuneInString(r.rest())
	if c == utf8.RuneError && size == 1 {
		panic(r.errorAt(r.at, KindSyntax, "the source is not UTF-8; save it as UTF-8"))
	}
	r.at.Offset += size
	r.at.Column++
	if c == '\n' || c == '\r' && !strings.HasPrefix(r.rest(), "\n") {
		r.at.Line, r.at.Column = r.at.Line+1, 1
	}
	return c
}

// take skips prefix, a piece of ASCII, if it comes next.
func (r *reader) take(prefix string) bool {
	if !strings.HasPrefix(r.rest(), prefix) {
		return false
	}
	for range prefix {
		r.next()
	}
	return true
}

func (r *reader) spanFrom(start Position) Span {
	return Span{File: r.File, Start: start, End: r.at, Text: r.Text[start.Offset:r.at.Offset]}
}

func (r *reader) errorAt(start Position, kind ErrorKind, format string, args ...any) *Error {
	return &Error{Kind: kind, Message: fmt.Sprintf(format, args...), Span: r.spanFrom(start)}
}

func isBlank(c rune) bool { return c == ',' || unicode.IsSpace(c) }

func (r *reader) skipBlank() {
	for r.rest() != "" {
		start := r.at
		switch {
		case isBlank(r.peek()):
			r.next()
		case r.take(";"), r.take("#!"):
			for r.rest() != "" && !strings.ContainsRune("\r\n", r.next()) {
			}
		case r.take("#_"):
			r.operand(start)
		default:
			return
		}
	}
}

func (r *reader) form() Form {
	start := r.at
	var f Form
	switch c := r.peek(); {
	case c == ')' || c == ']' || c == '}':
		r.next()
		panic(r.errorAt(start, KindSyntax, "unexpected %c, which closes nothing", c))
	case r.take(`"`):
		f = Form{Kind: FormString, Atom: r.quoted(start, r.escape)}
	case r.take(`#"`):
		f = Form{Kind: FormRegex, Atom: r.quoted(start, func(Position) string { return `\` + string(r.next()) })}
	case r.take(`\`):
		f = Form{Kind: FormChar, Atom: r.character(start)}
	case strings.ContainsRune("([{#'`~@^", c) && !strings.HasPrefix(r.rest(), "##"):
		f = r.compound(start)
	default:
		f.Kind, f.Atom = r.classify(start, r.token())
	}
	f.Span = r.spanFrom(start)
	return f
}

func (r *reader) compound(start Position) Form {
	for _, kind := range [...]FormKind{FormList, FormVector, FormMap, FormSet, FormLambda} {
		if r.take(string(kind)) {
			return Form{Kind: kind, Items: r.items(start, kind)}
		}
	}
	for _, kind := range [...]FormKind{FormQuote, FormSyntaxQuote, FormSplice, FormUnquote, FormDeref, FormVar} {
		if r.take(string(kind)) {
			return Form{Kind: kind, Items: []Form{r.operand(start)}}
		}
	}
	if r.take(string(FormMeta)) {
		return Form{Kind: FormMeta, Items: []Form{r.operand(start), r.operand(start)}}
	}
	panic(r.errorAt(start, KindSyntax, `Zio has no %q syntax; after # come (, {, ", ' and _`, clip(r.token(), 20)))
}

func (r *reader) descend() {
	if r.depth++; r.depth > maxNesting {
		panic(r.errorAt(r.at, KindSyntax, "forms are nested more than %d deep", maxNesting))
	}
}

// operand reads the form that a prefix such as ' applies to.
func (r *reader) operand(start Position) Form {
	r.descend()
	if r.skipBlank(); r.rest() == "" {
		panic(r.errorAt(start, KindIncomplete, "the source ends where a form should follow"))
	}
	f := r.form()
	r.depth--
	return f
}

func (r *reader) items(start Position, kind FormKind) (items []Form) {
	closer := "}"
	switch kind {
	case FormLambda:
		if r.inLambda {
			panic(r.errorAt(start, KindSyntax, "#() cannot stand inside #(); write one of them with fn"))
		}
		r.inLambda = true
		defer func() { r.inLambda = false }()
		closer = ")"
	case FormList:
		closer = ")"
	case FormVector:
		closer = "]"
	}
	r.descend()
	for r.skipBlank(); !r.take(closer); r.skipBlank() {
		if r.rest() == "" {
			panic(r.errorAt(start, KindIncomplete, "this %s is never closed; add a %s", kind, closer))
		}
		if c := r.peek(); strings.ContainsRune(")]}", c) {
			panic(r.errorAt(r.at, KindSyntax, "unexpected %c; the %s at line %d, column %d needs a %s",
				c, kind, start.Line, start.Column, closer))
		}
		items = append(items, r.form())
	}
	r.depth--
	if kind == FormMap && len(items)%2 != 0 {
		panic(r.errorAt(start, KindSyntax, "a map needs a value for each key"))
	}
	return items
}

func (r *reader) token() string {
	start := r.at.Offset
	for r.rest() != "" && !isBlank(r.peek()) && !strings.ContainsRune("()[]{}\";@^`~\\", r.peek()) {
		r.next()
	}
	return r.Text[start:r.at.Offset]
}
