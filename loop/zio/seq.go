package zio

import (
	"math"
	"unicode/utf8"
)

// list is one item in front of a sequence.
type list struct {
	mark
	count int32 // 0 unless the rest is a list too
	first Value
	rest  Value // a sequence, never nil
	span  *Span
}

type emptyList struct{}

// lazySeq is a sequence that step computes from fn and source. Once it is
// realized, step is nil and source is the result, as seq returns it.
type lazySeq struct {
	mark
	step       func(in *Interp, fn, source Value) Value
	fn, source Value
}

// intRange is a range of at least one integer.
type intRange struct {
	mark
	start, step int64
	count       int
}

// view is the items, at least one, of a vector, string or table from a position on.
type view struct {
	mark
	coll Value
	at   int
}

func (in *Interp) cons(first, rest Value) *list {
	in.alloc(objectSize)
	l := &list{first: first, rest: rest}
	switch r := rest.(type) {
	case nil, emptyList:
		l.rest, l.count = emptyList{}, 1
	case *list:
		if r.count > 0 {
			l.count = r.count + 1
		}
	case *lazySeq:
	default:
		if l.rest = in.seq(rest); l.rest == nil {
			l.rest = emptyList{}
		}
	}
	return l
}

func (in *Interp) list(items ...Value) Value {
	var l Value = emptyList{}
	for i := len(items) - 1; i >= 0; i-- {
		l = in.cons(items[i], l)
	}
	return l
}

// seqOf is a compact sequence of many items.
func (in *Interp) seqOf(items []Value) Value { return orEmpty(in.seq(in.vector(items...))) }

func orEmpty(s Value) Value {
	if s == nil {
		return emptyList{}
	}
	return s
}

func (in *Interp) lazy(step func(in *Interp, fn, source Value) Value, fn, source Value) *lazySeq {
	in.alloc(objectSize)
	return &lazySeq{step: step, fn: fn, source: source}
}

func stepForward(_ *Interp, _, source Value) Value { return source }

// realize loops while one lazy sequence yields another, so that a long chain of
// them takes neither stack nor memory.
func (in *Interp) realize(l *lazySeq) Value {
	held := in.push(2)
	held.slots[0] = l
	var v Value
	for inner := l; ; {
		in.spend(1)
		held.slots[1] = inner
		v = inner.step(in, inner.fn, inner.source)
		inner.step, inner.fn, inner.source = stepForward, nil, v
		l.step, l.source = stepForward, v
		if inner, _ = v.(*lazySeq); inner == nil || inner.step == nil {
			break
		}
	}
	l.source, l.step = in.seq(v), nil
	in.pop(held)
	return l.source
}

// seq returns nil if coll is empty, and else a *list, *intRange or *view.
func (in *Interp) seq(coll Value) Value {
	switch c := coll.(type) {
	case nil, emptyList:
		return nil
	case *list, *intRange, *view:
		return coll
	case *lazySeq:
		if c.step == nil {
			return c.source
		}
		return in.realize(c)
	case *vector, *str, *table:
		return in.viewFrom(coll, 0)
	case *transient:
		return in.viewFrom(c.coll, 0)
	case *queue:
		return in.viewFrom(c.items, c.front)
	}
	panic(in.fail(classArgument, "expected a collection, got %s", in.describe(coll)))
}

func (in *Interp) viewFrom(coll Value, at int) Value {
	var end int
	switch c := coll.(type) {
	case *vector:
		end = c.count
	case *str:
		end = len(c.text)
	case *table:
		at, end = in.nextEntry(c, at), c.end()
	}
	if at >= end {
		return nil
	}
	in.alloc(objectSize)
	return &view{coll: coll, at: at}
}

// item returns the first item of v, and the position of the next.
func (v *view) item(in *Interp) (item Value, next int) {
	switch c := v.coll.(type) {
	case *vector:
		return c.at(v.at), v.at + 1
	case *str:
		r, size := utf8.DecodeRuneInString(c.text[v.at:])
		return char(r), v.at + size
	}
	t := v.coll.(*table)
	key, value := t.entryAt(v.at)
	if t.isSet {
		return key, v.at + 1
	}
	return in.vector(key, value), v.at + 1
}

