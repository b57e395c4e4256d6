package rules

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

func placement() *Rule {
	return &Rule{
		Name: "placement",
		Doc: "Only the base of the chain implements a port over a kernel handle, and every other link holds the next. " +
			"Restricted packages have listed importers, and what is pinned to a module stays there.",
		Reason: "With one place that reaches the kernel and one that reaches a provider, nothing goes unmetered or unrecorded.",
		inPackage: func(p *pass) {
			checkLinks(p)
			checkRestricted(p)
			checkPinned(p)
		},
	}
}

func checkLinks(p *pass) {
	set, chain := p.ports(), p.policy.Ports.Chain.Texts()
	handles := p.handles()
	for _, impl := range p.implementations(set) {
		if p.inTest(impl.pos) || slices.Contains(p.module.Decl.Doubles.Texts(), impl.symbol) {
			continue
		}
		if handle := p.handleOf(impl.typ, set, handles); handle != nil && !p.policy.Ports.OverKernel.HasPackage(p.dir) {
			p.report(impl.pos, fmt.Sprintf("%s implements %s over the kernel handle %s", impl.symbol, impl.port, short(handle)),
				"call the next host in the chain, and leave the kernel to its base")
		}
		holdsNext := false
		walkParts(impl.typ, func(part types.Type) bool {
			holdsNext = holdsNext || types.IsInterface(part) && set.implementedBy(part) != ""
			return true
		})
		if i := slices.Index(chain, impl.symbol); i >= 0 && i < len(chain)-1 && !holdsNext {
			p.report(impl.pos, impl.symbol+" holds no next host, so it is a second base", "keep the next host in a field and call it")
		}
	}
}

// handles returns the kernel's opaque types: its interfaces, and its structs
// with an unexported field. The rest is plain data.
func (p *pass) handles() []types.Type {
	var handles []types.Type
	for _, pkg := range reachable(p.tree, p.Pkg) {
		if dir, _ := p.tree.Name(pkg.Path()); !p.policy.Ports.Handles.HasPackage(dir) {
			continue
		}
		for _, name := range typeNames(pkg) {
			s, isStruct := name.Type().Underlying().(*types.Struct)
			if types.IsInterface(name.Type()) || isStruct && slices.ContainsFunc(slices.Collect(s.Fields()), isUnexported) {
				handles = append(handles, name.Type())
			}
		}
	}
	return handles
}

func isUnexported(field *types.Var) bool { return !field.Exported() }

// handleOf returns a handle that t holds, that fits an interface which t holds,
// or that t's methods use. It returns nil if there is none.
func (p *pass) handleOf(t types.Type, set portSet, handles []types.Type) (found types.Type) {
	visit := func(part types.Type) bool {
		named := namedOf(part)
		if named != nil {
			// Neither a foreign type nor the next link is a way to the kernel.
			if named.Obj().Pkg() == nil || !resolve(p.tree, named.Obj().Pkg().Path()).own || part != t && set.implementedBy(part) != "" {
				return named.TypeArgs().Len() > 0
			}
			part = named.Origin()
		}
		iface, _ := part.Underlying().(*types.Interface)
		for _, handle := range handles {
			if found == nil && (part == handle || iface != nil && implements(handle, iface)) {
				found = handle
			}
		}
		return found == nil
	}
	walkParts(t, visit)
	for _, file := range p.productFiles() {
		ast.PreorderStack(file, nil, func(n ast.Node, stack []ast.Node) bool {
			decl := enclosingFunc(stack)
			if e, ok := n.(ast.Expr); ok && decl != nil && decl.Recv.NumFields() > 0 {
				recv := namedOf(p.typeOf(decl.Recv.List[0].Type))
				if recv == nil || recv.Origin() != t {
					return false
				}
				visit(deref(p.typeOf(e)))
			}
			return found == nil
		})
	}
	return found
}

// walkParts visits t and, while visit returns true, the types that it is made of.
func walkParts(t types.Type, visit func(types.Type) bool) {
	seen := map[types.Type]bool{}
	var walk func(types.Type)
	walk = func(t types.Type) {
		if t = types.Unalias(t); seen[t] {
			return
		}
		if seen[t] = true; !visit(t) {
			return
		}
		switch u := t.Underlying().(type) {
		case *types.Struct:
			for field := range u.Fields() {
				walk(field.Type())
			}
		case *types.Signature:
			for result := range u.Results().Variables() {
				walk(result.Type())
			}
		case interface{ Elem() types.Type }:
			walk(u.Elem())
		}
	}
	walk(t)
}

func checkRestricted(p *pass) {
	for pos, target := range p.imports(p.productFiles()) {
		for _, r := range p.policy.Restricted {
			if target.own && r.Packages.HasPackage(target.name) && !r.Packages.HasPackage(p.dir) && !r.Importers.HasPackage(p.dir) {
				p.report(pos, fmt.Sprintf("%s may not import %s: %s", p.dir, target.name, r.Reason),
					"go through "+strings.Join(r.Importers.Texts(), " or "), p.dir, target.name)
			}
		}
	}
}

func checkPinned(p *pass) {
	for _, pin := range p.policy.Pinned {
		if !pin.NeverIn.HasPackage(p.dir) {
			continue
		}
		check := func(name *ast.Ident) {
			if pin.Words.Any(func(word string) bool { return strings.Contains(strings.ToLower(name.Name), word) }) {
				p.report(name.Pos(), fmt.Sprintf("%s does not belong in %s: %s", name.Name, p.dir, pin.Reason),
					"put it beside "+strings.Join(pin.Symbols.Texts(), " and "))
			}
		}
		for _, file := range p.productFiles() {
			check(file.Name)
			for n := range ast.Preorder(file) {
				if spec, ok := n.(*ast.TypeSpec); ok {
					check(spec.Name)
				}
			}
		}
	}
}
