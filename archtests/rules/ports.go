package rules

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/halter-run/halter/archtests/policy"
	"github.com/halter-run/halter/archtests/tree"
)

func ports() *Rule {
	return &Rule{
		Name: "ports",
		Doc: "Ports are defined in one package and never aliased, copied or re-exported. Each type that " +
			"implements one is declared, with its place in the chain or as a test double.",
		Reason:    "Every effect of a loop crosses a port, so an unknown implementation is a way around the hooks or the kernel.",
		inPackage: checkPorts,
	}
}

// portSet is the interfaces that the host embeds.
type portSet []*types.Named

// ports returns no port if the package cannot see them, and so cannot spell their methods.
func (p *pass) ports() portSet {
	host := lookup(p.tree, p.Pkg, p.policy.Ports.Host)
	if host == nil {
		return nil
	}
	var set portSet
	if iface, ok := host.Type().Underlying().(*types.Interface); ok {
		for embedded := range iface.EmbeddedTypes() {
			if named := namedOf(embedded); named != nil && types.IsInterface(named) {
				set = append(set, named)
			}
		}
	}
	return set
}

// implementedBy returns the name of the first port that t implements, or "".
func (s portSet) implementedBy(t types.Type) string {
	for _, port := range s {
		if implements(t, port.Underlying().(*types.Interface)) {
			return port.Obj().Name()
		}
	}
	return ""
}

// openTo returns the name of the first port whose method names t has, if some of t's type arguments are still parameters, or "".
func (s portSet) openTo(t *types.Named) string {
	isParameter := func(arg types.Type) bool { _, is := arg.(*types.TypeParam); return is }
	lacks := func(want *types.Func) bool {
		method, _, _ := types.LookupFieldOrMethod(t, true, want.Pkg(), want.Name())
		return method == nil
	}
	for _, port := range s {
		methods := slices.Collect(port.Underlying().(*types.Interface).Methods())
		if slices.ContainsFunc(slices.Collect(t.TypeArgs().Types()), isParameter) && !slices.ContainsFunc(methods, lacks) {
			return port.Obj().Name()
		}
	}
	return ""
}

// sharedWith returns the name of the first port that has a method in common with t, or "".
func (s portSet) sharedWith(t types.Type) string {
	for _, port := range s {
		for method := range port.Underlying().(*types.Interface).Methods() {
			if hasMethod(t, method) {
				return port.Obj().Name()
			}
		}
	}
	return ""
}

func checkPorts(p *pass) {
	set := p.ports()
	if home, _, _ := strings.Cut(p.policy.Ports.Host, "."); p.dir != home {
		checkPortDefinitions(p, set, home)
	}
	for _, impl := range p.implementations(set) {
		switch {
		case p.policy.Ports.Chain.Has(impl.symbol):
		case !p.module.Decl.Doubles.Has(impl.symbol):
			p.report(impl.pos, fmt.Sprintf("%s implements %s but is not declared", impl.symbol, impl.port), fmt.Sprintf(
				"give %q its place in [ports] chain in %s, or list it under doubles in %s; to only call a port, hold it in a named field",
				impl.symbol, policy.MatrixFile, p.module.Decl.File()))
		case !p.inTest(impl.pos) && !p.onlyTestsImport():
			p.report(impl.pos, "the test double "+impl.symbol+" is in product code", "move it to a test file, or to a package that only tests import")
		}
	}
}

func (p *pass) onlyTestsImport() bool {
	return p.Pkg.Name() != "main" && !slices.ContainsFunc(p.tree.Packages, func(pkg *tree.Package) bool {
		return slices.Contains(pkg.ProductImports(), p.Pkg.Path())
	})
}

func checkPortDefinitions(p *pass, set portSet, home string) {
	fix := "use the port from " + home + " under its own name, or define a new one there"
	for _, file := range p.Files {
		ast.Inspect(file, func(n ast.Node) bool {
			var t types.Type
			switch n := n.(type) {
			case *ast.InterfaceType:
				t = p.typeOf(n)
			case *ast.TypeSpec:
				t = deref(p.typeOf(n.Type))
				if suffix := p.policy.Ports.Suffix; types.IsInterface(t) && suffix != "" && strings.HasSuffix(n.Name.Name, suffix) {
					p.report(n.Pos(), n.Name.Name+" is a port outside "+home, fix)
					return false
				}
			}
			if t != nil && types.IsInterface(t) {
				if port := set.sharedWith(t); port != "" {
					p.report(n.Pos(), "this type aliases, copies or re-exports "+port, fix)
					return false
				}
			}
			return true
		})
	}
}

// implementation is a concrete type that has every method of a port.
type implementation struct {
	symbol string // PACKAGE.Type; inside a function PACKAGE.Func.type, or PACKAGE.Func.struct if it has no name
	port   string
	typ    types.Type
	pos    token.Pos
}

// implementations finds the types that this package makes: the named ones, its
// anonymous structs, and the instances of generic types that only their type
// arguments turn into implementations.
func (p *pass) implementations(set portSet) []implementation {
	var found []implementation
	add := func(symbol string, t types.Type, pos token.Pos) {
		if port := set.implementedBy(t); port != "" && !types.IsInterface(t) {
			found = append(found, implementation{symbol, port, t, pos})
		}
	}
	instances := map[*types.Named]bool{}
	for _, file := range p.Files {
		ast.PreorderStack(file, nil, func(n ast.Node, stack []ast.Node) bool {
			switch n := n.(type) {
			case *ast.TypeSpec:
				if !n.Assign.IsValid() {
					add(p.localSymbol(stack, n.Name.Name), p.typeOf(n.Name), n.Pos())
				}
			case *ast.StructType:
				if spec, ok := stack[len(stack)-1].(*ast.TypeSpec); !ok || spec.Assign.IsValid() {
					add(p.localSymbol(stack, "struct"), p.typeOf(n), n.Pos())
				}
			case ast.Expr:
				if named := namedOf(p.typeOf(n)); named != nil && named != named.Origin() && !instances[named] {
					instances[named] = true
					if set.implementedBy(named.Origin()) == "" {
						symbol := symbolOf(p.tree, named.Obj())
						if port := set.openTo(named); port != "" && !types.IsInterface(named) && p.conceals(enclosingFunc(stack), named) {
							found = append(found, implementation{symbol, port, named, n.Pos()})
						} else {
							add(symbol, named, n.Pos())
						}
					}
				}
			}
			return len(set) > 0
		})
	}
	return found
}

// conceals reports whether a function's signature hides its use of a generic type, so that no caller shows the instance.
func (p *pass) conceals(decl *ast.FuncDecl, generic *types.Named) bool {
	if decl == nil {
		return false
	}
	for n := range ast.Preorder(decl) {
		if name, ok := n.(*ast.Ident); ok && name.Pos() < decl.Type.End() && p.TypesInfo.Uses[name] == generic.Obj() {
			return false
		}
	}
	return true
}

func (p *pass) localSymbol(stack []ast.Node, name string) string {
	scope, _ := p.tree.Name(p.Pkg.Path())
	if decl := enclosingFunc(stack); decl != nil {
		scope += "." + decl.Name.Name
	}
	return scope + "." + name
}
