package rules

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
)

func strategies() *Rule {
	return &Rule{
		Name: "strategies",
		Doc: "Each strategy of the planner is sealed. The executor, with all that it calls, takes only the planner " +
			"from a family and only calls a strategy's methods.",
		Reason:    "New behaviour must be a strategy, so that the executor stays small and a family's description stays true.",
		inPackage: checkStrategies,
	}
}

// composition is the family, the planner and the planner's strategies.
type composition struct {
	family, planner types.Type
	strategies      []types.Type
}

func checkStrategies(p *pass) {
	subjects := p.policy.Strategies
	family, planner := lookup(p.tree, p.Pkg, subjects.Family), lookup(p.tree, p.Pkg, subjects.Planner)
	if family == nil || planner == nil {
		return
	}
	c := composition{family: family.Type(), planner: planner.Type()}
	home := planner.Pkg() == p.Pkg
	if fields, ok := c.planner.Underlying().(*types.Struct); ok {
		for field := range fields.Fields() {
			if sealed(field.Type()) {
				c.strategies = append(c.strategies, field.Type())
			} else if home {
				p.report(field.Pos(), "the strategy "+field.Name()+" is not sealed", "make it an interface whose methods are all unexported")
			}
		}
	}
	if !home {
		checkForgeries(p, c)
	} else if executor := lookup(p.tree, p.Pkg, subjects.Executor); executor != nil {
		for _, decl := range p.calledFrom(executor) {
			ast.PreorderStack(decl, nil, func(n ast.Node, stack []ast.Node) bool {
				e, ok := n.(ast.Expr)
				if !ok {
					return true
				}
				what := c.misuse(p, e, stack[len(stack)-1])
				if what != "" {
					p.report(e.Pos(), "the executor "+what, "put the decision in a method of a strategy")
				}
				return what == ""
			})
		}
	}
}

func sealed(t types.Type) bool {
	iface, ok := t.Underlying().(*types.Interface)
	return ok && iface.NumMethods() > 0 && !slices.ContainsFunc(slices.Collect(iface.Methods()), (*types.Func).Exported)
}

// checkForgeries finds the one way through a seal: embedding a sealed type.
func checkForgeries(p *pass, c composition) {
	for _, file := range p.Files {
		for n := range ast.Preorder(file) {
			if s, ok := n.(*ast.StructType); ok && c.isStrategy(p.typeOf(s)) {
				p.report(s.Pos(), "this struct forges a strategy by embedding", "write the strategy in its own package, beside the others")
			}
		}
	}
}

func (c composition) isStrategy(t types.Type) bool {
	return slices.ContainsFunc(c.strategies, func(s types.Type) bool { return implements(t, s.Underlying().(*types.Interface)) })
}

// misuse says how an expression lets the executor tell families or strategies apart, or returns "".
func (c composition) misuse(p *pass, e ast.Expr, parent ast.Node) string {
	tv, known := p.TypesInfo.Types[e]
	if !known {
		return ""
	}
	t := deref(tv.Type)
	selector, selected := parent.(*ast.SelectorExpr)
	switch {
	case c.isStrategy(t) && !types.IsInterface(t):
		return "names the concrete strategy " + short(t)
	case !tv.IsValue():
	case c.isStrategy(t) && !selected:
		return fmt.Sprintf("uses a %s other than by calling it", short(t))
	case c.isStrategy(t):
		if method, ok := p.typeOf(selector).(*types.Signature); ok && method.Results().Len() == 1 && isText(method.Results().At(0).Type()) {
			return fmt.Sprintf("asks a %s for a name", short(t))
		}
	case t == c.family && selected:
		if deref(p.typeOf(selector)) != c.planner {
			return "reads " + selector.Sel.Name + " of a family"
		}
	case (t == c.family || t == c.planner) && !selected && !p.keepsItsType(e, parent):
		return fmt.Sprintf("compares or converts a %s", short(t))
	}
	return ""
}

func isText(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsString != 0
}

// keepsItsType reports whether e is merely handed on, to a place of its own type.
func (p *pass) keepsItsType(e ast.Expr, parent ast.Node) bool {
	var to types.Type
	switch parent := parent.(type) {
	case *ast.KeyValueExpr:
		if parent.Value == e {
			to = p.typeOf(parent.Key)
		}
	case *ast.AssignStmt:
		to = p.typeOf(parent.Lhs[max(slices.Index(parent.Rhs, e), 0)])
	case *ast.CallExpr:
		if sig, ok := p.typeOf(parent.Fun).(*types.Signature); ok && !sig.Variadic() && sig.Params().Len() == len(parent.Args) {
			to = sig.Params().At(slices.Index(parent.Args, e)).Type()
		}
	}
	return to != nil && types.Identical(to, p.typeOf(e))
}

// calledFrom returns the declarations of root and of every function of the
// package that it refers to, directly or not. A strategy's methods are behind an
// interface, and so are not among them.
func (p *pass) calledFrom(root types.Object) []*ast.FuncDecl {
	decls := map[types.Object]*ast.FuncDecl{}
	for _, file := range p.productFiles() {
		for _, d := range file.Decls {
			if decl, ok := d.(*ast.FuncDecl); ok {
				decls[p.TypesInfo.Defs[decl.Name]] = decl
			}
		}
	}
	var found []*ast.FuncDecl
	add := func(obj types.Object) {
		if fn, ok := obj.(*types.Func); ok && decls[fn.Origin()] != nil && !slices.Contains(found, decls[fn.Origin()]) {
			found = append(found, decls[fn.Origin()])
		}
	}
	add(root)
	for i := 0; i < len(found); i++ {
		for n := range ast.Preorder(found[i]) {
			if name, ok := n.(*ast.Ident); ok {
				add(p.TypesInfo.Uses[name])
			}
		}
	}
	return found
}
