package zio

import (
	"cmp"
	"slices"
)

// closureMaker is a compiled fn form.
type closureMaker struct {
	function *function
	captures []*local
}

func (m closureMaker) make(f *frame) Value {
	f.in.alloc(objectSize + slotSize*len(m.captures))
	c := &closure{function: m.function, captured: make([]Value, len(m.captures))}
	m.capture(f, c)
	return c
}

func (m closureMaker) capture(f *frame, c *closure) {
	for i, l := range m.captures {
		c.captured[i] = l.read(f)
	}
}

func (c *compiler) fnForm(args []Value, _ *target) expr {
	if is[*symbol](args[0]) {
		return expr{run: c.namedFunction(args).make}
	}
	return expr{run: c.function("", nil, args).make}
}

// namedFunction compiles (name [params] body...), in which name is the function itself.
func (c *compiler) namedFunction(forms []Value) closureMaker {
	name := c.plainName(optional(forms, 0))
	return c.function(name, &local{name: name, slot: -1, read: func(f *frame) Value { return f.closure }}, forms[1:])
}

func (c *compiler) function(name string, self *local, forms []Value) closureMaker {
	inner := &compiler{in: c.in, module: c.module, unit: c.unit, name: cmp.Or(name, c.name, "fn"), site: c.site, outer: c}
	fn := &function{name: name, unit: c.unit}
	if !isSeq(optional(forms, 0)) {
		forms = []Value{c.in.list(forms...)}
	}
	for _, form := range forms {
		inner.scope, inner.slots = scope{locals: self}, 0
		a := inner.arity(c.in.collect(form))
		if slices.ContainsFunc(fn.arities, func(b *arity) bool { return a.variadic == b.variadic && (a.variadic || a.params == b.params) }) {
			panic(c.malformed("two bodies of this function take the same number of arguments"))
		}
		fn.arities = append(fn.arities, a)
	}
	slices.SortStableFunc(fn.arities, func(a, b *arity) int { return oneIf(a.variadic) - oneIf(b.variadic) })
	return closureMaker{fn, inner.captures}
}

func (c *compiler) arity(forms []Value) *arity {
	params := c.in.collect(expect[*vector](c.in, optional(forms, 0), "a vector of parameters, such as [x y]"))
	a := &arity{params: len(params)}
	if i := slices.IndexFunc(params, func(p Value) bool { return isSymbol(p, "&") }); i >= 0 {
		if i != len(params)-2 {
			panic(c.malformed("& must be followed by exactly one parameter"))
		}
		a.params, a.variadic, params = i, true, slices.Delete(params, i, i+1)
	}
	self := target{returns: true}
	var patterns, wholes []Value
	for _, param := range params {
		whole := c.nameFor(param)
		self.slots = append(self.slots, c.declare(whole))
		if whole != param {
			patterns, wholes = append(patterns, param), append(wholes, whole)
		}
	}
	a.body, a.cost = c.repeatable(patterns, wholes, c.withConditions(forms[1:]), &self)
	a.slots = c.slots
	return a
}

// withConditions turns a leading {:pre [...] :post [...]} into assertions.
func (c *compiler) withConditions(body []Value) []Value {
	if len(body) < 2 || !is[*table](body[0]) {
		return body
	}
	return []Value{c.in.form("clojure.core/with-conditions", body...)}
}

func (c *compiler) letfnForm(args []Value, tail *target) expr {
	specs := c.in.collect(expect[*vector](c.in, args[0], "a vector of functions"))
	first := c.used
	for _, spec := range specs {
		c.declare(c.in.first(spec))
	}
	makers := make([]closureMaker, len(specs))
	for i, spec := range specs {
		makers[i] = c.namedFunction(c.in.collect(spec))
	}
	body := c.body(args[1:], tail).run
	return expr{run: func(f *frame) Value {
		for i, m := range makers {
			f.slots[first+i] = m.make(f)
		}
		for i, m := range makers { // again, now that they all exist
			m.capture(f, f.slots[first+i].(*closure))
		}
		return body(f)
	}}
}

func (c *compiler) varForm(args []Value, _ *target) expr {
	return constant(c.in.resolve(c.module, expect[*symbol](c.in, args[0], "a name").name))
}

func (c *compiler) definable(form Value) *global {
	return c.in.declare(c.module, expect[*symbol](c.in, form, "a name to define").name)
}

func (c *compiler) defForm(args []Value, _ *target) expr {
	g := c.definable(args[0])
	if len(args) == 1 {
		return constant(g)
	}
	if len(args) == 3 && !is[*str](args[1]) {
		panic(c.malformed("def takes one value; define a function with defn"))
	}
	return defining(g, false, c.compile(args[len(args)-1], nil).run)
}

func (c *compiler) defnForm(args []Value, _ *target) expr { return c.defineFunction(args, false) }

func (c *compiler) defmacroForm(args []Value, _ *target) expr { return c.defineFunction(args, true) }

func (c *compiler) defineFunction(args []Value, macro bool) expr {
	g, forms := c.definable(args[0]), args[1:]
	for len(forms) > 1 && (is[*str](forms[0]) || is[*table](forms[0])) { // a doc string, attributes
		forms = forms[1:]
	}
	return defining(g, macro, c.function(g.name, nil, forms).make)
}

func defining(g *global, macro bool, value node) expr {
	return expr{run: func(f *frame) Value {
		g.value, g.macro = value(f), macro
		return g
	}}
}

// bindingForm gives globals of this module other values while its body runs.
func (c *compiler) bindingForm(args []Value, _ *target) expr {
	var globals []*global
	var steps []assignment
	for pairs := c.bindings(args[0]); len(pairs) > 0; pairs = pairs[2:] {
		name := expect[*symbol](c.in, pairs[0], "a name").name
		g := c.in.resolve(c.module, name)
		if g.module != c.module || !g.declared {
			panic(c.malformed("binding can only change what this module has defined, and %s is not such a name", name))
		}
		globals = append(globals, g)
		steps = append(steps, assignment{c.newSlot(), c.compile(pairs[1], nil).run})
	}
	exchange := func(f *frame) Value {
		for i, g := range globals {
			g.value, f.slots[steps[i].slot] = f.slots[steps[i].slot], g.value
		}
		return nil
	}
	body := finishing(c.body(args[1:], nil).run, exchange)
	return expr{run: assigning(steps, func(f *frame) Value {
		exchange(f)
		return body(f)
	})}
}
