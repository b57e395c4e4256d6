package zio

import (
	"cmp"
	"math"
	"unicode/utf8"
)

// compare is Clojure's compare.
func (in *Interp) compare(a, b Value) int {
	switch {
	case a == nil || b == nil:
		return oneIf(a != nil) - oneIf(b != nil)
	case is[int64](a) && is[int64](b):
		return cmp.Compare(a.(int64), b.(int64))
	case isNumber(a) && isNumber(b):
		return cmp.Compare(in.asFloat(a), in.asFloat(b))
	case is[*str](a) && is[*str](b):
		return in.compareText(a.(*str).text, b.(*str).text)
	case is[*keyword](a) && is[*keyword](b):
		return in.compareNames(a.(*keyword).name, b.(*keyword).name)
	case is[*symbol](a) && is[*symbol](b):
		return in.compareNames(a.(*symbol).name, b.(*symbol).name)
	case is[char](a) && is[char](b):
		return int(a.(char) - b.(char))
	case is[bool](a) && is[bool](b):
		return oneIf(a.(bool)) - oneIf(b.(bool))
	case is[*vector](a) && is[*vector](b):
		return in.compareVectors(a.(*vector), b.(*vector))
	}
	panic(in.fail(classCast, "cannot compare %s with %s", in.describe(a), in.describe(b)))
}

func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}

// compareText answers as Java does: with the difference at the first mismatch.
func (in *Interp) compareText(a, b string) int {
	in.spendBytes(min(len(a), len(b)))
	for i, x := range a {
		if i == len(b) {
			break
		}
		if y, _ := utf8.DecodeRuneInString(b[i:]); x != y {
			return int(x - y)
		}
	}
	return len(a) - len(b)
}

func (in *Interp) compareNames(a, b string) int {
	in.spendBytes(len(a) + len(b))
	aSpace, aName := splitName(a)
	bSpace, bName := splitName(b)
	return cmp.Or(oneIf(aSpace != "")-oneIf(bSpace != ""), in.compareText(aSpace, bSpace), in.compareText(aName, bName))
}

func (in *Interp) compareVectors(a, b *vector) int {
	defer in.pop(in.hold(a))
	order := cmp.Compare(a.count, b.count)
	for i := 0; order == 0 && i < a.count; i++ {
		in.spend(1)
		order = in.compare(a.at(i), b.at(i))
	}
	return order
}

// order compares by a comparator, which returns a number or, like <, a boolean.
func (in *Interp) order(comparator, a, b Value) int {
	switch result := in.call(comparator, a, b).(type) {
	case bool:
		if result {
			return -1
		}
		return oneIf(truthy(in.call(comparator, b, a)))
	default:
		return cmp.Compare(math.Trunc(in.asFloat(result)), 0)
	}
}
