package rules

import (
	"go/ast"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/halter-run/halter/archtests/policy"
)

func purity() *Rule {
	return &Rule{
		Name: "purity",
		Doc: "Pure packages have no I/O, clock, randomness, goroutines, channels, mutable package state or " +
			"unsorted map iteration, and no reflect, unsafe, cgo, assembly, object files or linkname.",
		Reason:    "A run resumes by replaying its loop, so a loop must be a function of what its ports return.",
		inPackage: checkPurity,
		inTree:    checkForeignCode,
	}
}

const fixImpure = "ask the host through a port, or move the code out of the pure package"

func checkPurity(p *pass) {
	pure := &p.policy.Purity
	if !pure.Packages.HasPackage(p.dir) {
		return
	}
	for pos, target := range p.imports(p.productFiles()) {
		if target.own && !pure.Packages.HasPackage(target.name) || !target.own && !pure.Imports.HasPackage(target.name) && !hasInert(pure, target.name) {
			p.report(pos, target.name+" is not known to be pure", fixImpure, p.dir, target.name)
		}
	}
	for _, file := range p.productFiles() {
		for _, group := range file.Comments {
			for _, c := range group.List {
				if strings.HasPrefix(c.Text, "//go:linkname") || strings.HasPrefix(c.Text, "//go:wasmimport") {
					p.report(c.Pos(), "this directive links to code that no import shows", fixImpure)
				}
			}
		}
		ast.PreorderStack(file, nil, func(n ast.Node, stack []ast.Node) bool {
			checkPureNode(p, n, stack)
			checkPackageState(p, n)
			return true
		})
	}
}

// hasInert reports whether an impure package may be imported for some of its types.
func hasInert(pure *policy.Purity, pkg string) bool {
	return slices.ContainsFunc(pure.Inert.Texts(), func(symbol string) bool { return strings.HasPrefix(symbol, pkg+".") })
}

func checkPureNode(p *pass, n ast.Node, stack []ast.Node) {
	const fixOrder = "range over slices.Sorted(maps.Keys(m)), or keep the order in a slice"
	switch n := n.(type) {
	case *ast.GoStmt, *ast.SelectStmt, *ast.ChanType:
		p.report(n.Pos(), "goroutines, select and channels depend on the scheduler", "do the work in order; the host can overlap calls")
	case *ast.BasicLit:
		if strings.Contains(strings.ReplaceAll(n.Value, "%%", ""), "%p") {
			p.report(n.Pos(), "%p prints an address, which differs from run to run", "print a name or a counter")
		}
	case *ast.RangeStmt:
		if mayBeMap(p.typeOf(n.X)) {
			p.report(n.Pos(), "ranging over a map gives a random order", fixOrder)
		}
	case *ast.Ident:
		obj := p.TypesInfo.Uses[n]
		if _, builtin := obj.(*types.Builtin); builtin && (n.Name == "print" || n.Name == "println") {
			p.report(n.Pos(), n.Name+" writes to standard error", fixImpure)
		}
		if obj == nil || obj.Pkg() == nil || obj.Pkg() == p.Pkg {
			return
		}
		pure, symbol := &p.policy.Purity, symbolOf(p.tree, obj)
		if pure.Banned.HasSymbol(symbol) || hasInert(pure, obj.Pkg().Path()) && !pure.Inert.Has(symbol) {
			p.report(n.Pos(), symbol+" is not pure", fixImpure)
		} else if pure.Unordered.Has(symbol) && !sortedAtOnce(p, n, stack) {
			p.report(n.Pos(), symbol+" gives a random order", fixOrder)
		}
	}
}

// mayBeMap also looks into a type parameter's constraint.
func mayBeMap(t types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Map:
		return true
	case *types.Interface:
		return slices.ContainsFunc(slices.Collect(t.EmbeddedTypes()), mayBeMap)
	case *types.Union:
		return mayBeMap(t.Term(0).Type())
	}
	return false
}

// sortedAtOnce reports whether name is being called as the first argument of a sorter.
func sortedAtOnce(p *pass, name *ast.Ident, stack []ast.Node) bool {
	return slices.ContainsFunc(stack, func(n ast.Node) bool {
		sorter, ok := n.(*ast.CallExpr)
		if !ok || len(sorter.Args) == 0 || !p.calls(sorter, p.policy.Purity.Sorters) {
			return false
		}
		inner, ok := sorter.Args[0].(*ast.CallExpr)
		return ok && name.End() == inner.Fun.End()
	})
}

