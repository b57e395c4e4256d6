package zio

import "slices"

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
	v := vector{count: len(items)}
	full, tail := items[:v.tailStart()], items[v.tailStart():]
	if len(tail) > 0 {
		v.tail = in.leaf(tail, len(tail))
	}
	if len(full) > 0 {
		for chunkSize<<v.shift < len(full) {
			v.shift += chunkBits
		}
		v.root = in.subtree(full, v.shift)
	}
	return v.boxed(in)
}

func (in *Interp) subtree(items []Value, shift uint8) *chunk {
	if shift == 0 {
		return in.leaf(items, chunkSize)
	}
	c := in.fork(nil)
	for part := range slices.Chunk(items, 1<<shift) {
		c.children = append(c.children, in.subtree(part, shift-chunkBits))
	}
	return c
}

func (v vector) boxed(in *Interp) *vector {
	in.alloc(objectSize)
	v.mark = mark{}
	return &v
}

// withArray lets a chunk and its array be one allocation.
type withArray[A any] struct {
	chunk
	array A
}

func (in *Interp) leaf(items []Value, room int) *chunk {
	in.alloc(objectSize + room*slotSize)
	switch {
	case room <= 2:
		c := new(withArray[[2]Value])
		c.items = append(c.array[:0:room], items...)
		return &c.chunk
	case room == chunkSize:
		c := new(withArray[[chunkSize]Value])
		c.items = append(c.array[:0], items...)
		return &c.chunk
	}
	return &chunk{items: append(make([]Value, 0, room), items...)}
}

// fork returns a branch with room for chunkSize children.
func (in *Interp) fork(children []*chunk) *chunk {
	in.alloc(objectSize + 8*chunkSize)
	c := new(withArray[[chunkSize]*chunk])
	c.children = append(c.array[:0], children...)
	return &c.chunk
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
	c = in.fork(old)
	c.children = c.children[:max(len(old), at+1)]
	c.children[at] = in.withLeaf(c.children[at], shift-chunkBits, i, leaf)
	return c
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
