package zio

import "unicode/utf8"

func (in *Interp) get(coll, key, fallback Value) Value {
	switch c := coll.(type) {
	case *table:
		return in.lookup(c, key, fallback)
	case *vector:
		if i, ok := key.(int64); ok && 0 <= i && i < int64(c.count) {
			return c.at(int(i))
		}
	case *str:
		if i, ok := key.(int64); ok && 0 <= i && i < int64(c.length()) {
			r, _ := utf8.DecodeRuneInString(c.text[in.offset(c, int(i)):])
			return char(r)
		}
	case *transient:
		return in.get(c.coll, key, fallback)
	}
	return fallback
}

// nth returns an item of the collection in slot, or fallback if that is not missing.
func (in *Interp) nth(slot *Value, i int64, fallback Value) Value {
	result := fallback
	size, sized := knownCount(*slot)
	switch c := (*slot).(type) {
	case nil:
		if is[missing](fallback) {
			return nil
		}
	case *vector, *str, *transient:
		result = in.get(c, i, fallback)
	case *table:
		panic(in.fail(classUnsupported, "%s has no positions, for nth or a vector pattern; call seq on it first", in.describe(c)))
	default:
		if i >= 0 {
			if s := in.seq(in.skip(slot, i)); s != nil {
				return in.first(s)
			}
		}
	}
	switch {
	case !is[missing](result):
		return result
	case sized:
		panic(in.fail(classIndex, "index %d is out of bounds for length %d", i, size))
	}
	panic(in.fail(classIndex, "index %d is out of bounds", i))
}

// skip moves slot past n items, and returns what is left.
func (in *Interp) skip(slot *Value, n int64) Value {
	for ; n > 0; n-- {
		in.spend(1)
		switch s := in.seq(*slot).(type) {
		case nil:
			return emptyList{}
		case *intRange:
			return in.intRange(s.start+n*s.step, s.step, s.count-int(n))
		case *view:
			if v, ok := s.coll.(*vector); ok {
				return orEmpty(in.viewFrom(v, s.at+int(min(n, int64(v.count)))))
			}
		}
		*slot = in.rest(*slot)
	}
	return *slot
}

func (in *Interp) conj(coll, item Value) Value {
	switch c := coll.(type) {
	case *vector:
		return c.append(in, item).boxed(in)
	case *queue:
		return in.queue(c.items.append(in, item).boxed(in), c.front)
	case *table:
		if c.isSet {
			return in.put(c, item, item)
		}
		if pair, ok := item.(*vector); ok && pair.count == 2 {
			return in.put(c, pair.at(0), pair.at(1))
		}
		if item != nil && typeName(item) != "map" {
			panic(in.fail(classArgument, "only a [key value] vector or a map can be added to a map, not %s", in.describe(item)))
		}
		for key, value := range in.entries(in.asMap(item)) {
			c = in.put(c, key, value)
		}
		return c
	}
	if coll != nil && !isSeq(coll) {
		panic(in.mismatch("a collection to add to", coll))
	}
	return in.cons(item, coll)
}

func (in *Interp) assoc(coll, key, value Value) Value {
	v, ok := coll.(*vector)
	if !ok {
		return in.put(in.asMap(coll), key, value)
	}
	switch i := in.asInt(key); {
	case i == int64(v.count):
		return v.append(in, value).boxed(in)
	case i < 0 || i > int64(v.count):
		panic(in.fail(classIndex, "index %d is out of bounds for length %d", i, v.count))
	default:
		return v.set(in, int(i), value).boxed(in)
	}
}

func (l library) defineCollections() {
	l.defineConstructors()
	l.defineLookups()
	l.define("conj", 0, many, func(in *Interp, a []Value) Value {
		if len(a) == 0 {
			return in.vector()
		}
		for _, item := range a[1:] {
			a[0] = in.conj(a[0], item)
		}
		return a[0]
	})
	l.define("into", 2, 3, func(in *Interp, a []Value) Value {
		if len(a) == 3 {
			return in.callLibrary("transduce", a[1], in.library.builtins["conj"], a[0], a[2])
		}
		for item := range in.walk(&a[1]) {
			a[0] = in.conj(a[0], item)
		}
		return a[0]
	})
	l.define("assoc", 3, many, func(in *Interp, a []Value) Value {
		if len(a)%2 == 0 {
			panic(in.fail(classArgument, "assoc needs a value for each key"))
		}
		for i := 1; i < len(a); i += 2 {
			a[0] = in.assoc(a[0], a[i], a[i+1])
		}
		return a[0]
	})
	l.define("update", 3, many, func(in *Interp, a []Value) Value {
		fn := a[2]
		a[2] = in.get(a[0], a[1], nil)
		return in.assoc(a[0], a[1], in.call(fn, a[2:]...))
	})
	remover := func(names, kind string) {
		l.define(names, 1, many, func(in *Interp, a []Value) Value {
			if a[0] == nil {
				return nil
			}
			if typeName(a[0]) != kind {
				panic(in.mismatch("a "+kind, a[0]))
			}
			for _, key := range a[1:] {
				a[0] = in.remove(a[0].(*table), key)
			}
			return a[0]
		})
	}
	remover("dissoc", "map")
	remover("disj", "set")
	l.define("peek", 1, 1, func(in *Interp, a []Value) Value {
		if v, ok := a[0].(*vector); ok {
			return in.get(v, int64(v.count-1), nil)
		}
		return in.first(in.asStack(a[0]))
	})
	l.define("pop", 1, 1, func(in *Interp, a []Value) Value {
		if q, ok := a[0].(*queue); ok {
			return in.dequeue(q)
		}
		if a[0] == nil {
			return nil
		}
		if n, ok := knownCount(a[0]); ok && n == 0 {
			panic(in.fail(classState, "Can't pop empty %s", typeName(a[0])))
		}
		if v, ok := a[0].(*vector); ok {
			return v.dropLast().boxed(in)
		}
		return in.rest(in.asStack(a[0]))
	})
}

