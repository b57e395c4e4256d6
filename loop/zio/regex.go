package zio

import (
	"io"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"
)

const (
	maxRegexSource = 4096
	maxRegexSize   = 20_000
)

// regex is a pattern in RE2's syntax, which matches in linear time.
type regex struct {
	mark
	source  string
	literal string // set if the pattern is only this text
	size    int
	groups  int
	// Each program captures the whole match as its group 1, and is compiled on first use.
	programs [3]*regexp.Regexp
}

// The ways to apply a regex.
const (
	fromStart    = iota
	afterOneChar // which is read so that ^ and \b know what came before
	wholeText
)

func (in *Interp) compileRegex(source string) *regex {
	if len(source) > maxRegexSource {
		panic(in.fail(classArgument, "a regex may be %d bytes long at most", maxRegexSource))
	}
	// Classes such as \pL are large, and are expanded while parsing.
	in.spend(8*len(source) + 2000*strings.Count(strings.ToLower(source), `\p`))
	parsed, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		panic(in.fail(classArgument, `%v; Zio's regexes have no lookahead, lookbehind or backreferences, and spell \p{Alpha} as [[:alpha:]]`, err))
	}
	r := &regex{source: source, size: regexSize(parsed), groups: parsed.MaxCap()}
	if r.size > maxRegexSize {
		panic(in.fail(classArgument, "this regex is too large; use smaller counts in {}"))
	}
	if parsed.Op == syntax.OpLiteral && parsed.Flags&syntax.FoldCase == 0 {
		r.literal = string(parsed.Rune)
	}
	in.alloc(r.bytes())
	return r
}

// regexSize estimates the number of instructions that re compiles to.
func regexSize(re *syntax.Regexp) int {
	size := 1 + len(re.Rune)/16
	if re.Op == syntax.OpLiteral {
		size = len(re.Rune)
	}
	for _, sub := range re.Sub {
		size += regexSize(sub)
	}
	return min(size*max(re.Min, re.Max, 1), maxRegexSize+1)
}

func (r *regex) bytes() int { return 4096 + r.size*(512+16*r.groups) }

func (in *Interp) program(r *regex, way int) *regexp.Regexp {
	if r.programs[way] == nil {
		source := r.source
		if strings.LastIndex(source, `\Q`) > strings.LastIndex(source, `\E`) {
			source += `\E`
		}
		program, err := regexp.Compile([...]string{`(`, `\A(?s:..*?)(`, `\A(`}[way] + source + [...]string{`)`, `)`, `)\z`}[way])
		if err != nil {
			panic(in.fail(classArgument, "%v", err))
		}
		r.programs[way] = program
	}
	return r.programs[way]
}

// meteredText charges for each character as the matcher reads it, so that fuel
// and polling reach inside a match.
type meteredText struct {
	in   *Interp
	rest string
	cost int
}

func (t *meteredText) ReadRune() (rune, int, error) {
	if t.rest == "" {
		return 0, 0, io.EOF
	}
	t.in.spend(t.cost)
	c, size := utf8.DecodeRuneInString(t.rest)
	t.rest = t.rest[size:]
	return c, size, nil
}

// match is the start and end offsets of a match and of each of its groups.
type match []int

// find returns the first match that starts at or after from, or nil.
func (in *Interp) find(r *regex, text string, from, way int) match {
	if from > 0 {
		_, size := utf8.DecodeLastRuneInString(text[:from])
		from, way = from-size, afterOneChar
	}
	cost := 2 + r.size*(8+r.groups)/32
	in.spend(cost)
	m := in.program(r, way).FindReaderSubmatchIndex(&meteredText{in, text[from:], cost})
	if m == nil {
		return nil
	}
	for i := range m {
		if m[i] >= 0 {
			m[i] += from
		}
	}
	return m[2:]
}

// matches iterates over the places where pattern, a regex or a text, occurs.
func (in *Interp) matches(pattern Value, text string) func(yield func(match) bool) {
	r, isRegex := pattern.(*regex)
	var part string
	if isRegex {
		part = r.literal
	} else {
		part = in.textOf(pattern)
	}
	in.spendSearch(text, part)
	return func(yield func(match) bool) {
		for from, m := 0, make(match, 2); from <= len(text); {
			if isRegex && part == "" {
				m = in.find(r, text, from, fromStart)
			} else if at := strings.Index(text[from:], part); at >= 0 {
				m[0], m[1] = from+at, from+at+len(part)
			} else {
				return
			}
			if in.spend(1); m == nil || !yield(m) {
				return
			}
			if from = m[1]; m[0] == from {
				_, size := utf8.DecodeRuneInString(text[from:])
				from += max(size, 1)
			}
		}
	}
}

