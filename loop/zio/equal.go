package zio

import (
	"cmp"
	"math"
	"unicode/utf8"
)

// equal is Clojure's =.
func (in *Interp) equal(a, b Value) bool {
	switch x := a.(type) {
	case int64:
		y, ok := b.(int64)
		return ok && x == y
	case *keyword:
		y, ok := b.(*keyword)
		return ok && x.hash == y.hash && in.sameText(x.name, y.name)
	case *str:
		y, ok := b.(*str)
		return ok && in.sameText(x.text, y.text)
	case *symbol:
		y, ok := b.(*symbol)
		return ok && in.sameText(x.name, y.name)
	case *table:
		y, ok := b.(*table)
		return ok && (x == y || in.equalTables(x, y))
	}
	return a == b || isSequential(a) && isSequential(b) && in.equalItems(a, b)
}

func (in *Interp) sameText(a, b string) bool {
	if len(a) != len(b) {
		return false
	}
	in.spendBytes(len(a))
	return a == b
}

func (in *Interp) equalTables(a, b *table) bool {
	if a.isSet != b.isSet || a.count != b.count {
		return false
	}
	defer in.pop(in.hold(a))
	for key, value := range in.entries(a) {
		if other := in.lookup(b, key, missing{}); is[missing](other) || !a.isSet && !in.equal(value, other) {
			return false
		}
	}
	return true
}

func (in *Interp) equalItems(a, b Value) bool {
	held := in.hold(b)
	defer in.pop(held)
	if x, ok := a.(*vector); ok {
		if y, ok := b.(*vector); ok {
			same := x.count == y.count
			for i := 0; same && i < x.count; i++ {
				in.spend(1)
				same = in.equal(x.at(i), y.at(i))
			}
			return same
		}
	}
	for x := range in.items(a) {
		y, rest, ok := in.uncons(held.slots[0])
		if !ok || !in.equal(x, y) {
			return false
		}
		held.slots[0] = rest
	}
	return in.seq(held.slots[0]) == nil
}

// mix is the finalizer of SplitMix64.
func mix(h uint64) uint64 {
	h = (h ^ h>>30) * 0xbf58476d1ce4e5b9
	h = (h ^ h>>27) * 0x94d049bb133111eb
	return h ^ h>>31
}

// hashText is FNV-1a. It has no seed, because collisions show in the fuel used.
func hashText(text string) uint64 {
	h := uint64(14695981039346656037)
	for i := range len(text) {
		h = (h ^ uint64(text[i])) * 1099511628211
	}
	return mix(h)
}

// hash agrees with equal. Values that are equal only to themselves hash by type.
func (in *Interp) hash(v Value) (h uint64) {
	switch x := v.(type) {
	case int64:
		return mix(uint64(x))
	case char:
		return mix(^uint64(x))
	case float64:
		return mix(math.Float64bits(x + 0)) // adding 0 turns -0.0 into 0.0
	case *keyword:
		return x.hash
	case *str:
		if x.hash == 0 {
			x.hash = hashText(x.text)
		}
		return x.hash
	case *symbol:
		in.spendBytes(len(x.name))
		return hashText(x.name)
	case *table:
		defer in.pop(in.hold(v))
		for key, value := range in.entries(x) {
			entry := in.hash(key)
			if !x.isSet {
				entry = 31*entry + in.hash(value)
			}
			h += mix(entry)
		}
		return h
	}
	if !isSequential(v) {
		return hashText(typeName(v))
	}
	for item := range in.items(v) {
		h = mix(h + in.hash(item) + 1)
	}
	return h
}

// compare is Clojure's compare.
func (in *Interp) compare(a, b Value) int {
	switch {
	case a == nil || b == nil:
		return rank(a != nil) - rank(b != nil)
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
		return rank(a.(bool)) - rank(b.(bool))
	case is[*vector](a) && is[*vector](b):
		return in.compareVectors(a.(*vector), b.(*vector))
	}
	panic(in.fail(classCast, "cannot compare %s with %s", in.describe(a), in.describe(b)))
}

func rank(b bool) int {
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
	return cmp.Or(rank(aSpace != "")-rank(bSpace != ""), in.compareText(aSpace, bSpace), in.compareText(aName, bName))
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
		return rank(truthy(in.call(comparator, b, a)))
	default:
		return cmp.Compare(math.Trunc(in.asFloat(result)), 0)
	}
}
