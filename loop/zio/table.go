package zio

// smallTable is the number of entries up to which a scan beats an index.
const smallTable = 8

// table is a persistent map, or a set whose values are its keys. It keeps
// insertion order or, if it has a comparator, sorted order.
type table struct {
	mark
	isSet bool
	count int

	// In insertion order, cells holds keys and values by turns, with missing{}
	// for a removed key, and index leads from a hash to its cell.
	cells vector
	first int // no entry before this one is left
	index *trie

	comparator Value
	tree       *tree
}

// missing stands where there is no value, nil being one.
type missing struct{}

func (in *Interp) asMap(v Value) *table {
	if v == nil {
		return &table{}
	}
	if t, ok := v.(*table); ok && !t.isSet {
		return t
	}
	panic(in.mismatch("a map", v))
}

func (t *table) constructor() string {
	if t.isSet {
		return "clojure.core/hash-set"
	}
	return "clojure.core/hash-map"
}

func (t *table) emptied() *table { return &table{isSet: t.isSet, comparator: t.comparator} }

// filled adds items to t: members of a set, or a map's keys and values by turns.
func (in *Interp) filled(t *table, items []Value) *table {
	if !t.isSet && len(items)%2 != 0 {
		panic(in.fail(classArgument, "no value is given for the key %s", in.preview(items[len(items)-1], 60)))
	}
	for i := 0; i < len(items); i++ {
		key := items[i]
		if !t.isSet {
			i++
		}
		t = in.put(t, key, items[i])
	}
	return t
}

func (in *Interp) tableLiteral(isSet bool, items []Value) *table {
	t := in.filled(&table{isSet: isSet}, items)
	if isSet && t.count < len(items) || !isSet && 2*t.count < len(items) {
		panic(in.fail(classArgument, "this %s has a duplicate key", typeName(t)))
	}
	return t
}

// locate returns the cell of key, or -1 and the hash to index it under. Keys
// whose hashes collide take the following hashes, as in open addressing.
func (in *Interp) locate(t *table, key Value) (cell int, free uint64) {
	if t.index == nil {
		for cell := 0; cell < t.cells.count; cell += 2 {
			if in.equal(key, t.cells.at(cell)) {
				return cell, 0
			}
		}
		return -1, 0
	}
	reusable := false
	for hash := in.hash(key); ; hash++ {
		cell := t.index.find(hash)
		if !reusable {
			free = hash
		}
		if cell < 0 {
			return -1, free
		}
		if cell >= t.cells.count || is[missing](t.cells.at(cell)) {
			reusable = true
		} else if in.equal(key, t.cells.at(cell)) {
			return cell, 0
		}
		in.spend(1)
	}
}

// lookup returns the value of key in t, or fallback.
func (in *Interp) lookup(t *table, key, fallback Value) Value {
	if t.comparator != nil {
		return in.treeLookup(t, key, fallback)
	}
	if cell, _ := in.locate(t, key); cell >= 0 {
		return t.cells.at(cell + 1)
	}
	return fallback
}

func (in *Interp) copyTable(t *table) *table {
	in.alloc(2 * objectSize)
	next := *t
	next.mark = mark{}
	return &next
}

func (in *Interp) put(t *table, key, value Value) *table {
	if t.comparator != nil {
		return in.withTree(t, in.treePut(t, t.tree, key, value))
	}
	cell, free := in.locate(t, key)
	if cell >= 0 && t.isSet {
		return t
	}
	next := in.copyTable(t)
	if cell >= 0 {
		next.cells = t.cells.set(in, cell+1, value)
		return next
	}
	next.cells = t.cells.append(in, key).append(in, value)
	next.count++
	if t.index != nil {
		next.index = in.indexed(t.index, free, t.cells.count)
	} else if next.cells.count > 2*smallTable {
		next.index = &trie{}
		for cell := 0; cell < next.cells.count; cell += 2 {
			if key := next.cells.at(cell); !is[missing](key) {
				_, free := in.locate(next, key)
				next.index = in.indexed(next.index, free, cell)
			}
		}
	}
	return next
}

func (in *Interp) remove(t *table, key Value) *table {
	if t.comparator != nil {
		return in.withTree(t, in.treeRemove(t, t.tree, key))
	}
	cell, _ := in.locate(t, key)
	if cell < 0 {
		return t
	}
	next := in.copyTable(t)
	next.cells = t.cells.set(in, cell, missing{})
	next.cells.leafAt(cell).items[(cell+1)&chunkMask] = nil // set has just copied this leaf
	next.count--
	next.first = in.nextEntry(next, next.first)
	if next.cells.count <= 4*next.count {
		return next
	}
	compact := t.emptied()
	for key, value := range in.entries(next) {
		compact = in.put(compact, key, value)
	}
	return compact
}

// end is the position after t's last entry.
func (t *table) end() int { return max(t.count, t.cells.count/2) }

// nextEntry returns the first position from i on that has an entry, or the end.
func (in *Interp) nextEntry(t *table, i int) int {
	for i = max(i, t.first); 2*i < t.cells.count && is[missing](t.cells.at(2*i)); i++ {
		in.spend(1)
	}
	return i
}

func (t *table) entryAt(i int) (key, value Value) {
	if t.comparator != nil {
		n := t.tree.at(i)
		return n.key, n.value
	}
	return t.cells.at(2 * i), t.cells.at(2*i + 1)
}

func (in *Interp) entries(t *table) func(yield func(key, value Value) bool) {
	return func(yield func(key, value Value) bool) {
		for i := in.nextEntry(t, 0); i < t.end() && yield(t.entryAt(i)); i = in.nextEntry(t, i+1) {
			in.spend(1)
		}
	}
}
