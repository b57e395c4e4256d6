package zio

// isPrimitive reports whether Clojure keeps name for itself: such a name cannot
// be shadowed, and a syntax-quote leaves it unqualified.
func isPrimitive(name string) bool {
	switch name {
	case "quote", "var", "if", "do", "def", "fn*", "let*", "loop*", "recur", "try", "catch", "finally", "new", "&":
		return true
	}
	return false
}

// specialForm compiles a form that is not a call.
type specialForm struct {
	min, max int
	usage    string
	compile  func(c *compiler, args []Value, tail *target) expr
}

func specialNamed(name string) specialForm {
	switch name {
	case "quote":
		return specialForm{1, 1, "form", func(_ *compiler, args []Value, _ *target) expr { return constant(args[0]) }}
	case "var":
		return specialForm{1, 1, "name", (*compiler).varForm}
	case "if":
		return specialForm{2, 3, "test then else?", (*compiler).ifForm}
	case "do":
		return specialForm{0, many, "", (*compiler).body}
	case "and":
		return specialForm{0, many, "", func(c *compiler, args []Value, tail *target) expr { return c.shortCircuit(false, args, tail) }}
	case "or":
		return specialForm{0, many, "", func(c *compiler, args []Value, tail *target) expr { return c.shortCircuit(true, args, tail) }}
	case "let", "let*":
		return specialForm{1, many, "[name value ...] body...", (*compiler).letForm}
	case "loop", "loop*":
		return specialForm{1, many, "[name value ...] body...", (*compiler).loopForm}
	case "recur":
		return specialForm{0, many, "", (*compiler).recurForm}
	case "fn", "fn*":
		return specialForm{1, many, "name? [params] body...", (*compiler).fnForm}
	case "letfn":
		return specialForm{1, many, "[(name [params] body...) ...] body...", (*compiler).letfnForm}
	case "def":
		return specialForm{1, 3, "name doc? value", (*compiler).defForm}
	case "defn", "defn-":
		return specialForm{2, many, "name doc? [params] body...", (*compiler).defnForm}
	case "defmacro":
		return specialForm{2, many, "name doc? [params] body...", (*compiler).defmacroForm}
	case "binding":
		return specialForm{1, many, "[name value ...] body...", (*compiler).bindingForm}
	case "try":
		return specialForm{0, many, "", (*compiler).tryForm}
	case "new":
		return specialForm{1, many, "Exception message?", (*compiler).newForm}
	case "ns":
		return specialForm{1, many, "name (:require ...)...", (*compiler).nsForm}
	case "require":
		return specialForm{1, many, "'[module :as alias :refer [name ...]]", (*compiler).requireForm}
	case "load":
		return specialForm{1, 1, "path", (*compiler).loadForm}
	}
	return specialForm{}
}

func (c *compiler) special(name string, args []Value, tail *target) (expr, bool) {
	form := specialNamed(name)
	if form.compile == nil {
		return expr{}, false
	}
	if len(args) < form.min || form.max != many && len(args) > form.max {
		panic(c.malformed("%s has %d arguments here; write (%[1]s %[3]s)", name, len(args), form.usage))
	}
	outer := c.scope
	e := form.compile(c, args, tail)
	c.scope = outer
	return e, true
}

func (c *compiler) ifForm(args []Value, tail *target) expr {
	test := c.compile(args[0], nil).asTest()
	then, otherwise := c.compile(args[1], tail).run, c.compile(optional(args, 2), tail).run
	return expr{run: func(f *frame) Value {
		if test(f) {
			return then(f)
		}
		return otherwise(f)
	}}
}

func (c *compiler) body(forms []Value, tail *target) expr {
	if len(forms) <= 1 {
		return c.compile(optional(forms, 0), tail)
	}
	effects, last := c.compileAll(forms[:len(forms)-1]), c.compile(forms[len(forms)-1], tail).run
	return expr{run: func(f *frame) Value {
		for _, effect := range effects {
			effect(f)
		}
		return last(f)
	}}
}

