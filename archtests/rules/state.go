package rules

import (
	"fmt"
	"go/token"
	"go/types"
)

func state() *Rule {
	return &Rule{
		Name:      "state",
		Doc:       "By its field types, checkpoint state can hold only refs, cursors, counters and versions.",
		Reason:    "Content belongs in the journal, once. In a checkpoint it would grow with the run and escape redaction.",
		inPackage: checkState,
	}
}

func checkState(p *pass) {
	for _, symbol := range p.policy.State.Types.Texts() {
		if obj := lookup(p.tree, p.Pkg, symbol); obj != nil && obj.Pkg() == p.Pkg {
			checkStatePart(p, obj.Name(), obj.Type(), obj.Pos(), map[types.Type]bool{})
		}
	}
}

func checkStatePart(p *pass, path string, t types.Type, pos token.Pos, enclosing map[types.Type]bool) {
	named, ok := types.Unalias(t).(*types.Named)
	if enclosing[t] || ok && p.policy.State.Leaves.Has(symbolOf(p.tree, named.Obj())) {
		return
	}
	enclosing[t] = true
	defer delete(enclosing, t)
	switch u := t.Underlying().(type) {
	case *types.Struct:
		for field := range u.Fields() {
			if field.Pkg() == p.Pkg {
				pos = field.Pos()
			}
			checkStatePart(p, path+"."+field.Name(), field.Type(), pos, enclosing)
		}
		return
	case *types.Slice:
		checkStatePart(p, path+"[]", u.Elem(), pos, enclosing)
		return
	case *types.Array:
		checkStatePart(p, path+"[]", u.Elem(), pos, enclosing)
		return
	case *types.Basic:
		switch u.Kind() {
		case types.Bool, types.Int, types.Int64, types.Uint, types.Uint64: // narrower integers are bytes and runes
			return
		}
	}
	p.report(pos, fmt.Sprintf("%s is of type %s, which can hold content", path, short(t)), "keep a ref to the content, or an int")
}
