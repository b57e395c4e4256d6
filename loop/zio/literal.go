package zio

import (
	"errors"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// The letters that may follow a backslash in a string, and what each stands for.
const (
	escapeLetters = `"\ntrbf`
	escapedChars  = "\"\\\n\t\r\b\f"
)

// charName returns the name that c is written by, if it has one.
func charName(c rune) string {
	if i := strings.IndexRune(namedChars, c); i >= 0 {
		return [...]string{"space", "newline", "tab", "return", "backspace", "formfeed"}[i]
	}
	return ""
}

const namedChars = " \n\t\r\b\f"

// quoted reads up to the closing quote, calling escape after each backslash.
func (r *reader) quoted(start Position, escape func(Position) string) string {
	var text strings.Builder
	for !r.take(`"`) {
		at := r.at
		switch {
		case r.rest() == "" || r.rest() == `\`:
			panic(r.errorAt(start, KindIncomplete, `this string is never closed; add a "`))
		case r.take(`\`):
			text.WriteString(escape(at))
		case r.take("\r\n"):
			text.WriteByte('\n')
		default:
			text.WriteRune(r.next())
		}
	}
	return text.String()
}

func (r *reader) escape(start Position) string {
	c := r.next()
	if i := strings.IndexRune(escapeLetters, c); i >= 0 {
		return escapedChars[i : i+1]
	}
	if c != 'u' {
		panic(r.errorAt(start, KindSyntax, `a string has no escape \%c; write \\ for a backslash`, c))
	}
	c = r.hexCode(start)
	if utf16.IsSurrogate(c) && r.take(`\u`) {
		c = utf16.DecodeRune(c, r.hexCode(start))
	}
	return string(c)
}

func (r *reader) hexCode(start Position) rune {
	digits := r.rest()[:min(4, len(r.rest()))]
	code, err := strconv.ParseUint(digits, 16, 16)
	if err != nil || len(digits) < 4 {
		panic(r.errorAt(start, KindSyntax, `\u needs four hexadecimal digits`))
	}
	r.take(digits)
	return rune(code)
}

func (r *reader) character(start Position) string {
	if r.rest() == "" {
		panic(r.errorAt(start, KindIncomplete, `the source ends after a \`))
	}
	name := string(r.next()) + r.token()
	if utf8.RuneCountInString(name) == 1 {
		return name
	}
	for _, c := range namedChars {
		if charName(c) == name {
			return string(c)
		}
	}
	if code, err := strconv.ParseUint(name[1:], 16, 16); err == nil && name[0] == 'u' && len(name) == 5 {
		return string(rune(code))
	}
	panic(r.errorAt(start, KindSyntax, `there is no character \%s`, clip(name, 20)))
}

func (r *reader) classify(start Position, token string) (FormKind, string) {
	unsigned := token
	if token[0] == '+' || token[0] == '-' {
		unsigned = token[1:]
	}
	switch {
	case token == "nil" || token == "true" || token == "false":
		return FormConstant, token
	case token == "##Inf" || token == "##-Inf" || token == "##NaN":
		return FormFloat, token[2:]
	case unsigned != "" && '0' <= unsigned[0] && unsigned[0] <= '9':
		return r.number(start, token)
	case token[0] == '#' || strings.HasSuffix(token, ":"):
		panic(r.errorAt(start, KindSyntax, "%s is not a valid name; a keyword is written :name", clip(token, 40)))
	case token[0] == ':':
		return FormKeyword, token[1:]
	}
	return FormSymbol, token
}

func (r *reader) number(start Position, token string) (FormKind, string) {
	digits, base := strings.TrimSuffix(token, "N"), 0
	if radix, rest, ok := strings.Cut(token, "r"); ok {
		if n, err := strconv.Atoi(radix); err == nil {
			digits, base = rest, max(n, -n)
			if n < 0 {
				digits = "-" + rest
			}
		}
	}
	n, intErr := strconv.ParseInt(digits, base, 64)
	x, floatErr := strconv.ParseFloat(token, 64)
	switch {
	case strings.Contains(token, "_"):
	case intErr == nil:
		return FormInteger, strconv.FormatInt(n, 10)
	case strings.ContainsAny(token, ".eE") && !errors.Is(floatErr, strconv.ErrSyntax):
		return FormFloat, strconv.FormatFloat(x, 'g', -1, 64)
	case errors.Is(intErr, strconv.ErrRange):
		panic(r.errorAt(start, KindSyntax, "%s does not fit in a 64-bit integer", clip(token, 40)))
	case strings.Contains(token, "/"):
		panic(r.errorAt(start, KindSyntax, "Zio has no ratios; write a float, or divide with /"))
	}
	panic(r.errorAt(start, KindSyntax, "%s is not a number", clip(token, 40)))
}
