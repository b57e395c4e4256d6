package zio

// mark is embedded in every heap value, so that a census counts it once.
type mark struct{ epoch uint32 }

func (m *mark) visit(epoch uint32) (first bool) {
	first, m.epoch = m.epoch != epoch, epoch
	return first
}

type marked interface{ visit(epoch uint32) bool }

// census measures what a program can reach. It looks at the program's own values
// and never at Go's collector, so its answer is deterministic. It keeps a list
// of work, since data may be deeper than any stack.
type census struct {
	epoch   uint32
	bytes   int
	pending []Value
}

func (in *Interp) liveBytes() int {
	in.epoch++
	c := census{epoch: in.epoch}
	in.top.child = nil // idle frames may have large slot arrays
	for f := in.top; f != nil; f = f.parent {
		c.bytes += objectSize
		c.slots(f.slots)
		if f.closure != nil {
			c.reach(f.closure)
		}
	}
	for _, g := range in.globals {
		c.bytes += 2*objectSize + len(g.name)
		c.reach(g.value)
	}
	for len(c.pending) > 0 {
		last := len(c.pending) - 1
		v := c.pending[last]
		c.pending = c.pending[:last]
		c.measure(v)
	}
	return c.bytes
}

func (c *census) reach(values ...Value) {
	for _, v := range values {
		if m, ok := v.(marked); ok && m.visit(c.epoch) {
			c.pending = append(c.pending, v)
		}
	}
}

func (c *census) slots(values []Value) {
	c.bytes += slotSize * cap(values)
	c.reach(values...)
}

// reachAll is reach for pointers that may be nil.
func reachAll[T any](c *census, pointers ...*T) {
	for _, p := range pointers {
		if p != nil {
			c.reach(p)
		}
	}
}

func (c *census) measure(v Value) {
	c.bytes += objectSize
	switch v := v.(type) {
	case *str:
		c.bytes += len(v.text)
	case *keyword:
		c.bytes += len(v.name)
	case *symbol:
		c.bytes += len(v.name)
	case *regex:
		c.bytes += v.bytes()
	case *box:
		c.reach(v.value)
	case *transient:
		c.reach(v.coll)
	case *queue:
		c.reach(v.items)
	case *reduced:
		c.reach(v.value)
	case *delay:
		c.reach(v.thunk, v.value)
	case *exception:
		c.bytes += objectSize + v.errorSize()
		c.reach(v.message, v.data, v.cause)
	case *list:
		c.reach(v.rest, v.first)
	case *lazySeq:
		c.reach(v.source, v.fn)
	case *view:
		c.reach(v.coll)
	case *vector:
		reachAll(c, v.root, v.tail)
	case *chunk:
		c.bytes += 8 * cap(v.children)
		c.slots(v.items)
		reachAll(c, v.children...)
	case *table:
		c.reach(v.comparator)
		reachAll(c, v.cells.root, v.cells.tail)
		reachAll(c, v.index)
		reachAll(c, v.tree)
	case *trie:
		c.bytes += slotSize * len(v.branches)
		for _, b := range v.branches {
			reachAll(c, b.child)
		}
	case *tree:
		c.reach(v.key, v.value)
		reachAll(c, v.left, v.right)
	case *closure:
		c.slots(v.captured)
		c.reach(v.unit)
	case *unit:
		c.bytes += v.bytes
		c.reach(v.forms...)
	case *buffer:
		c.bytes += v.paid
		c.reach(v.values...)
	}
}
