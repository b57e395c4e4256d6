package rules

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"io/fs"
	"path"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/halter-run/halter/archtests/policy"
	"github.com/halter-run/halter/archtests/tree"
)

// flowGraph says where each variable, field, parameter and function can get its
// text from. It ignores order, and takes a field to be one place in all values.
type flowGraph struct {
	sources map[types.Object][]source
	places  []types.Object // the keys of sources, in a fixed order
	texts   []*text
}

// source is a text or another place.
type source struct {
	text  *text
	place types.Object
}

// text is a constant string or an embedded file.
type text struct {
	pos            token.Pos
	label, value   string
	page, reported bool
}

func (g *flowGraph) matching(t *tree.Tree, symbols policy.List) []types.Object {
	return slices.DeleteFunc(slices.Clone(g.places), func(obj types.Object) bool { return !symbols.HasSymbol(symbolOf(t, obj)) })
}

// reaching returns the texts that can arrive at a place.
func (g *flowGraph) reaching(place types.Object) []*text {
	var texts []*text
	seen := map[source]bool{}
	for queue := slices.Clone(g.sources[place]); len(queue) > 0; queue = queue[1:] {
		if s := queue[0]; !seen[s] {
			seen[s] = true
			if queue = append(queue, g.sources[s.place]...); s.text != nil {
				texts = append(texts, s.text)
			}
		}
	}
	return texts
}

func (g *flowGraph) addPackage(p *pass) {
	b := &flowBuilder{pass: p, graph: g, constants: map[ast.Expr]*text{}}
	for _, file := range p.productFiles() {
		ast.PreorderStack(file, nil, b.visit)
	}
}

type flowBuilder struct {
	*pass
	graph     *flowGraph
	constants map[ast.Expr]*text
}

func (b *flowBuilder) visit(n ast.Node, stack []ast.Node) bool {
	if e, ok := n.(ast.Expr); ok && b.constant(e) != nil {
		return false
	}
	switch n := n.(type) {
	case *ast.ValueSpec:
		for i, name := range n.Names {
			b.assign(name, n.Values, i)
		}
		b.embed(n.Names[0], n.Doc, stack[len(stack)-1].(*ast.GenDecl).Doc)
	case *ast.AssignStmt:
		for i, to := range n.Lhs {
			b.assign(to, n.Rhs, i)
		}
	case *ast.RangeStmt:
		b.flow(b.place(n.Key), n.X)
		b.flow(b.place(n.Value), n.X)
	case *ast.SendStmt:
		b.flow(b.place(n.Chan), n.Value)
	case *ast.CompositeLit:
		b.fields(n)
	case *ast.CallExpr:
		b.call(n)
	case *ast.FuncDecl:
		if fn, ok := b.TypesInfo.Defs[n.Name].(*types.Func); ok && n.Body != nil {
			b.flow(fn, returned(n.Type, n.Body)...)
		}
	}
	return true
}

func (b *flowBuilder) assign(to ast.Expr, values []ast.Expr, i int) {
	if len(values) > 0 {
		b.flow(b.place(to), values[min(i, len(values)-1)])
	}
}

func (b *flowBuilder) fields(lit *ast.CompositeLit) {
	s, ok := deref(b.typeOf(lit)).Underlying().(*types.Struct)
	for i, e := range lit.Elts {
		if pair, keyed := e.(*ast.KeyValueExpr); ok && keyed {
			b.flow(b.place(pair.Key), pair.Value)
		} else if ok && i < s.NumFields() {
			b.flow(s.Field(i).Origin(), e)
		}
	}
}

func (b *flowBuilder) call(call *ast.CallExpr) {
	callee := typeutil.Callee(b.TypesInfo, call)
	symbol, subjects := symbolOf(b.tree, callee), &b.policy.Prompts
	if subjects.Sinks.HasSymbol(symbol) || subjects.ForPeople.HasSymbol(symbol) {
		b.flow(callee, call.Args...)
	}
	if operands := b.operands(call); b.carries(call) && len(operands) > 0 {
		// A carrier may write into its first operand, as into a builder.
		if _, isStruct := deref(b.typeOf(operands[0])).Underlying().(*types.Struct); isStruct {
			b.flow(b.place(operands[0]), operands[1:]...)
		}
	} else if sig := b.declaredSignature(callee); sig != nil && sig.Params().Len() > 0 {
		for i, arg := range call.Args {
			b.flow(sig.Params().At(min(i, sig.Params().Len()-1)).Origin(), arg)
		}
	}
}

// declaredSignature returns the signature of a function, or of the literal that a variable was made from.
func (b *flowBuilder) declaredSignature(callee types.Object) *types.Signature {
	if callee == nil {
		return nil
	}
	sig, _ := callee.Type().Underlying().(*types.Signature)
	return sig
}

// carries reports whether a call's result is made of its operands.
func (b *flowBuilder) carries(call *ast.CallExpr) bool {
	fun := b.TypesInfo.Types[call.Fun]
	return fun.IsType() || fun.IsBuiltin() || b.calls(call, b.policy.Prompts.Carriers)
}

func (b *flowBuilder) operands(call *ast.CallExpr) []ast.Expr {
	if method, ok := call.Fun.(*ast.SelectorExpr); ok && b.TypesInfo.Selections[method] != nil {
		return append([]ast.Expr{method.X}, call.Args...)
	}
	return call.Args
}

func (b *flowBuilder) flow(to types.Object, from ...ast.Expr) {
	for _, e := range from {
		ast.Inspect(e, func(n ast.Node) bool { return b.trace(to, n) })
	}
}

