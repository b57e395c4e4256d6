package zio

import (
	"strings"
	"unicode/utf8"
)

// Value is a Zio value: nil, a bool, an int64, a float64, or one of this
// package's own types. It belongs to the interpreter that made it. Hosts make
// and read compound values with [Interp.FromJSON] and [Interp.ToJSON].
type Value any

type char rune

// str is a pointer type so that the census counts a shared string once.
type str struct {
	mark
	chars int32 // the length in code points; 0 until it is needed
	text  string
	hash  uint64 // 0 until it is needed
}

type keyword struct {
	mark
	name string
	hash uint64
}

type symbol struct {
	mark
	name string
	span *Span
}

// box is a mutable cell: an atom or a volatile.
type box struct {
	mark
	value Value
}

// delay is a value that thunk computes on first use.
type delay struct {
	mark
	thunk, value Value
}

// reduced ends a reduction early.
type reduced struct {
	mark
	value Value
}

// String returns text as a Zio string. Bytes that are not UTF-8 become U+FFFD.
func String(text string) Value { return &str{text: strings.ToValidUTF8(text, "\uFFFD")} }

// AsString returns the text of v, if v is a string.
func AsString(v Value) (text string, ok bool) {
	if s, ok := v.(*str); ok {
		return s.text, true
	}
	return "", false
}

// string copies text, so that a short piece never keeps a long string alive.
func (in *Interp) string(text string) *str {
	in.alloc(objectSize + len(text))
	return &str{text: strings.Clone(text)}
}

func (in *Interp) keyword(name string) *keyword {
	in.alloc(objectSize + len(name))
	return &keyword{name: name, hash: mix(hashText(name))}
}

func (in *Interp) symbol(name string) *symbol {
	in.alloc(objectSize + len(name))
	return &symbol{name: name}
}

func (s *str) length() int {
	if s.chars == 0 {
		s.chars = int32(utf8.RuneCountInString(s.text))
	}
	return int(s.chars)
}

// offset returns where the i'th character of s starts.
func (in *Interp) offset(s *str, i int) int {
	if s.length() == len(s.text) {
		return i
	}
	in.spendBytes(4 * i)
	for at := range s.text {
		if i == 0 {
			return at
		}
		i--
	}
	return len(s.text)
}

// splitName splits a symbol's or keyword's name at its slash.
func splitName(full string) (namespace, name string) {
	if namespace, name, _ := strings.Cut(full, "/"); namespace != "" && name != "" {
		return namespace, name
	}
	return "", full
}

func truthy(v Value) bool {
	if b, ok := v.(bool); ok {
		return b
	}
	return v != nil
}

func is[T any](v Value) bool {
	_, ok := v.(T)
	return ok
}

func isSymbol(v Value, name string) bool {
	s, ok := v.(*symbol)
	return ok && s.name == name
}

func isKeyword(v Value, name string) bool {
	k, ok := v.(*keyword)
	return ok && k.name == name
}

func isNumber(v Value) bool { return is[int64](v) || is[float64](v) }

func isSeq(v Value) bool {
	switch v.(type) {
	case *list, emptyList, *lazySeq, *intRange, *view:
		return true
	}
	return false
}

func isSequential(v Value) bool { return is[*vector](v) || isSeq(v) || is[*queue](v) }

// typeName is what the type function answers, and what errors call a value.
func typeName(v Value) string {
	switch v := v.(type) {
	case nil:
		return "nil"
	case bool:
		return "boolean"
	case int64:
		return "integer"
	case float64:
		return "float"
	case char:
		return "character"
	case *str:
		return "string"
	case *keyword:
		return "keyword"
	case *symbol:
		return "symbol"
	case *list, emptyList:
		return "list"
	case *lazySeq, *intRange, *view:
		return "sequence"
	case *vector:
		return "vector"
	case *table:
		if v.isSet {
			return "set"
		}
		return "map"
	case *closure, *builtin:
		return "function"
	case *box:
		return "atom"
	case *transient:
		return "transient"
	case *queue:
		return "queue"
	case *delay:
		return "delay"
	case *reduced:
		return "reduced"
	case *regex:
		return "regex"
	case *exception:
		return "exception"
	case *global:
		return "var"
	}
	return "foreign value"
}

// expect returns v as a T, or throws an error that asks for want.
func expect[T any](in *Interp, v Value, want string) T {
	t, ok := v.(T)
	if !ok {
		panic(in.mismatch(want, v))
	}
	return t
}

func (in *Interp) asInt(v Value) int64 { return expect[int64](in, v, "an integer") }

// asText also pays for one pass over the text, which every caller makes.
func (in *Interp) asText(v Value) string {
	text := expect[*str](in, v, "a string").text
	in.spendBytes(len(text))
	return text
}

func (in *Interp) asFloat(v Value) float64 {
	if n, ok := v.(int64); ok {
		return float64(n)
	}
	return expect[float64](in, v, "a number")
}