// matched returns the text of m or, if it has groups, a vector of it and them.
func (in *Interp) matched(text string, m match) Value {
	switch len(m) {
	case 0:
		return nil
	case 2:
		return in.string(text[m[0]:m[1]])
	}
	groups := in.newBuffer()
	defer in.pop(in.top)
	for ; len(m) > 0; m = m[2:] {
		if m[0] < 0 {
			groups.add(nil)
		} else {
			groups.add(in.string(text[m[0]:m[1]]))
		}
	}
	return in.vector(groups.values...)
}

func (in *Interp) asRegex(v Value) *regex { return expect[*regex](in, v, `a regex, such as #","`) }

func (l library) defineRegexes() {
	l.define("re-pattern", 1, 1, func(in *Interp, a []Value) Value {
		if is[*regex](a[0]) {
			return a[0]
		}
		return in.compileRegex(in.asText(a[0]))
	})
	finder := func(name string, way int) {
		l.define(name, 2, 2, func(in *Interp, a []Value) Value {
			text := in.asText(a[1])
			return in.matched(text, in.find(in.asRegex(a[0]), text, 0, way))
		})
	}
	finder("re-find", fromStart)
	finder("re-matches", wholeText)
	l.define("re-seq", 2, 2, func(in *Interp, a []Value) Value {
		text, found := in.asText(a[1]), in.newBuffer()
		for m := range in.matches(in.asRegex(a[0]), text) {
			found.add(in.matched(text, m))
		}
		return in.seq(in.vector(found.values...))
	})
	l.define("clojure.string/split", 2, 3, (*Interp).split)
	l.define("clojure.string/replace .replace", 3, 3, func(in *Interp, a []Value) Value { return in.replace(a, true) })
	l.define("clojure.string/replace-first", 3, 3, func(in *Interp, a []Value) Value { return in.replace(a, false) })
}

// split follows Java: without a limit, empty strings at the end are dropped.
func (in *Interp) split(a []Value) Value {
	text, parts, start, limit := in.asText(a[0]), in.newBuffer(), 0, 0
	if len(a) == 3 {
		limit = int(in.asInt(a[2]))
	}
	for m := range in.matches(in.asRegex(a[1]), text) {
		if len(parts.values)+1 == limit {
			break
		}
		if m[1] > 0 {
			parts.add(in.string(text[start:m[0]]))
			start = m[1]
		}
	}
	parts.add(in.string(text[start:]))
	kept := parts.values
	for limit == 0 && start > 0 && len(kept) > 0 && kept[len(kept)-1].(*str).text == "" {
		kept = kept[:len(kept)-1]
	}
	return in.vector(kept...)
}

func (in *Interp) replace(a []Value, all bool) Value {
	text, out, start := in.textOf(a[0]), in.newBuffer(), 0
	for m := range in.matches(a[1], text) {
		out.write(text[start:m[0]])
		switch {
		case !is[*regex](a[1]):
			out.writeStr(a[2])
		case is[*str](a[2]):
			out.writeReplacement(in.asText(a[2]), text, m)
		default:
			out.write(in.asText(in.call(a[2], in.matched(text, m))))
		}
		if start = m[1]; !all {
			break
		}
	}
	out.write(text[start:])
	return out.string()
}

// writeReplacement writes template, in which $1 is a group and \ escapes.
func (b *buffer) writeReplacement(template, text string, m match) {
	for {
		i := strings.IndexAny(template, `$\`)
		if i < 0 {
			b.write(template)
			return
		}
		b.write(template[:i])
		if i+1 == len(template) {
			panic(b.in.fail(classArgument, `a replacement cannot end in %c; escape it with \\`, template[i]))
		}
		if group := 2 * int(template[i+1]-'0'); template[i] == '\\' {
			b.write(template[i+1 : i+2])
		} else if group > 18 || group >= len(m) {
			panic(b.in.fail(classArgument, `the regex has no group %q; write \\$ for a dollar sign`, template[i:i+2]))
		} else if m[group] >= 0 {
			b.write(text[m[group]:m[group+1]])
		}
		template = template[i+2:]
	}
}
