package zio

// frame holds a call's arguments and locals, or values that Go code is working
// on. Frames are reused: each keeps the one above it as its child.
type frame struct {
	in            *Interp
	slots         []Value
	closure       *closure
	site          *site // the form that made this call; nil for the library's
	parent, child *frame
	depth         int
}

// site is a form of the program's own, as errors and host bindings see it.
type site struct {
	span     *Span
	function string
	// alone ends a stack here: the forms around one that is being compiled are no calls.
	alone bool
}

func (in *Interp) push(slots int) *frame {
	f := in.top.child
	if f == nil || cap(f.slots) < slots {
		f = in.growStack(slots)
	}
	f.slots = f.slots[:slots]
	in.top = f
	return f
}

func (in *Interp) growStack(slots int) *frame {
	if limit := in.config.Limits.Depth; in.top.depth >= limit {
		panic(in.halt(KindDepth, "too deep: calls or data are nested more than %d levels; look for a recursion that never ends, or use loop and recur", limit))
	}
	slots = max(slots, 4)
	in.alloc(objectSize + slots*slotSize)
	if in.top.child == nil {
		in.top.child = &frame{in: in, parent: in.top, depth: in.top.depth + 1}
	}
	in.top.child.slots = make([]Value, slots)
	return in.top.child
}

// pop releases f and every frame above it.
func (in *Interp) pop(f *frame) { in.unwindTo(f.parent) }

func (in *Interp) unwindTo(base *frame) {
	for f := in.top; f.depth > base.depth; f = f.parent {
		f.clear()
		f.closure, f.site = nil, nil
		in.top = f.parent
	}
}

func (f *frame) clear() {
	for i := len(f.slots) - 1; i >= 0; i-- { // for so few, faster than the builtin
		f.slots[i] = nil
	}
}

// hold keeps v in a new frame. Recursion in Go holds a value at each level,
// which puts it under the depth limit.
func (in *Interp) hold(v Value) *frame {
	f := in.push(1)
	f.slots[0] = v
	return f
}

// enter pushes a frame that gives errors a position.
func (in *Interp) enter(at *site) *frame {
	f := in.push(0)
	f.site = at
	return f
}
