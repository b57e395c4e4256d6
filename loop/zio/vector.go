package zio

const (
	chunkBits = 4
	chunkSize = 1 << chunkBits
	chunkMask = chunkSize - 1
)

// vector is a persistent vector: a trie of full chunks, and a tail of the last
// 1 to chunkSize items. Its methods return the changed vector by value, so that
// a table can embed one.
type vector struct {
	mark
	shift      uint8 // how many index bits lie below root
	count      int
	root, tail *chunk
}

// chunk is a leaf with items or a branch with children. A tail may have more
// items than a vector that shares it uses: the first vector to append to a tail
// does so in place.
type chunk struct {
	mark
	items    []Value
	children []*chunk
}

func (in *Interp) vector(items ...Value) *vector {
	var v vector
	for len(items) > 0 {
		n := min(len(items), chunkSize)
		v = v.withTail(in, in.leaf(items[:n], n))
		items = items[n:]
	}
	return v.boxed(in)
}

func (v vector) boxed(in *Interp) *vector {
	in.alloc(objectSize)
	v.mark = mark{}
	return &v
}

func (in *Interp) leaf(items []Value, room int) *chunk {
	in.alloc(objectSize + room*slotSize)
	return &chunk{items: append(make([]Value, 0, room), items...)}
}

func (v *vector) tailStart() int { return max(v.count-1, 0) &^ chunkMask }

func (v *vector) leafAt(i int) *chunk {
	if i >= v.tailStart() {
		return v.tail
	}
	c := v.root
	for shift := v.shift; shift > 0; shift -= chunkBits {
		c = c.children[i>>shift&chunkMask]
	}
	return c
}

func (v *vector) at(i int) Value { return v.leafAt(i).items[i&chunkMask] }

func (v vector) append(in *Interp, item Value) vector {
	used := v.count & chunkMask
	if used == 0 {
		room := chunkSize
		if v.count == 0 {
			room = 4
		}
		return v.withTail(in, in.leaf([]Value{item}, room))
	}
	if used != len(v.tail.items) || used == cap(v.tail.items) {
		v.tail = in.leaf(v.tail.items[:used], min(2*used, chunkSize))
	}
	v.tail.items = append(v.tail.items, item)
	v.count++
	return v
}

// withTail moves v's tail, which is full or absent, into the trie and starts another.
func (v vector) withTail(in *Interp, tail *chunk) vector {
	if v.count > 0 {
		start := v.tailStart()
		if start == chunkSize<<v.shift {
			v.root, v.shift = &chunk{children: []*chunk{v.root}}, v.shift+chunkBits
		}
		v.root = in.withLeaf(v.root, v.shift, start, v.tail)
	}
	v.tail, v.count = tail, v.count+len(tail.items)
	return v
}

// withLeaf copies the path from c down to item i, and puts leaf at its end.
func (in *Interp) withLeaf(c *chunk, shift uint8, i int, leaf *chunk) *chunk {
	if shift == 0 {
		return leaf
	}
	var old []*chunk
	if c != nil {
		old = c.children
	}
	at := i >> shift & chunkMask
	in.alloc(objectSize + 8*chunkSize)
	children := make([]*chunk, max(len(old), at+1))
	copy(children, old)
	children[at] = in.withLeaf(children[at], shift-chunkBits, i, leaf)
	return &chunk{children: children}
}

func (v vector) set(in *Interp, i int, item Value) vector {
	used := min(v.count-i&^chunkMask, chunkSize)
	leaf := in.leaf(v.leafAt(i).items[:used], used)
	leaf.items[i&chunkMask] = item
	if i >= v.tailStart() {
		v.tail = leaf
	} else {
		v.root = in.withLeaf(v.root, v.shift, i, leaf)
	}
	return v
}

// dropLast leaves the trie as it is: a later append overwrites the stale leaf.
func (v vector) dropLast() vector {
	if v.count == 1 {
		return vector{}
	}
	v.tail = v.leafAt(v.count - 2)
	v.count--
	return v
}