// shortCircuit compiles or, which stops at a true value, and and, at a false one.
func (c *compiler) shortCircuit(stopAt bool, forms []Value, tail *target) expr {
	if len(forms) == 0 {
		if stopAt {
			return constant(nil)
		}
		return constant(true)
	}
	tests, last := c.compileAll(forms[:len(forms)-1]), c.compile(forms[len(forms)-1], tail).run
	return expr{run: func(f *frame) Value {
		for _, test := range tests {
			if v := test(f); truthy(v) == stopAt {
				return v
			}
		}
		return last(f)
	}}
}

type assignment struct {
	slot  int
	value node
}

// assigning returns a node that makes the assignments, and then runs body.
func assigning(steps []assignment, body node) node {
	if len(steps) == 0 {
		return body
	}
	return func(f *frame) Value {
		for _, step := range steps {
			f.slots[step.slot] = step.value(f)
		}
		return body(f)
	}
}

func (c *compiler) bindings(form Value) []Value {
	pairs := c.in.collect(expect[*vector](c.in, form, "a vector of bindings, such as [x 1]"))
	if len(pairs)%2 != 0 {
		panic(c.malformed("each name in a vector of bindings needs one value"))
	}
	return pairs
}

func (c *compiler) letForm(args []Value, tail *target) expr {
	var steps []assignment
	for pairs := c.bindings(args[0]); len(pairs) > 0; pairs = pairs[2:] {
		steps = c.bind(steps, pairs[0], pairs[1])
	}
	return expr{run: assigning(steps, c.body(args[1:], tail).run)}
}

func (c *compiler) loopForm(args []Value, tail *target) expr {
	var start []assignment
	loop := target{returns: tail != nil && tail.returns}
	var patterns, wholes []Value
	for pairs := c.bindings(args[0]); len(pairs) > 0; pairs = pairs[2:] {
		whole := c.nameFor(pairs[0])
		start = c.bind(start, whole, pairs[1])
		loop.slots = append(loop.slots, c.locals.slot)
		if whole != pairs[0] {
			start = c.bind(start, pairs[0], whole)
			patterns, wholes = append(patterns, pairs[0]), append(wholes, whole)
		}
	}
	body, cost := c.repeatable(patterns, wholes, args[1:], &loop)
	at := c.site
	return expr{run: assigning(start, func(f *frame) Value {
		for in := f.in; ; {
			if in.fuel -= cost; in.fuel < 0 {
				here := in.enter(at)
				in.refuel()
				in.pop(here)
			}
			if v := body(f); !is[again](v) {
				return v
			}
		}
	})}
}

// repeatable compiles the body of a loop or function, which first takes the
// wholes apart by their patterns, and prices one pass through it.
func (c *compiler) repeatable(patterns, wholes, forms []Value, tail *target) (body node, cost int) {
	before := c.nodes
	var steps []assignment
	for i, pattern := range patterns {
		steps = c.bind(steps, pattern, wholes[i])
	}
	body = assigning(steps, c.body(forms, tail).run)
	return body, 1 + (c.nodes-before)/nodesPerFuel
}

func (c *compiler) recurForm(args []Value, tail *target) expr {
	if tail == nil {
		panic(c.malformed("recur must be the last thing that its loop or function does, and cannot leave a try"))
	}
	if len(args) != len(tail.slots) {
		panic(c.malformed("recur has %d arguments here, but its loop or function binds %d", len(args), len(tail.slots)))
	}
	if len(args) == 0 {
		return constant(again{})
	}
	// No slot may change before the last value is known, so the others wait in spare slots.
	slots, n, spare := tail.slots, len(args)-1, c.used
	for range n {
		c.newSlot()
	}
	values := c.compileAll(args)
	return expr{run: func(f *frame) Value {
		waiting := f.slots[spare : spare+n]
		for i := range waiting {
			waiting[i] = values[i](f)
		}
		f.slots[slots[n]] = values[n](f)
		for i, v := range waiting {
			f.slots[slots[i]] = v
		}
		return again{}
	}}
}
