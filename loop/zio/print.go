package zio

import (
	"cmp"
	"math"
	"strconv"
	"strings"
)

// print writes v as pr does if readably is set, and else as print does.
func (b *buffer) print(v Value, readably bool) {
	switch x := v.(type) {
	case nil:
		b.write("nil")
	case bool:
		b.write(strconv.FormatBool(x))
	case int64:
		var digits [20]byte
		text := strconv.AppendInt(digits[:0], x, 10)
		b.bytes = append(grown(b, b.bytes, len(text), 1), text...)
	case float64:
		if math.IsNaN(x) || math.IsInf(x, 0) {
			b.write("##" + strings.TrimSuffix(formatFloat(x), "inity"))
		} else {
			b.write(formatFloat(x))
		}
	case char:
		if readably {
			b.write(`\` + cmp.Or(charName(rune(x)), string(x)))
		} else {
			b.write(string(x))
		}
	case *str:
		if readably {
			b.writeQuoted(x.text)
		} else {
			b.write(x.text)
		}
	case *keyword:
		b.write(":" + x.name)
	case *symbol:
		b.write(x.name)
	case *regex:
		b.write(`#"` + x.source + `"`)
	case *global:
		b.write("#'" + x.module.name + "/" + x.name)
	case *closure:
		b.write("#function[" + cmp.Or(x.name, "fn") + "]")
	case *builtin:
		b.write("#function[" + x.name + "]")
	case *box:
		b.printItems("#atom[", b.in.list(x.value), "]", readably)
	case *transient, *queue:
		b.printItems("#"+typeName(v)+"[", v, "]", readably)
	case *exception:
		b.printItems("#error["+x.class+" ", b.in.list(x.message, x.data), "]", true)
	case *vector:
		b.printItems("[", v, "]", readably)
	case *table:
		b.printTable(x, readably)
	default:
		if isSeq(v) {
			b.printItems("(", v, ")", readably)
		} else {
			b.write("#" + typeName(v))
		}
	}
}

func (b *buffer) previewIsFull() bool { return b.previewLimit > 0 && len(b.bytes) > b.previewLimit }

func (b *buffer) printItems(open string, coll Value, closer string, readably bool) {
	held := b.in.hold(coll)
	b.write(open)
	for separator := ""; !b.previewIsFull(); separator = " " {
		if l, ok := held.slots[0].(*lazySeq); ok && l.step != nil && b.previewLimit > 0 {
			b.write(separator + "...")
			break
		}
		item, rest, ok := b.in.uncons(held.slots[0])
		if !ok {
			break
		}
		b.write(separator)
		b.print(item, readably)
		held.slots[0] = rest
	}
	b.write(closer)
	b.in.pop(held)
}

func (b *buffer) printTable(t *table, readably bool) {
	if t.isSet {
		b.printItems("#{", t, "}", readably)
		return
	}
	held := b.in.hold(t)
	b.write("{")
	separator := ""
	for key, value := range b.in.entries(t) {
		if b.previewIsFull() {
			break
		}
		b.write(separator)
		b.print(key, readably)
		b.write(" ")
		b.print(value, readably)
		separator = ", "
	}
	b.write("}")
	b.in.pop(held)
}

func (b *buffer) writeQuoted(text string) {
	b.write(`"`)
	for !b.previewIsFull() {
		i := strings.IndexAny(text, escapedChars)
		if i < 0 {
			b.write(text)
			break
		}
		b.write(text[:i])
		b.write(`\` + string(escapeLetters[strings.IndexByte(escapedChars, text[i])]))
		text = text[i+1:]
	}
	b.write(`"`)
}

// writeStr writes v as str does.
func (b *buffer) writeStr(v Value) {
	switch x := v.(type) {
	case nil:
	case *str, char:
		b.print(v, false)
	case float64:
		b.write(formatFloat(x))
	case *regex:
		b.write(x.source)
	case *exception:
		b.writeException(x)
	default:
		b.print(v, true)
	}
}

// printAll returns a buffer with the values printed, between spaces.
func (in *Interp) printAll(values []Value, readably bool) *buffer {
	out := in.newBuffer()
	for i, v := range values {
		if i > 0 {
			out.write(" ")
		}
		out.print(v, readably)
	}
	return out
}

// preview prints about limit bytes of v, and realizes nothing.
func (in *Interp) preview(v Value, limit int) string {
	out := in.newBuffer()
	defer in.pop(in.top)
	out.previewLimit = limit
	out.print(v, true)
	return clip(string(out.bytes), limit)
}

// formatFloat writes x as Java does.
func formatFloat(x float64) string {
	withPoint := func(digits string) string {
		if strings.Contains(digits, ".") {
			return digits
		}
		return digits + ".0"
	}
	switch size := math.Abs(x); {
	case math.IsNaN(x):
		return "NaN"
	case math.IsInf(x, 1):
		return "Infinity"
	case math.IsInf(x, -1):
		return "-Infinity"
	case size == 0 || 1e-3 <= size && size < 1e7:
		return withPoint(strconv.FormatFloat(x, 'f', -1, 64))
	}
	mantissa, exponent := scientific(x)
	return withPoint(mantissa) + "E" + strconv.Itoa(exponent)
}

// scientific splits a finite x into its shortest digits and a power of ten.
func scientific(x float64) (mantissa string, exponent int) {
	mantissa, power, _ := strings.Cut(strconv.FormatFloat(x, 'e', -1, 64), "e")
	exponent, _ = strconv.Atoi(power)
	return mantissa, exponent
}
