package zio

import (
	"math"
	"slices"
)

// The functions that consume a whole sequence are in Go, where they can let go
// of its head. So are the busiest lazy ones. The rest are in lib/sequences.zio.

func stepThunk(in *Interp, fn, _ Value) Value { return in.call(fn) }

func stepMap(in *Interp, fn, source Value) Value {
	first, rest, ok := in.uncons(source)
	if !ok {
		return nil
	}
	return in.cons(in.call(fn, first), in.lazy(stepMap, fn, rest))
}

func stepFilter(in *Interp, fn, source Value) Value {
	first, rest, ok := in.uncons(source)
	switch {
	case !ok:
		return nil
	case truthy(in.call(fn, first)):
		return in.cons(first, in.lazy(stepFilter, fn, rest))
	}
	return in.lazy(stepFilter, fn, rest)
}

func stepConcat(in *Interp, second, source Value) Value {
	if first, rest, ok := in.uncons(source); ok {
		return in.cons(first, in.lazy(stepConcat, second, rest))
	}
	return second
}

func (l library) defineSequences() {
	l.define("seq", 1, 1, func(in *Interp, a []Value) Value { return in.seq(a[0]) })
	l.define("first key", 1, 1, func(in *Interp, a []Value) Value { return in.first(a[0]) })
	l.define("rest", 1, 1, func(in *Interp, a []Value) Value { return in.rest(a[0]) })
	l.define("next", 1, 1, func(in *Interp, a []Value) Value { return in.seq(in.rest(a[0])) })
	l.define("second val", 1, 1, func(in *Interp, a []Value) Value { return in.first(in.skip(&a[0], 1)) })
	l.define("nthrest", 2, 2, func(in *Interp, a []Value) Value { return in.skip(&a[0], in.truncate(a[1])) })
	l.define("nthnext", 2, 2, func(in *Interp, a []Value) Value { return in.seq(in.skip(&a[0], in.truncate(a[1]))) })
	l.define("cons", 2, 2, func(in *Interp, a []Value) Value { return in.cons(a[0], a[1]) })
	l.define("lazy-seq*", 1, 1, func(in *Interp, a []Value) Value { return in.lazy(stepThunk, a[0], nil) })
	l.define("map*", 2, 2, func(in *Interp, a []Value) Value { return in.lazy(stepMap, a[0], a[1]) })
	l.define("filter*", 2, 2, func(in *Interp, a []Value) Value { return in.lazy(stepFilter, a[0], a[1]) })
	l.define("concat*", 2, 2, func(in *Interp, a []Value) Value { return in.lazy(stepConcat, a[1], a[0]) })
	l.define("concat-now", 0, many, func(in *Interp, a []Value) Value {
		all := in.newBuffer()
		for i := range a {
			for item := range in.walk(&a[i]) {
				all.add(item)
			}
		}
		return in.list(all.values...)
	})
	l.define("range", 0, 3, func(in *Interp, a []Value) Value {
		var start, end, step Value = int64(0), int64(math.MaxInt64), int64(1)
		switch len(a) {
		case 1:
			end = a[0]
		case 2:
			start, end = a[0], a[1]
		case 3:
			start, end, step = a[0], a[1], a[2]
		}
		if !is[int64](start) || !is[int64](end) || !is[int64](step) || step == int64(0) {
			return in.callLibrary("range*", start, end, step)
		}
		return in.intRange(start.(int64), step.(int64), rangeCount(start.(int64), end.(int64), step.(int64)))
	})
	l.defineConsumers()
	l.define("sort", 1, 2, func(in *Interp, a []Value) Value {
		items := in.drain(&a[len(a)-1])
		return in.sorted(items, items, a[0])
	})
	l.define("sort-by", 2, 3, func(in *Interp, a []Value) Value {
		items, keys := in.drain(&a[len(a)-1]), in.newBuffer()
		for _, item := range items {
			keys.add(in.call(a[0], item))
		}
		return in.sorted(items, keys.values, a[1])
	})
}

func (l library) defineConsumers() {
	l.define("reduce", 2, 3, func(in *Interp, a []Value) Value {
		result := &in.hold(missing{}).slots[0]
		if len(a) == 3 {
			*result, a[1] = a[1], nil
		}
		for item := range in.walk(&a[len(a)-1]) {
			if is[missing](*result) {
				*result = item
				continue
			}
			*result = in.call(a[0], *result, item)
			if r, ok := (*result).(*reduced); ok {
				return r.value
			}
		}
		if is[missing](*result) {
			return in.call(a[0])
		}
		return *result
	})
	l.define("some", 2, 2, func(in *Interp, a []Value) Value {
		for item := range in.walk(&a[1]) {
			if v := in.call(a[0], item); truthy(v) {
				return v
			}
		}
		return nil
	})
	l.define("every?", 2, 2, func(in *Interp, a []Value) Value {
		for item := range in.walk(&a[1]) {
			if !truthy(in.call(a[0], item)) {
				return false
			}
		}
		return true
	})
	l.define("last", 1, 1, func(in *Interp, a []Value) Value {
		if v, ok := a[0].(*vector); ok && v.count > 0 {
			return v.at(v.count - 1)
		}
		last := in.hold(nil)
		for item := range in.walk(&a[0]) {
			last.slots[0] = item
		}
		return last.slots[0]
	})
	l.define("mapv", 2, many, func(in *Interp, a []Value) Value {
		if len(a) > 2 {
			return in.vector(in.collect(in.callLibrary("map", a...))...)
		}
		results := in.newBuffer()
		for item := range in.walk(&a[1]) {
			results.add(in.call(a[0], item))
		}
		return in.vector(results.values...)
	})
}

// sorted orders items stably by their keys, with compare if comparator is nil.
func (in *Interp) sorted(items, keys []Value, comparator Value) Value {
	type entry struct {
		number int64 // the key, if all keys are integers
		at     int
	}
	in.alloc(3 * slotSize * len(items))
	entries := make([]entry, len(items))
	allInts := true
	for i, key := range keys {
		n, ok := key.(int64)
		entries[i], allInts = entry{n, i}, allInts && ok
	}
	before := func(a, b entry) bool { return in.compare(keys[a.at], keys[b.at]) < 0 }
	if comparator != nil {
		before = func(a, b entry) bool { return in.order(comparator, keys[a.at], keys[b.at]) < 0 }
	} else if allInts {
		before = func(a, b entry) bool { return a.number < b.number }
	}
	// A merge sort of our own makes the same comparisons in every Go release, and
	// fewer than the standard library's stable sort.
	merged := make([]entry, len(entries))
	for width := 1; width < len(entries); width *= 2 {
		for start := 0; start < len(entries); start += 2 * width {
			middle, end := min(start+width, len(entries)), min(start+2*width, len(entries))
			in.spend((end - start) / 2)
			for i, j, k := start, middle, start; k < end; k++ {
				if i == middle || j < end && before(entries[j], entries[i]) {
					merged[k], j = entries[j], j+1
				} else {
					merged[k], i = entries[i], i+1
				}
			}
		}
		entries, merged = merged, entries
	}
	result := slices.Clone(items)
	for i, e := range entries {
		result[i] = items[e.at]
	}
	return in.seqOf(result)
}
