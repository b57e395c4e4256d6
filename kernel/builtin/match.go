package builtin

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// matcher finds the lines that match a pattern. Regular expressions are slow, so
// it tries one only on text that has a literal which any match must contain.
// Each goroutine needs a copy of its own.
type matcher struct {
	pattern  *regexp.Regexp
	literals [][]byte // none if the pattern requires none
	foldCase bool     // the literals are folded
	folded   []byte   // reused by fold
}

func newMatcher(pattern string) (*matcher, error) {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil, err
	}
	m := &matcher{}
	required := requiredLiterals(parsed)
	m.foldCase = slices.ContainsFunc(required, func(r *syntax.Regexp) bool { return r.Flags&syntax.FoldCase != 0 })
	for _, literal := range required {
		m.literals = append(m.literals, m.fold([]byte(string(literal.Rune))))
		m.folded = nil
	}
	m.pattern, err = regexp.Compile(pattern)
	return m, err
}

// requiredLiterals returns literals of which every match contains one, preferring long ones.
func requiredLiterals(r *syntax.Regexp) (literals []*syntax.Regexp) {
	switch r.Op {
	case syntax.OpLiteral:
		return []*syntax.Regexp{r}
	case syntax.OpCapture, syntax.OpPlus:
		return requiredLiterals(r.Sub[0])
	case syntax.OpAlternate:
		for _, sub := range r.Sub {
			found := requiredLiterals(sub)
			if found == nil {
				return nil
			}
			literals = append(literals, found...)
		}
	case syntax.OpConcat:
		for _, sub := range r.Sub {
			if found := requiredLiterals(sub); shortest(found) > shortest(literals) {
				literals = found
			}
		}
	}
	return literals
}

func shortest(literals []*syntax.Regexp) int {
	if literals == nil {
		return 0
	}
	return len(slices.MinFunc(literals, func(a, b *syntax.Regexp) int { return len(a.Rune) - len(b.Rune) }).Rune)
}

// fold spells each letter as the first of those that (?i) takes it for. Lower case
// would not do, as σ and ς are one letter. The result is valid until the next call.
func (m *matcher) fold(text []byte) []byte {
	if !m.foldCase {
		return text
	}
	folded := m.folded[:0]
	for i := 0; i < len(text); {
		if c := text[i]; c < utf8.RuneSelf {
			if c-'a' <= 'z'-'a' {
				c -= 'a' - 'A'
			}
			folded, i = append(folded, c), i+1
			continue
		}
		letter, size := utf8.DecodeRune(text[i:])
		first := unicode.SimpleFold(letter)
		for first > letter { // it goes up through the spellings, and then round to the first
			first = unicode.SimpleFold(first)
		}
		folded, i = utf8.AppendRune(folded, first), i+size
	}
	m.folded = folded
	return folded
}

func (m *matcher) mayMatch(text []byte) bool {
	text = m.fold(text)
	return m.literals == nil || slices.ContainsFunc(m.literals, func(literal []byte) bool { return bytes.Contains(text, literal) })
}

// scan returns up to limit matching lines as name:line:text, and none for a
// binary file. A line longer than the buffer is matched in pieces.
func (m *matcher) scan(ctx context.Context, name string, content io.Reader, buffer []byte, limit int) (found []string) {
	blocks := bufio.NewScanner(content)
	blocks.Buffer(buffer, len(buffer))
	blocks.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		end := bytes.LastIndexByte(data, '\n') + 1
		if end == 0 && (atEOF || len(data) == len(buffer)) {
			end = len(data)
		}
		if end == 0 {
			return 0, nil, nil
		}
		return end, data[:end], nil
	})
	for number := 1; blocks.Scan() && ctx.Err() == nil; {
		block := blocks.Bytes()
		if isBinary(block) {
			return nil
		}
		if number == 1 {
			block = bytes.TrimPrefix(block, []byte(byteOrderMark))
		}
		if m.mayMatch(block) {
			at := number
			for line := range bytes.Lines(block) {
				if line = bytes.TrimRight(line, "\r\n"); m.mayMatch(line) && m.pattern.Match(line) {
					if found = append(found, fmt.Sprintf("%s:%d:%s\n", strings.ToValidUTF8(name, "\ufffd"), at, m.excerpt(line))); len(found) == limit {
						return found
					}
				}
				at++
			}
		}
		number += bytes.Count(block, []byte("\n"))
	}
	return found
}

// excerpt shows a long line only around its match.
func (m *matcher) excerpt(line []byte) string {
	const width, lead = 300, 100
	prefix := ""
	if start := m.pattern.FindIndex(line)[0] - lead; len(line) > width && start > 0 {
		prefix, line = "…", line[start:]
	}
	text, cut := asText(line, width)
	if cut {
		text += "…"
	}
	return prefix + text
}