func (in *Interp) asStack(v Value) Value {
	if v != nil && typeName(v) != "list" && !is[*queue](v) {
		panic(in.mismatch("a vector, a list or a queue", v))
	}
	return v
}

func (in *Interp) callLibrary(name string, args ...Value) Value {
	return in.call(in.valueOf(in.libraryGlobal(name), nil), args...)
}

func (l library) defineConstructors() {
	l.define("list", 0, many, func(in *Interp, a []Value) Value { return in.list(a...) })
	l.define("vector", 0, many, (*Interp).vectorOf)
	l.define("empty-queue", 0, 0, func(in *Interp, _ []Value) Value { return in.queue(in.vector(), 0) })
	l.define("vec", 1, 1, func(in *Interp, a []Value) Value {
		if is[*vector](a[0]) {
			return a[0]
		}
		return in.vector(in.drain(&a[0])...)
	})
	for _, isSet := range [...]bool{false, true} {
		kind := typeName(&table{isSet: isSet})
		l.define("hash-"+kind, 0, many, func(in *Interp, a []Value) Value { return in.filled(&table{isSet: isSet}, a) })
		l.define("sorted-"+kind, 0, many, func(in *Interp, a []Value) Value {
			return in.filled(&table{isSet: isSet, comparator: in.library.builtins["compare"]}, a)
		})
		l.define("sorted-"+kind+"-by", 1, many, func(in *Interp, a []Value) Value {
			return in.filled(&table{isSet: isSet, comparator: a[0]}, a[1:])
		})
	}
	l.define("empty", 1, 1, func(in *Interp, a []Value) Value {
		if t, ok := a[0].(*table); ok {
			return in.copyTable(t.emptied())
		}
		if is[*vector](a[0]) {
			return in.vector()
		}
		if is[*queue](a[0]) {
			return in.queue(in.vector(), 0)
		}
		if isSeq(a[0]) {
			return emptyList{}
		}
		return nil
	})
	l.define("subvec", 2, 3, func(in *Interp, a []Value) Value {
		v := expect[*vector](in, a[0], "a vector")
		start, end := in.bounds(classIndex, a[1:], v.count)
		part := in.newBuffer()
		for i := start; i < end; i++ {
			part.add(v.at(i))
		}
		return in.vector(part.values...)
	})
}

// bounds checks a start and an optional end against a length.
func (in *Interp) bounds(class string, args []Value, length int) (int, int) {
	start, end := in.truncate(args[0]), int64(length)
	if len(args) > 1 {
		end = in.truncate(args[1])
	}
	if start < 0 || start > end || end > int64(length) {
		panic(in.fail(class, "begin %d, end %d, length %d", start, end, length))
	}
	return int(start), int(end)
}

func (l library) defineLookups() {
	l.define("get", 2, 3, func(in *Interp, a []Value) Value { return in.get(a[0], a[1], optional(a, 2)) })
	l.define("get-in", 2, 3, func(in *Interp, a []Value) Value {
		for key := range in.walk(&a[1]) {
			if a[0] = in.get(a[0], key, missing{}); is[missing](a[0]) {
				return optional(a, 2)
			}
		}
		return a[0]
	})
	l.define("nth", 2, 3, func(in *Interp, a []Value) Value {
		i, ok := a[1].(int64)
		if !ok {
			i = in.truncate(in.asFloat(a[1]))
		}
		if len(a) == 2 {
			return in.nth(&a[0], i, missing{})
		}
		return in.nth(&a[0], i, a[2])
	})
	l.define("contains?", 2, 2, func(in *Interp, a []Value) Value {
		switch a[0].(type) {
		case nil, *table, *vector, *str, *transient:
			return !is[missing](in.get(a[0], a[1], missing{}))
		}
		panic(in.fail(classArgument, "contains? looks for a key, which %s does not have; use (some #{x} coll)", in.describe(a[0])))
	})
	l.define("count .length .size", 1, 1, func(in *Interp, a []Value) Value {
		n, ok := knownCount(a[0])
		if !ok {
			for range in.walk(&a[0]) {
				n++
			}
		}
		return int64(n)
	})
	l.define("empty? .isEmpty", 1, 1, func(in *Interp, a []Value) Value {
		if n, ok := knownCount(a[0]); ok {
			return n == 0
		}
		return in.seq(a[0]) == nil
	})
	// A map pattern reads a sequence as keys and values, or as one map.
	l.define("keyword-arguments", 1, 1, func(in *Interp, a []Value) Value {
		if !isSeq(a[0]) {
			return a[0]
		}
		items := in.collect(a[0])
		if len(items) == 1 {
			return items[0]
		}
		return in.filled(&table{}, items)
	})
}
