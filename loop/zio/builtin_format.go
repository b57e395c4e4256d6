package zio

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// directive is one %[index$][flags][width][.precision]verb of Java's format strings.
type directive struct {
	index, width, precision int // -1 if absent
	flags                   string
	verb                    byte
}

func (d directive) has(flag string) bool { return strings.Contains(d.flags, flag) }

// leadingNumber splits the digits off the front of text; n is -1 if there are none.
func leadingNumber(text string) (n int, rest string) {
	rest = strings.TrimLeft(text, "0123456789")
	if len(rest) == len(text) {
		return -1, text
	}
	n, _ = strconv.Atoi(text[:len(text)-len(rest)]) // out of range gives the largest int
	return min(n, maxMemory), rest
}

func parseDirective(text string) (d directive, rest string) {
	d.index, d.precision = -1, -1
	if n, after := leadingNumber(text); n > 0 && strings.HasPrefix(after, "$") {
		d.index, text = n-1, after[1:]
	}
	rest = strings.TrimLeft(text, "-+0, ")
	d.flags = text[:len(text)-len(rest)]
	d.width, rest = leadingNumber(rest)
	if after, ok := strings.CutPrefix(rest, "."); ok {
		d.precision, rest = leadingNumber(after)
	}
	if rest != "" {
		d.verb, rest = rest[0], rest[1:]
	}
	return d, rest
}

func (in *Interp) format(pattern string, args []Value) Value {
	out := in.newBuffer()
	for next := 0; ; {
		literal, rest, found := strings.Cut(pattern, "%")
		out.write(literal)
		if !found {
			return out.string()
		}
		var d directive
		switch d, pattern = parseDirective(rest); d.verb {
		case '%':
			out.write("%")
		case 'n':
			out.write("\n")
		default:
			if d.index < 0 {
				d.index, next = next, next+1
			}
			if d.index >= len(args) {
				panic(in.fail(classArgument, "the format string needs more than %d arguments", len(args)))
			}
			held := in.hold(nil)
			in.alloc(2 * (max(d.width, 0) + max(d.precision, 0)))
			out.write(d.padded(in.formatValue(d, args[d.index])))
			in.pop(held)
		}
	}
}

func (d directive) padded(sign, text string) string {
	gap := max(d.width-len(sign)-utf8.RuneCountInString(text), 0)
	switch {
	case d.has("-"):
		return sign + text + strings.Repeat(" ", gap)
	case d.has("0"):
		return sign + strings.Repeat("0", gap) + text
	}
	return strings.Repeat(" ", gap) + sign + text
}

func (in *Interp) formatValue(d directive, v Value) (sign, text string) {
	if v == nil && d.verb != 'b' {
		return "", "null"
	}
	switch d.verb {
	case 's', 'S':
		text = in.textOf(v)
		if s := (&str{text: text}); 0 <= d.precision && d.precision < s.length() {
			text = text[:in.offset(s, d.precision)]
		}
	case 'b':
		text = strconv.FormatBool(truthy(v))
	case 'c':
		text = string(in.asChar(v))
	case 'x', 'X':
		text = strconv.FormatUint(uint64(in.asInt(v)), 16)
	case 'o':
		text = strconv.FormatUint(uint64(in.asInt(v)), 8)
	case 'd':
		return d.signed(strconv.FormatInt(expect[int64](in, v, "an integer for %d"), 10))
	case 'f', 'e', 'E':
		// An inexact / gives a float and an exact one an integer, so both are taken.
		sign, text = d.signed(d.decimal(in.asFloat(v)))
	default:
		panic(in.fail(classArgument, "format has no directive %q; use %%s, %%d, %%f, %%e, %%x, %%o, %%c, %%b, %%n or %%%%", "%"+string(rune(d.verb))))
	}
	if d.verb < 'a' {
		text = strings.ToUpper(text)
	}
	return sign, text
}

// signed splits the sign off a number, and groups its digits if asked to.
func (d directive) signed(number string) (sign, digits string) {
	digits, negative := strings.CutPrefix(number, "-")
	switch {
	case negative:
		sign = "-"
	case d.has("+"):
		sign = "+"
	case d.has(" "):
		sign = " "
	}
	if d.has(",") {
		_, fraction := leadingNumber(digits)
		whole := digits[:len(digits)-len(fraction)]
		for i := len(whole) - 3; i > 0; i -= 3 {
			whole = whole[:i] + "," + whole[i:]
		}
		digits = whole + fraction
	}
	return sign, digits
}

func (d directive) decimal(x float64) string {
	places := d.precision
	if places < 0 {
		places = 6
	}
	switch {
	case math.IsNaN(x) || math.IsInf(x, 0):
		return formatFloat(x)
	case math.Signbit(x):
		return "-" + d.decimal(-x)
	case d.verb == 'f':
		return roundHalfUp(strconv.FormatFloat(x, 'f', -1, 64), places)
	}
	mantissa, exponent := scientific(x)
	if mantissa = roundHalfUp(mantissa, places); strings.HasPrefix(mantissa, "10") {
		mantissa, exponent = roundHalfUp("1", places), exponent+1
	}
	return fmt.Sprintf("%se%+03d", mantissa, exponent)
}

// roundHalfUp rounds decimal digits, as Java does; Go rounds the binary value.
func roundHalfUp(number string, places int) string {
	whole, fraction, _ := strings.Cut(number, ".")
	fraction += strings.Repeat("0", max(places+1-len(fraction), 0))
	digits := []byte("0" + whole + fraction[:places])
	for i, carry := len(digits)-1, fraction[places] >= '5'; carry; i-- {
		if carry = digits[i] == '9'; carry {
			digits[i] = '0'
		} else {
			digits[i]++
		}
	}
	point := len(digits) - places
	return strings.TrimSuffix(strings.TrimPrefix(string(digits[:point]), "0")+"."+string(digits[point:]), ".")
}
