package predicate

import (
	"slices"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/decls"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

// In plain CEL, reading an argument that a call lacks is an error. Here the test
// that reads it is false, and so its negation is true: a rule against a path does
// not stop a call with no path, and a rule that demands dry_run stops a call without it.

// orElse is a function that no user can spell. It gives its second argument if its first met an absent key.
const orElse = "@or_else"

func orElseFunction() cel.EnvOption {
	return cel.Function(orElse, decls.DisableTypeGuards(true), cel.Overload("or_else", []*cel.Type{cel.DynType, cel.BoolType}, cel.DynType, cel.OverloadIsNonStrict(),
		cel.BinaryBinding(func(test, fallback ref.Val) ref.Val {
			if err, failed := test.(*types.Err); failed && strings.HasPrefix(err.Error(), "no such key") {
				return fallback
			}
			return test
		})))
}

// tolerateAbsence wraps each test of a parsed expression in orElse.
func tolerateAbsence(tree *ast.AST, isCondition bool) {
	var tests []ast.Expr
	if isCondition {
		tests = append(tests, tree.Expr())
	}
	ast.PreOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		switch call := e.AsCall(); call.FunctionName() {
		case operators.LogicalAnd, operators.LogicalOr, operators.LogicalNot:
			tests = append(tests, call.Args()...)
		case operators.Conditional:
			tests = append(tests, call.Args()[0])
		}
	}))
	factory, id := ast.NewExprFactory(), ast.MaxID(tree)
	for _, test := range slices.DeleteFunc(tests, cannotMeetAbsence) {
		inner := factory.NewUnspecifiedExpr(id + 1)
		inner.SetKindCase(test)
		test.SetKindCase(factory.NewCall(test.ID(), orElse, inner, factory.NewLiteral(id+2, whenAbsent(inner))))
		id += 2
	}
}

// whenAbsent is what a test gives if it reads an absent argument, which equals null and nothing else.
func whenAbsent(test ast.Expr) types.Bool {
	call := test.AsCall()
	withNull := slices.ContainsFunc(call.Args(), func(arg ast.Expr) bool {
		return arg.Kind() == ast.LiteralKind && arg.AsLiteral().Type() == types.NullType
	})
	return types.Bool(call.FunctionName() == operators.Equals && withNull || call.FunctionName() == operators.NotEquals && !withNull)
}

// cannotMeetAbsence is true of a test that is made of other tests, or that looks nothing up.
func cannotMeetAbsence(test ast.Expr) bool {
	if slices.Contains([]string{operators.LogicalAnd, operators.LogicalOr, operators.LogicalNot}, test.AsCall().FunctionName()) {
		return true
	}
	looksUp := false
	ast.PreOrderVisit(test, ast.NewExprVisitor(func(e ast.Expr) {
		looksUp = looksUp || e.AsCall().FunctionName() == operators.Index || e.Kind() == ast.SelectKind
	}))
	return !looksUp
}
