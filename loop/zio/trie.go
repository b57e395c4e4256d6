package zio

import (
	"math/bits"
	"slices"
)

// trie is a table's index, from a hash to a cell. Each level uses chunkBits of
// the hash, and stores only the branches that are present.
//
// A table checks the key in any cell that its index names, so entries that are
// not its own do no harm. That lets the newest table of a lineage add entries in
// place. Any other change starts a new lineage, and copies the nodes that it touches.
type trie struct {
	mark
	present  uint32
	owner    *lineage
	branches []branch
}

// lineage is a series of tables, each made by adding a key to the one before.
type lineage struct{ nextCell int }

// branch is a child, or else one hash and its cell.
type branch struct {
	child *trie
	hash  uint64
	cell  int
}

func (t *trie) place(hash uint64, shift uint8) (bit uint32, at int) {
	bit = 1 << (hash >> shift & chunkMask)
	return bit, bits.OnesCount32(t.present & (bit - 1))
}

func (t *trie) find(hash uint64) int {
	for shift := uint8(0); ; shift += chunkBits {
		bit, at := t.place(hash, shift)
		if t.present&bit == 0 {
			return -1
		}
		b := &t.branches[at]
		if t = b.child; t == nil {
			if b.hash != hash {
				return -1
			}
			return b.cell
		}
	}
}

// indexed returns an index that also leads from hash to cell.
func (in *Interp) indexed(root *trie, hash uint64, cell int) *trie {
	owner := root.owner
	if owner == nil || owner.nextCell != cell || root.find(hash) >= 0 {
		owner = &lineage{}
	}
	owner.nextCell = cell + 2
	return in.withBranch(root, owner, 0, branch{hash: hash, cell: cell})
}

func (in *Interp) withBranch(t *trie, owner *lineage, shift uint8, entry branch) *trie {
	if t.owner != owner {
		in.alloc(objectSize + slotSize*len(t.branches))
		t = &trie{present: t.present, owner: owner, branches: slices.Clone(t.branches)}
	}
	bit, at := t.place(entry.hash, shift)
	if t.present&bit == 0 {
		in.alloc(slotSize)
		t.present, t.branches = t.present|bit, slices.Insert(t.branches, at, entry)
		return t
	}
	child := t.branches[at].child
	if old := t.branches[at]; child == nil && old.hash != entry.hash {
		child = in.withBranch(&trie{}, owner, shift+chunkBits, old)
	}
	if child != nil {
		entry = branch{child: in.withBranch(child, owner, shift+chunkBits, entry)}
	}
	t.branches[at] = entry
	return t
}
