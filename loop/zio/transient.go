package zio

import "strings"

// transient is a place that holds a persistent collection, and reads as that
// collection does. An array is a transient vector.
type transient struct {
	mark
	coll Value
}

// defineTransients comes after the functions that it wraps.
func (l library) defineTransients() {
	asTransient := func(in *Interp, v Value) *transient { return expect[*transient](in, v, "a transient or an array") }
	l.define("transient", 1, 1, func(in *Interp, a []Value) Value {
		if !is[*vector](a[0]) && !is[*table](a[0]) {
			panic(in.mismatch("a vector, a map or a set", a[0]))
		}
		in.alloc(objectSize)
		return &transient{coll: a[0]}
	})
	l.define("persistent!", 1, 1, func(in *Interp, a []Value) Value { return asTransient(in, a[0]).coll })
	for name := range strings.SplitSeq("conj assoc dissoc disj pop", " ") {
		change := l.builtins[name]
		l.define(name+"!", max(change.min, 1), change.max, func(in *Interp, a []Value) Value {
			t := asTransient(in, a[0])
			a[0] = t.coll
			t.coll = change.run(in, a)
			return t
		})
	}
}
