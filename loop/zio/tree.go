package zio

// tree is a persistent weight-balanced search tree, for sorted maps and sets.
type tree struct {
	mark
	count       int32
	key, value  Value
	left, right *tree
}

func (n *tree) size() int {
	if n == nil {
		return 0
	}
	return int(n.count)
}

func (n *tree) weight() int { return n.size() + 1 }

func (n *tree) at(i int) *tree {
	for i != n.left.size() {
		if i < n.left.size() {
			n = n.left
		} else {
			i, n = i-n.left.weight(), n.right
		}
	}
	return n
}

func (in *Interp) withTree(t *table, root *tree) *table {
	next := in.copyTable(t)
	next.tree, next.count = root, root.size()
	return next
}

// joined returns a node with the key and value of entry.
func (in *Interp) joined(left, entry, right *tree) *tree {
	in.alloc(objectSize)
	return &tree{count: int32(left.size() + 1 + right.size()), key: entry.key, value: entry.value, left: left, right: right}
}

// balanced is joined for sides that one insertion or removal may have tipped.
func (in *Interp) balanced(left, entry, right *tree) *tree {
	switch {
	case right.weight() > 3*left.weight():
		inner := right.left
		if inner.weight() < 2*right.right.weight() {
			return in.joined(in.joined(left, entry, inner), right, right.right)
		}
		return in.joined(in.joined(left, entry, inner.left), inner, in.joined(inner.right, right, right.right))
	case left.weight() > 3*right.weight():
		inner := left.right
		if inner.weight() < 2*left.left.weight() {
			return in.joined(left.left, left, in.joined(inner, entry, right))
		}
		return in.joined(in.joined(left.left, left, inner.left), inner, in.joined(inner.right, entry, right))
	}
	return in.joined(left, entry, right)
}

func (in *Interp) treeLookup(t *table, key, fallback Value) Value {
	for n := t.tree; n != nil; {
		switch order := in.order(t.comparator, key, n.key); {
		case order < 0:
			n = n.left
		case order > 0:
			n = n.right
		default:
			return n.value
		}
	}
	return fallback
}

func (in *Interp) treePut(t *table, n *tree, key, value Value) *tree {
	if n == nil {
		return in.joined(nil, &tree{key: key, value: value}, nil)
	}
	switch order := in.order(t.comparator, key, n.key); {
	case order < 0:
		return in.balanced(in.treePut(t, n.left, key, value), n, n.right)
	case order > 0:
		return in.balanced(n.left, n, in.treePut(t, n.right, key, value))
	case t.isSet:
		return n
	}
	return in.joined(n.left, &tree{key: n.key, value: value}, n.right)
}

func (in *Interp) treeRemove(t *table, n *tree, key Value) *tree {
	if n == nil {
		return nil
	}
	switch order := in.order(t.comparator, key, n.key); {
	case order < 0:
		return in.balanced(in.treeRemove(t, n.left, key), n, n.right)
	case order > 0:
		return in.balanced(n.left, n, in.treeRemove(t, n.right, key))
	case n.right == nil:
		return n.left
	}
	return in.balanced(n.left, n.right.at(0), in.withoutFirst(n.right))
}

func (in *Interp) withoutFirst(n *tree) *tree {
	if n.left == nil {
		return n.right
	}
	return in.balanced(in.withoutFirst(n.left), n, n.right)
}