// trace records what one node of an expression gives to a place, and reports whether its children count too.
func (b *flowBuilder) trace(to types.Object, n ast.Node) bool {
	e, ok := n.(ast.Expr)
	if !ok || !mayHoldText(b.typeOf(e)) {
		return false
	}
	if t := b.constant(e); t != nil {
		b.link(to, source{text: t})
		return false
	}
	if _, isPointer := b.typeOf(e).Underlying().(*types.Pointer); isPointer && b.ownVariable(to) {
		b.link(b.place(e), source{place: to}) // what is written through the copy arrives at the original
	}
	switch e := e.(type) {
	case *ast.Ident, *ast.SelectorExpr:
		b.link(to, source{place: b.place(e)})
	case *ast.IndexExpr:
		b.flow(to, e.X)
	case *ast.KeyValueExpr:
		b.flow(to, e.Value)
	case *ast.FuncLit:
		b.flow(to, returned(e.Type, e.Body)...)
	case *ast.CompositeLit:
		_, isStruct := deref(b.typeOf(e)).Underlying().(*types.Struct)
		return !isStruct // its fields are places of their own
	case *ast.CallExpr:
		if b.carries(e) {
			b.flow(to, b.operands(e)...)
		} else {
			b.flow(to, e.Fun)
		}
	default:
		return true
	}
	return false
}

// ownVariable leaves out a library's parameters, which would join all of its callers' variables into one.
func (b *flowBuilder) ownVariable(obj types.Object) bool {
	v, ok := obj.(*types.Var)
	if ok && v.Pkg() != nil {
		_, own := b.tree.Name(v.Pkg().Path())
		return own
	}
	return false
}

func (b *flowBuilder) link(to types.Object, from source) {
	if to == nil || !mayHoldText(to.Type()) {
		return
	}
	if b.graph.sources[to] == nil {
		b.graph.places = append(b.graph.places, to)
	}
	b.graph.sources[to] = append(b.graph.sources[to], from)
}

// place returns the variable, field or function that e names or is an element of, or nil.
func (b *flowBuilder) place(e ast.Expr) types.Object {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		switch obj := b.TypesInfo.ObjectOf(e).(type) {
		case *types.Var:
			return obj.Origin()
		case *types.Func:
			return obj.Origin()
		case *types.Const:
			return obj
		}
	case *ast.SelectorExpr:
		return b.place(e.Sel)
	case *ast.IndexExpr:
		return b.place(e.X)
	case *ast.StarExpr:
		return b.place(e.X)
	case *ast.UnaryExpr:
		return b.place(e.X)
	}
	return nil
}

// constant returns the text of a string literal or a constant concatenation, or nil.
func (b *flowBuilder) constant(e ast.Expr) *text {
	value := b.TypesInfo.Types[e].Value
	if value == nil || value.Kind() != constant.String || b.place(e) != nil {
		return nil
	}
	if b.constants[e] == nil {
		s := constant.StringVal(value)
		b.constants[e] = b.newText(e.Pos(), fmt.Sprintf("the text %.40q", s), s)
	}
	return b.constants[e]
}

func (b *flowBuilder) newText(pos token.Pos, label, value string) *text {
	t := &text{pos: pos, label: label, value: value}
	b.graph.texts = append(b.graph.texts, t)
	return t
}

// embed makes the files that a //go:embed comment names the sources of its variable.
func (b *flowBuilder) embed(name *ast.Ident, docs ...*ast.CommentGroup) {
	for _, pattern := range embedPatterns(docs) {
		// The compiler reports a pattern or a file that is bad.
		roots, _ := fs.Glob(b.tree.FS, path.Join(b.dir, strings.TrimPrefix(pattern, "all:")))
		for _, root := range roots {
			_ = fs.WalkDir(b.tree.FS, root, func(file string, _ fs.DirEntry, _ error) error {
				if content, err := fs.ReadFile(b.tree.FS, file); err == nil {
					t := b.newText(name.Pos(), "the embedded file "+file, string(content))
					t.page = b.policy.Prompts.Pages.Has(path.Ext(file))
					b.link(b.place(name), source{text: t})
				}
				return nil
			})
		}
	}
}

func embedPatterns(docs []*ast.CommentGroup) []string {
	var patterns []string
	for _, doc := range docs {
		if doc == nil {
			continue
		}
		for _, c := range doc.List {
			if d, ok := ast.ParseDirective(c.Pos(), c.Text); ok && d.Tool == "go" && d.Name == "embed" {
				args, _ := d.ParseArgs()
				for _, arg := range args {
					patterns = append(patterns, arg.Arg)
				}
			}
		}
	}
	return patterns
}

// returned lists what a function can return: its named results and the operands of its own return statements.
func returned(sig *ast.FuncType, body *ast.BlockStmt) []ast.Expr {
	var results []ast.Expr
	if sig.Results != nil {
		for _, field := range sig.Results.List {
			for _, name := range field.Names {
				results = append(results, name)
			}
		}
	}
	ast.Inspect(body, func(n ast.Node) bool {
		if ret, ok := n.(*ast.ReturnStmt); ok {
			results = append(results, ret.Results...)
		}
		_, nested := n.(*ast.FuncLit)
		return !nested
	})
	return results
}

// mayHoldText rules out numbers, booleans and errors, whose words are for people.
func mayHoldText(t types.Type) bool {
	if basic, ok := t.Underlying().(*types.Basic); ok {
		return isText(t) || basic.Kind() == types.Invalid
	}
	return t != types.Universe.Lookup("error").Type()
}
