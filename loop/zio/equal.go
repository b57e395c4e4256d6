package zio

import "math"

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
