package rules

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/halter-run/halter/archtests/tree"
)

// reachable returns from and those of our packages that it imports, directly or not.
func reachable(t *tree.Tree, from *types.Package) []*types.Package {
	found := []*types.Package{from}
	for i := 0; i < len(found); i++ {
		for _, pkg := range found[i].Imports() {
			if _, own := t.Name(pkg.Path()); own && !slices.Contains(found, pkg) {
				found = append(found, pkg)
			}
		}
	}
	return found
}

// lookup returns one of our symbols, or nil if from cannot see it.
func lookup(t *tree.Tree, from *types.Package, symbol string) types.Object {
	dir, rest, _ := strings.Cut(symbol, ".")
	name, member, hasMember := strings.Cut(rest, ".")
	for _, pkg := range reachable(t, from) {
		if pkg.Path() != t.ImportPath(dir) {
			continue
		}
		obj := pkg.Scope().Lookup(name)
		if obj != nil && hasMember {
			obj, _, _ = types.LookupFieldOrMethod(obj.Type(), true, pkg, member)
		}
		return obj
	}
	return nil
}

// symbolOf returns what the policy calls obj, or "" if obj is local.
func symbolOf(t *tree.Tree, obj types.Object) string {
	if obj == nil || obj.Pkg() == nil {
		return ""
	}
	pkg, _ := t.Name(obj.Pkg().Path())
	if obj.Parent() == obj.Pkg().Scope() {
		return pkg + "." + obj.Name()
	}
	if owner := ownerOf(obj); owner != nil {
		return pkg + "." + owner.Name() + "." + obj.Name()
	}
	return ""
}

// ownerOf returns the named type that declares a method or a field.
func ownerOf(obj types.Object) types.Object {
	if fn, ok := obj.(*types.Func); ok && fn.Signature().Recv() != nil {
		if named := namedOf(fn.Signature().Recv().Type()); named != nil {
			return named.Obj()
		}
	}
	if field, ok := obj.(*types.Var); ok && field.IsField() {
		for _, owner := range typeNames(obj.Pkg()) {
			if s, ok := owner.Type().Underlying().(*types.Struct); ok && slices.Contains(slices.Collect(s.Fields()), field.Origin()) {
				return owner
			}
		}
	}
	return nil
}

// typeNames returns the types that pkg defines at its top level.
func typeNames(pkg *types.Package) []*types.TypeName {
	var names []*types.TypeName
	for _, name := range pkg.Scope().Names() {
		if obj, ok := pkg.Scope().Lookup(name).(*types.TypeName); ok && !obj.IsAlias() {
			names = append(names, obj)
		}
	}
	return names
}

// namedOf returns the named type that t is or points to, or nil.
func namedOf(t types.Type) *types.Named {
	named, _ := deref(t).(*types.Named)
	return named
}

func deref(t types.Type) types.Type {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t = pointer.Elem()
	}
	return types.Unalias(t)
}

// implements reports whether t, or a pointer to it, has every method of iface.
// Unlike types.Implements, it says no for a type that a type error left unknown.
func implements(t types.Type, iface *types.Interface) bool {
	for want := range iface.Methods() {
		if !hasMethod(t, want) {
			return false
		}
	}
	return iface.NumMethods() > 0
}

func hasMethod(t types.Type, want *types.Func) bool {
	obj, _, _ := types.LookupFieldOrMethod(t, true, want.Pkg(), want.Name())
	method, ok := obj.(*types.Func)
	return ok && types.Identical(method.Type(), want.Type())
}

// typeOf returns the type of e, which is invalid if a type error left it unknown.
func (p *pass) typeOf(e ast.Expr) types.Type {
	if t := p.TypesInfo.TypeOf(e); t != nil {
		return t
	}
	return types.Typ[types.Invalid]
}

// short spells a type as the package's own code would.
func short(t types.Type) string { return types.TypeString(t, (*types.Package).Name) }

// enclosingFunc returns the function declaration that a stack of nodes is in, or nil.
func enclosingFunc(stack []ast.Node) *ast.FuncDecl {
	if len(stack) < 2 {
		return nil
	}
	decl, _ := stack[1].(*ast.FuncDecl)
	return decl
}