func (p *pass) calls(e ast.Expr, functions policy.List) bool {
	call, ok := e.(*ast.CallExpr)
	return ok && functions.HasSymbol(symbolOf(p.tree, typeutil.Callee(p.TypesInfo, call)))
}

// checkPackageState allows a package variable only if nothing can change it: no
// code writes to it or takes its address, and no copy of it shares its memory.
func checkPackageState(p *pass, n ast.Node) {
	var written []ast.Expr
	switch n := n.(type) {
	case *ast.ValueSpec:
		checkPackageVars(p, n)
	case *ast.AssignStmt:
		written = n.Lhs
	case *ast.RangeStmt:
		written = []ast.Expr{n.Key, n.Value}
	case *ast.IncDecStmt:
		written = []ast.Expr{n.X}
	case *ast.UnaryExpr:
		if n.Op == token.AND {
			written = []ast.Expr{n.X}
		}
	case *ast.SliceExpr:
		if _, array := p.typeOf(n.X).Underlying().(*types.Array); array {
			written = []ast.Expr{n.X}
		}
	case *ast.SelectorExpr:
		if s := p.TypesInfo.Selections[n]; s != nil && s.Kind() == types.MethodVal && !s.Indirect() {
			if _, byPointer := s.Obj().(*types.Func).Signature().Recv().Type().(*types.Pointer); byPointer {
				written = []ast.Expr{n.X}
			}
		}
	case *ast.CallExpr:
		if b, ok := typeutil.Callee(p.TypesInfo, n).(*types.Builtin); ok && slices.Contains([]string{"clear", "copy", "delete"}, b.Name()) {
			written = n.Args[:min(1, len(n.Args))]
		}
	}
	for _, e := range written {
		if v := p.baseVar(e); v != nil && v.Kind() == types.PackageVar {
			p.report(e.Pos(), "this can change the package variable "+v.Name(), "keep the state in a value that belongs to one run")
		}
	}
}

func checkPackageVars(p *pass, spec *ast.ValueSpec) {
	for i, name := range spec.Names {
		v, ok := p.TypesInfo.Defs[name].(*types.Var)
		if !ok || v.Kind() != types.PackageVar || v.Name() == "_" ||
			i < len(spec.Values) && p.calls(spec.Values[i], p.policy.Purity.Sentinels) ||
			!v.Exported() && isPlainValue(v.Type()) {
			continue
		}
		if !slices.ContainsFunc(p.policy.Purity.ReadOnly, func(r policy.ReadOnly) bool { return r.Vars.Has(symbolOf(p.tree, v)) }) {
			p.report(name.Pos(), "the package variable "+v.Name()+" is mutable state",
				"make it a constant or a function, or vouch for it under [[purity.read_only]] in "+policy.MatrixFile)
		}
	}
}

func isPlainValue(t types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return true
	case *types.Array:
		return isPlainValue(t.Elem())
	case *types.Struct:
		return !slices.ContainsFunc(slices.Collect(t.Fields()), func(f *types.Var) bool { return !isPlainValue(f.Type()) })
	}
	return false
}

// baseVar returns the variable that e is, or is a part of, or nil.
func (p *pass) baseVar(e ast.Expr) *types.Var {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		v, _ := p.TypesInfo.Uses[e].(*types.Var)
		return v
	case *ast.SelectorExpr:
		if p.TypesInfo.Selections[e] == nil {
			return p.baseVar(e.Sel) // of another package
		}
		return p.baseVar(e.X)
	case *ast.IndexExpr:
		return p.baseVar(e.X)
	case *ast.SliceExpr:
		return p.baseVar(e.X)
	case *ast.StarExpr:
		return p.baseVar(e.X)
	}
	return nil
}

// checkForeignCode looks for the files other than Go that the go command would build in.
func checkForeignCode(a *audit) {
	extensions := strings.Fields(".s .S .sx .syso .c .cc .cpp .cxx .m .f .F .for .f90 .swig .swigcxx")
	for _, pkg := range a.tree.Packages {
		for _, name := range pkg.Others {
			if a.policy.Purity.Packages.HasPackage(pkg.Dir) && slices.Contains(extensions, path.Ext(name)) {
				a.report(name, 1, "this is code that no analyzer can read", "write it in Go")
			}
		}
	}
}
