package zio

import (
	"cmp"
	"strconv"
	"strings"
)

// closure is a function made by fn, with the values of its free variables.
type closure struct {
	mark
	*function
	captured []Value
}

type function struct {
	name    string
	arities []*arity // the variadic one, if any, is last
	unit    *unit
}

type arity struct {
	params   int // not counting the one after &
	variadic bool
	slots    int
	cost     int
	body     node
}

// many is the max of a builtin that takes any number of arguments.
const many = -1

// builtin is a function written in Go. Its arguments are the slots of its frame,
// which it may overwrite but not keep. What it holds is released on return.
type builtin struct {
	name     string
	min, max int
	run      func(in *Interp, args []Value) Value
	fromHost bool
}

func (b *builtin) accepts(n int) bool { return n >= b.min && (n <= b.max || b.max == many) }

// again is what recur evaluates to, once it has set its loop's slots.
type again struct{}

// prepare pushes the frame for a call with n arguments, which the caller then
// stores in its first slots. For a closure it also picks the arity.
func (in *Interp) prepare(callee Value, n int) (*frame, *arity) {
	if c, ok := callee.(*closure); ok {
		for _, a := range c.arities {
			if a.params == n || a.variadic && a.params < n {
				f := in.push(max(n, a.slots))
				f.closure = c
				return f, a
			}
		}
	}
	f := in.push(n + 1)
	f.slots[n] = callee
	return f, nil
}

// invoke runs a prepared call and pops its frame.
func (in *Interp) invoke(f *frame, a *arity, n int) (result Value) {
	if a == nil {
		result = in.runOther(f.slots[n], f.slots[:n])
		in.pop(f)
		return result
	}
	if a.variadic && n > a.params {
		rest := in.list(f.slots[a.params:n]...)
		clear(f.slots[a.params:n])
		f.slots[a.params] = rest
	}
	for {
		in.spend(a.cost)
		if result = a.body(f); !is[again](result) {
			in.pop(f)
			return result
		}
	}
}

func (in *Interp) call(callee Value, args ...Value) Value { return in.callAt(nil, callee, args...) }

func (in *Interp) callAt(at *site, callee Value, args ...Value) Value {
	f, a := in.prepare(callee, len(args))
	for i, arg := range args { //nolint:staticcheck // for so few, faster than copy
		f.slots[i] = arg
	}
	f.site = at
	return in.invoke(f, a, len(args))
}

// runOther calls anything but a closure with a fitting arity.
func (in *Interp) runOther(callee Value, args []Value) Value {
	n := len(args)
	in.spend(1 + n/4)
	switch c := callee.(type) {
	case *builtin:
		if !c.accepts(n) {
			panic(in.wrongArity(c.name, n, countRange(c.min, c.max)))
		}
		return c.run(in, args)
	case *closure:
		panic(in.wrongArity(c.name, n, c.counts()))
	case *global:
		return in.call(in.valueOf(c, nil), args...)
	case *transient:
		return in.call(c.coll, args...)
	case *queue:
		if n == 0 { // Clojure lets a static field be written as a call: (PersistentQueue/EMPTY)
			return c
		}
	case *keyword, *symbol, *table, *vector:
		if n != 1 && (n != 2 || is[*vector](c)) {
			panic(in.fail(classArity, "%s was called as a function with %d arguments; a lookup takes one", in.describe(c), n))
		}
		if is[*vector](c) {
			return in.nth(&callee, in.asInt(args[0]), missing{})
		}
		if is[*table](c) {
			return in.get(c, args[0], optional(args, 1))
		}
		return in.get(args[0], c, optional(args, 1))
	}
	panic(in.mismatch("a function at the head of the call", callee))
}

func (in *Interp) wrongArity(name string, got int, takes string) *Error {
	return in.fail(classArity, "wrong number of arguments (%d) passed to %s, which takes %s", got, cmp.Or(name, "fn"), takes)
}

// counts lists the numbers of arguments that fn takes.
func (fn *function) counts() string {
	var counts []string
	for _, a := range fn.arities {
		most := a.params
		if a.variadic {
			most = many
		}
		counts = append(counts, countRange(a.params, most))
	}
	return strings.Join(counts, " or ")
}

func countRange(least, most int) string {
	switch most {
	case least:
		return strconv.Itoa(least)
	case many:
		return strconv.Itoa(least) + " or more"
	}
	return strconv.Itoa(least) + " to " + strconv.Itoa(most)
}

// optional returns the i'th argument, or nil if there is none.
func optional(args []Value, i int) Value {
	if i < len(args) {
		return args[i]
	}
	return nil
}