// uncons splits coll into its first item and the rest, if it has any items.
func (in *Interp) uncons(coll Value) (first, rest Value, ok bool) {
	switch s := in.seq(coll).(type) {
	case *list:
		return s.first, s.rest, true
	case *intRange:
		return s.start, in.intRange(s.start+s.step, s.step, s.count-1), true
	case *view:
		first, next := s.item(in)
		return first, orEmpty(in.viewFrom(s.coll, next)), true
	}
	return nil, emptyList{}, false
}

func (in *Interp) first(coll Value) Value {
	if v, ok := coll.(*vector); ok && v.count > 0 {
		return v.at(0)
	}
	switch s := in.seq(coll).(type) {
	case *list:
		return s.first
	case *intRange:
		return s.start
	case *view:
		first, _ := s.item(in)
		return first
	}
	return nil
}

func (in *Interp) rest(coll Value) Value {
	_, rest, _ := in.uncons(coll)
	return rest
}

func (in *Interp) intRange(start, step int64, count int) Value {
	if count <= 0 {
		return emptyList{}
	}
	in.alloc(objectSize)
	return &intRange{start: start, step: step, count: count}
}

// rangeCount counts from start up or down to end, by a step that is not zero.
func rangeCount(start, end, step int64) int {
	if start == end || (start < end) != (step > 0) {
		return 0
	}
	distance, stride := uint64(end-start), uint64(step)
	if step < 0 {
		distance, stride = -distance, -stride
	}
	return int(min((distance-1)/stride+1, math.MaxInt))
}

// walk iterates over the collection in a frame's slot. It moves the slot along a
// sequence as it goes, so that the items behind it become garbage.
func (in *Interp) walk(slot *Value) func(yield func(Value) bool) {
	return func(yield func(Value) bool) { in.walkWith(slot, yield) }
}

// items is walk for a collection that is in no slot of the caller's. What the
// loop's body holds is released when the loop ends.
func (in *Interp) items(coll Value) func(yield func(Value) bool) {
	return func(yield func(Value) bool) {
		held := in.hold(coll)
		in.walkWith(&held.slots[0], yield)
		in.pop(held)
	}
}

func (in *Interp) walkWith(slot *Value, yield func(Value) bool) {
	for {
		switch s := in.seq(*slot).(type) {
		case *list:
			*slot = s
			if in.spend(1); !yield(s.first) {
				return
			}
			*slot = s.rest
			continue
		case *intRange:
			for i := range s.count {
				if in.spend(1); !yield(s.start + int64(i)*s.step) {
					return
				}
			}
		case *view:
			in.walkView(*s, yield)
		}
		return
	}
}

func (in *Interp) walkView(v view, yield func(Value) bool) {
	for more := true; more; {
		item, next := v.item(in)
		if in.spend(1); !yield(item) {
			return
		}
		switch c := v.coll.(type) {
		case *vector:
			more = next < c.count
		case *str:
			more = next < len(c.text)
		case *table:
			next = in.nextEntry(c, next)
			more = next < c.end()
		}
		v.at = next
	}
}

// knownCount returns the size of a collection that need not be walked for it.
func knownCount(coll Value) (int, bool) {
	switch c := coll.(type) {
	case nil, emptyList:
		return 0, true
	case *vector:
		return c.count, true
	case *table:
		return c.count, true
	case *str:
		return c.length(), true
	case *transient:
		return knownCount(c.coll)
	case *queue:
		return c.items.count - c.front, true
	case *intRange:
		return c.count, true
	case *list:
		return int(c.count), c.count > 0
	case *view:
		if v, ok := c.coll.(*vector); ok {
			return v.count - c.at, true
		}
	}
	return 0, false
}
