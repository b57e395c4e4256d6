package predicate

import (
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/loop/hooks/shellline"
)

const maxSource = 8 << 10

var common = sync.OnceValues(func() (*cel.Env, error) {
	text := []*cel.Type{cel.StringType}
	options := []cel.EnvOption{
		cel.ParserExpressionSizeLimit(maxSource),
		cel.CrossTypeNumericComparisons(true),
		// No map: chained, it doubles a list at no cost to the rule.
		cel.ClearMacros(), cel.Macros(cel.HasMacro, cel.AllMacro, cel.ExistsMacro, cel.ExistsOneMacro, cel.FilterMacro),
		cel.ASTValidators(cel.ValidateRegexLiterals(), cel.ValidateComprehensionNestingLimit(2)),
		orElseFunction(),
		cel.Function("commands", cel.Overload("commands", text, cel.ListType(cel.StringType), cel.UnaryBinding(func(line ref.Val) ref.Val {
			return overLine(line, commandTexts)
		}))),
		cel.Function("opaque", cel.Overload("opaque", text, cel.BoolType, cel.UnaryBinding(func(line ref.Val) ref.Val {
			return overLine(line, func(l *shellline.Line) ref.Val { return types.Bool(l.Opaque) })
		}))),
		cel.Function("runs", cel.Overload("runs", append(text, cel.StringType), cel.BoolType, cel.BinaryBinding(func(line, pattern ref.Val) ref.Val {
			return overLine(line, func(l *shellline.Line) ref.Val { return types.Bool(l.Runs(string(pattern.(types.String)))) })
		}))),
		cel.Variable("run.turn", cel.IntType), cel.Variable("run.depth", cel.IntType), cel.Variable("run.unattended", cel.BoolType),
	}
	for _, name := range []string{"id", "parent", "thread", "scope", "dir", "model", "loop", "agent"} {
		options = append(options, cel.Variable("run."+name, cel.StringType))
	}
	return cel.NewEnv(options...)
})

var environments sync.Map // by point

// environment declares only what is known at a point, so that reading anything else is a type error.
func environment(point contracts.Point) (*cel.Env, error) {
	if env, made := environments.Load(point); made {
		return env.(*cel.Env), nil
	}
	var variables []cel.EnvOption
	for _, name := range map[contracts.Point][]string{
		contracts.BeforeTool: {"tool", "args"}, contracts.AfterTool: {"tool", "args", "status", "text"},
		contracts.BeforeModel: {"model"}, contracts.AfterModel: {"model", "text"}, contracts.BeforeExit: {"text"},
	}[point] {
		kind := cel.StringType
		if name == "args" {
			kind = cel.MapType(cel.StringType, cel.DynType)
		}
		variables = append(variables, cel.Variable(name, kind))
	}
	env, err := common()
	if err == nil {
		env, err = env.Extend(variables...)
	}
	if err == nil {
		environments.Store(point, env)
	}
	return env, err
}
