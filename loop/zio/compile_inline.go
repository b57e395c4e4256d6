package zio

// Integer arithmetic and comparisons are compiled to nodes that hand int64s to
// each other, so that no intermediate result is allocated. In every other case,
// and on overflow, these nodes call the ordinary builtin.

// intNode computes n if its value is an integer, and other if it is not.
type intNode func(f *frame) (n int64, other Value, ok bool)

func unbox(v Value) (int64, Value, bool) {
	n, ok := v.(int64)
	return n, v, ok
}

func (e expr) asInteger() intNode {
	if e.integer != nil {
		return e.integer
	}
	run := e.run
	return func(f *frame) (int64, Value, bool) { return unbox(run(f)) }
}

// asOperand returns an integer constant as it is, which saves a call, and
// anything else as a node.
func (e expr) asOperand() (int64, intNode) {
	if !e.literal {
		return 0, e.asInteger()
	}
	n, _, _ := e.integer(nil)
	return n, nil
}

func (e expr) asTest() func(*frame) bool {
	if e.test != nil {
		return e.test
	}
	run := e.run
	return func(f *frame) bool { return truthy(run(f)) }
}

func testExpr(test func(*frame) bool) expr {
	return expr{test: test, run: func(f *frame) Value { return test(f) }}
}

func (c *compiler) inline(b *builtin, args []Value) (expr, bool) {
	if len(args) == 1 {
		switch b.name {
		case "not":
			test := c.compile(args[0], nil).asTest()
			return testExpr(func(f *frame) bool { return !test(f) }), true
		case "inc":
			return c.inline(c.in.library.builtins["+"], []Value{args[0], int64(1)})
		case "dec":
			return c.inline(c.in.library.builtins["-"], []Value{args[0], int64(1)})
		case "zero?":
			return c.inline(c.in.library.builtins["=="], []Value{args[0], int64(0)})
		case "pos?":
			return c.inline(c.in.library.builtins[">"], []Value{args[0], int64(0)})
		case "neg?":
			return c.inline(c.in.library.builtins["<"], []Value{args[0], int64(0)})
		}
	}
	op, holds := operatorNamed(b.name), relationNamed(b.name)
	if len(args) != 2 || op == 0 && holds == 0 {
		return expr{}, false
	}
	left, right := c.compile(args[0], nil), c.compile(args[1], nil)
	call := &binaryCall{builtin: b, site: c.site, right: right.run}
	if op != 0 {
		return call.arithmetic(op, left.asInteger(), right), true
	}
	return call.comparison(holds, left.asInteger(), right), true
}

// binaryCall is the way out of an inlined operation.
type binaryCall struct {
	builtin *builtin
	site    *site
	right   node
}

// finish calls the builtin, first computing y if it is missing.
func (b *binaryCall) finish(f *frame, x, y Value) Value {
	callee := f.in.push(2)
	callee.slots[0] = x
	if is[missing](y) {
		y = b.right(f)
	}
	callee.slots[1], callee.site = y, b.site
	v := b.builtin.run(f.in, callee.slots)
	f.in.pop(callee)
	return v
}

func (b *binaryCall) arithmetic(op operator, left intNode, second expr) expr {
	literal, right := second.asOperand()
	integer := func(f *frame) (int64, Value, bool) {
		x, other, ok := left(f)
		if !ok {
			return unbox(b.finish(f, other, missing{}))
		}
		y := literal
		if right != nil {
			y, other, ok = right(f)
		}
		if ok {
			if n, exact := op.onInts(x, y); exact {
				return n, nil, true
			}
			other = y
		}
		return unbox(b.finish(f, x, other))
	}
	return expr{integer: integer, run: func(f *frame) Value {
		n, other, ok := integer(f)
		if ok {
			return n
		}
		return other
	}}
}

func (b *binaryCall) comparison(holds relation, left intNode, second expr) expr {
	literal, right := second.asOperand()
	return testExpr(func(f *frame) bool {
		x, other, ok := left(f)
		if !ok {
			return truthy(b.finish(f, other, missing{}))
		}
		y := literal
		if right != nil {
			y, other, ok = right(f)
		}
		if !ok {
			return truthy(b.finish(f, x, other))
		}
		return holds&relate(x, y) != 0
	})
}
