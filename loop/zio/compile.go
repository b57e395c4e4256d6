package zio

import "strings"

// node is compiled code: it computes a value in its function's frame.
type node func(f *frame) Value

// expr is a compiled form. Some forms can also answer without making a Value.
type expr struct {
	run     node
	test    func(f *frame) bool
	integer intNode
	literal bool // an integer constant
}

// unit accounts for the code of one top-level form, which the census cannot see
// into: its size, and the forms that its constants come from.
type unit struct {
	mark
	bytes int
	forms []Value
}

const (
	nodeSize = 256
	// nodesPerFuel prices a pass through a function's or loop's body by its size.
	nodesPerFuel = 8
	// nestingPerFrame is how deep nodes may call each other without a frame. It
	// ties the Go stack's size to the depth limit.
	nestingPerFrame = 12
)

// compiler compiles one function, or one top-level form.
type compiler struct {
	in     *Interp
	module *module
	unit   *unit
	name   string
	site   *site // the nearest enclosing form that has a position

	outer    *compiler
	captures []*local // outer's locals that this function uses
	scope
	slots   int // the most that were in use at once
	nodes   int
	nesting int
}

// scope is the locals in sight, innermost first, and the slots that they use.
type scope struct {
	locals *local
	used   int
}

type local struct {
	name string
	slot int  // or -1
	read node // how to get it
	next *local
}

// target is where a recur goes. Forms in tail position are compiled with one.
type target struct {
	slots []int
	// returns is set if the position is also the last of the function. A call
	// there empties the caller's slots, which lets go of the head of a sequence
	// that the caller hands on.
	returns bool
}

// eval compiles and runs one top-level form.
func (in *Interp) eval(m *module, form Value) Value {
	f := in.hold(form)
	defer in.pop(f)
	c := &compiler{in: in, module: m, unit: &unit{forms: []Value{form}}}
	f.slots[0] = c.unit
	// Each form of a top-level do runs before the next is compiled, so that it
	// may define a macro.
	if l, ok := form.(*list); ok && isSymbol(l.first, "do") {
		var result Value
		for item := range in.items(l.rest) {
			result = in.eval(m, item)
		}
		return result
	}
	body := c.compile(form, nil).run
	return in.call(&closure{function: &function{unit: c.unit, arities: []*arity{{slots: c.slots, cost: 1, body: body}}}})
}

func (c *compiler) compile(form Value, tail *target) expr {
	in, outerSite := c.in, c.site
	if span := spanOf(form); span != nil {
		c.site = &site{span: span, function: c.name}
	}
	held := in.hold(form)
	if c.site != nil {
		held.site = &site{span: c.site.span, function: c.name, alone: true}
	}
	in.alloc(nodeSize)
	c.unit.bytes += nodeSize
	c.nodes++
	c.nesting++
	e := c.dispatch(form, tail)
	if c.nesting%nestingPerFrame == 0 {
		e = framed(e.run)
	}
	c.nesting--
	c.site = outerSite
	in.pop(held)
	return e
}

func spanOf(form Value) *Span {
	switch f := form.(type) {
	case *list:
		return f.span
	case *symbol:
		return f.span
	}
	return nil
}

func framed(run node) expr {
	return expr{run: func(f *frame) Value {
		extra := f.in.push(0)
		v := run(f)
		f.in.pop(extra)
		return v
	}}
}

func (c *compiler) dispatch(form Value, tail *target) expr {
	in := c.in
	switch f := form.(type) {
	case *symbol:
		return c.variable(f.name)
	case *vector:
		return c.collection(in.subforms(f), (*Interp).vectorOf)
	case *table:
		if f.comparator == nil {
			isSet := f.isSet
			return c.collection(in.subforms(f), func(in *Interp, items []Value) Value { return in.tableLiteral(isSet, items) })
		}
	}
	if !isSeq(form) || in.seq(form) == nil {
		return constant(form)
	}
	items := in.collect(form)
	head, args := items[0], items[1:]
	if name, ok := c.freeName(head); ok {
		if e, ok := c.special(strings.TrimPrefix(name, coreName+"/"), args, tail); ok {
			return e
		}
	}
	if s, ok := head.(*symbol); ok && c.lookup(s.name) == nil {
		g := in.follow(in.resolve(c.module, s.name))
		if g.macro {
			expansion := in.call(in.valueOf(g, nil), args...)
			c.unit.forms = append(c.unit.forms, expansion)
			return c.compile(expansion, tail)
		}
		if b, ok := g.value.(*builtin); ok && g.module == in.core {
			return c.builtinCall(b, args, tail)
		}
	}
	return c.call(c.compile(head, nil).run, args, tail)
}

