package zio

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// textOf is asText for the places where Clojure takes anything but nil.
func (in *Interp) textOf(v Value) string {
	if v == nil || is[*str](v) {
		return in.asText(v)
	}
	out := in.newBuffer()
	out.writeStr(v)
	return string(out.bytes)
}

func (in *Interp) asChar(v Value) rune {
	if n, ok := v.(int64); ok {
		return rune(n)
	}
	return rune(expect[char](in, v, "a character"))
}

func (l library) defineStrings() {
	l.define("str .toString String/valueOf", 0, many, func(in *Interp, a []Value) Value {
		out := in.newBuffer()
		for _, v := range a {
			out.writeStr(v)
		}
		return out.string()
	})
	l.define("format", 1, many, func(in *Interp, a []Value) Value { return in.format(in.asText(a[0]), a[1:]) })
	l.define("subs .substring", 2, 3, func(in *Interp, a []Value) Value {
		s := expect[*str](in, a[0], "a string")
		start, end := in.bounds(classStringIndex, a[1:], s.length())
		return in.string(s.text[in.offset(s, start):in.offset(s, end)])
	})
	l.define("clojure.string/join", 1, 2, func(in *Interp, a []Value) Value {
		out, started := in.newBuffer(), false
		for item := range in.walk(&a[len(a)-1]) {
			if started && len(a) == 2 {
				out.writeStr(a[0])
			}
			out.writeStr(item)
			started = true
		}
		return out.string()
	})
	transform := func(names string, fn func(string) string) {
		l.define("clojure.string/"+names, 1, 1, func(in *Interp, a []Value) Value { return in.string(fn(in.textOf(a[0]))) })
	}
	transform("upper-case .toUpperCase", strings.ToUpper)
	transform("lower-case .toLowerCase", strings.ToLower)
	transform("trim .trim", strings.TrimSpace)
	transform("triml", func(s string) string { return strings.TrimLeftFunc(s, unicode.IsSpace) })
	transform("trimr", func(s string) string { return strings.TrimRightFunc(s, unicode.IsSpace) })
	transform("trim-newline", func(s string) string { return strings.TrimRight(s, "\r\n") })
	transform("reverse", func(s string) string {
		reversed := make([]byte, len(s))
		for i, c := range s {
			utf8.EncodeRune(reversed[len(s)-i-utf8.RuneLen(c):], c)
		}
		return string(reversed)
	})
	test := func(names string, fn func(s, part string) bool) {
		l.define("clojure.string/"+names, 2, 2, func(in *Interp, a []Value) Value { return fn(in.textOf(a[0]), in.asText(a[1])) })
	}
	test("starts-with? .startsWith", strings.HasPrefix)
	test("ends-with? .endsWith", strings.HasSuffix)
	l.defineSearches()
	l.defineCharacters()
}

func (l library) defineSearches() {
	l.define("clojure.string/includes?", 2, 2, func(in *Interp, a []Value) Value {
		text, part := in.textOf(a[0]), in.asText(a[1])
		in.spendSearch(text, part)
		return strings.Contains(text, part)
	})
	// search gives find the byte offset that the optional third argument means.
	search := func(name string, whole int, find func(text, part string, from int) int) {
		l.define(name, 2, 3, func(in *Interp, a []Value) Value {
			s := expect[*str](in, a[0], "a string")
			from := whole * s.length()
			if len(a) == 3 {
				from = int(min(max(in.asInt(a[2]), 0), int64(s.length())))
			}
			part := in.textOf(a[1])
			in.spendSearch(s.text, part)
			at := find(in.asText(s), part, in.offset(s, from))
			if at < 0 {
				return nil
			}
			return int64(utf8.RuneCountInString(s.text[:at]))
		})
	}
	search("clojure.string/index-of", 0, func(text, part string, from int) int {
		if at := strings.Index(text[from:], part); at >= 0 {
			return from + at
		}
		return -1
	})
	search("clojure.string/last-index-of", 1, func(text, part string, from int) int {
		return strings.LastIndex(text[:min(from+len(part), len(text))], part)
	})
}

func (l library) defineCharacters() {
	test := func(name string, fn func(rune) bool) {
		l.define("Character/"+name, 1, 1, func(in *Interp, a []Value) Value { return fn(in.asChar(a[0])) })
	}
	test("isDigit", unicode.IsDigit)
	test("isLetter Character/isAlphabetic", unicode.IsLetter)
	test("isLetterOrDigit", func(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) })
	test("isWhitespace", unicode.IsSpace)
	test("isUpperCase", unicode.IsUpper)
	test("isLowerCase", unicode.IsLower)
	convert := func(name string, fn func(rune) rune) {
		l.define("Character/"+name, 1, 1, func(in *Interp, a []Value) Value {
			return char(fn(rune(expect[char](in, a[0], "a character"))))
		})
	}
	convert("toUpperCase", unicode.ToUpper)
	convert("toLowerCase", unicode.ToLower)
}