// freeName returns the name of a symbol that may mean a special form, because
// the program has not given it a meaning of its own.
func (c *compiler) freeName(head Value) (string, bool) {
	s, ok := head.(*symbol)
	if !ok {
		return "", false
	}
	if isPrimitive(s.name) {
		return s.name, true
	}
	g := c.module.globals[s.name]
	return s.name, c.lookup(s.name) == nil && (g == nil || !g.declared && g.target == nil)
}

func constant(v Value) expr {
	e := expr{run: func(*frame) Value { return v }}
	if n, ok := v.(int64); ok {
		e.integer, e.literal = func(*frame) (int64, Value, bool) { return n, nil, true }, true
	}
	return e
}

func (c *compiler) variable(name string) expr {
	if l := c.lookup(name); l != nil {
		e := expr{run: l.read}
		if slot := l.slot; slot >= 0 {
			e.integer = func(f *frame) (int64, Value, bool) { return unbox(f.slots[slot]) }
		}
		return e
	}
	g, at := c.in.resolve(c.module, name), c.site
	if c.in.follow(g).macro {
		panic(c.malformed("%s is a macro, so it cannot be passed as a value; wrap it in fn", name))
	}
	return expr{run: func(f *frame) Value {
		if v := g.value; !is[missing](v) {
			return v
		}
		return f.in.valueOf(g, at)
	}}
}

// lookup finds a local, capturing it if it is an enclosing function's.
func (c *compiler) lookup(name string) *local {
	steps := len(c.captures)
	defer func() { c.in.spend(steps / nodesPerFuel) }()
	for l := c.locals; l != nil; l = l.next {
		if steps++; l.name == name {
			return l
		}
	}
	if c.outer == nil {
		return nil
	}
	i := 0
	for i < len(c.captures) && c.captures[i].name != name {
		i++
	}
	if i == len(c.captures) {
		outer := c.outer.lookup(name)
		if outer == nil {
			return nil
		}
		c.in.alloc(nodeSize)
		c.unit.bytes += nodeSize
		c.captures = append(c.captures, outer)
	}
	return &local{name: name, slot: -1, read: func(f *frame) Value { return f.closure.captured[i] }}
}

func (c *compiler) newSlot() int {
	c.used++
	c.slots = max(c.slots, c.used)
	return c.used - 1
}

// declare brings a new local into sight, and returns its slot.
func (c *compiler) declare(name Value) int {
	slot := c.newSlot()
	c.locals = &local{name: c.plainName(name), slot: slot, next: c.locals, read: func(f *frame) Value { return f.slots[slot] }}
	return slot
}

func (c *compiler) plainName(form Value) string {
	s := expect[*symbol](c.in, form, "a name to bind")
	if namespace, name := splitName(s.name); namespace != "" {
		panic(c.malformed("cannot bind the qualified name %s; inside a syntax-quote, write %s#", s.name, name))
	}
	return s.name
}

func (c *compiler) malformed(format string, args ...any) *Error {
	return c.in.fail(classRuntime, format, args...)
}

func (c *compiler) compileAll(forms []Value) []node {
	nodes := make([]node, len(forms))
	for i, form := range forms {
		nodes[i] = c.compile(form, nil).run
	}
	return nodes
}

func (in *Interp) vectorOf(items []Value) Value { return in.vector(items...) }

func (c *compiler) collection(items []Value, build func(*Interp, []Value) Value) expr {
	if len(items) == 0 {
		return constant(build(c.in, nil))
	}
	return c.directCall(build, c.compileAll(items), nil)
}

// directCall calls Go code whose number of arguments is known to be right.
func (c *compiler) directCall(run func(*Interp, []Value) Value, args []node, tail *target) expr {
	at, last := c.site, tail != nil && tail.returns
	return expr{run: func(f *frame) Value {
		in := f.in
		callee := in.push(len(args))
		for i, arg := range args {
			callee.slots[i] = arg(f)
		}
		if callee.site = at; last {
			f.clear()
		}
		in.spend(1)
		v := run(in, callee.slots)
		in.pop(callee)
		return v
	}}
}

func (c *compiler) builtinCall(b *builtin, args []Value, tail *target) expr {
	if e, ok := c.inline(b, args); ok {
		return e
	}
	if b.accepts(len(args)) {
		return c.directCall(b.run, c.compileAll(args), tail)
	}
	return c.call(constant(b).run, args, tail)
}

func (c *compiler) call(head node, forms []Value, tail *target) expr {
	args, at, last := c.compileAll(forms), c.site, tail != nil && tail.returns
	return expr{run: func(f *frame) Value {
		callee, a := f.in.prepare(head(f), len(args))
		for i, arg := range args {
			callee.slots[i] = arg(f)
		}
		if callee.site = at; last {
			f.clear()
		}
		return f.in.invoke(callee, a, len(args))
	}}
}
