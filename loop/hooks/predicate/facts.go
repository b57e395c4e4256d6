package predicate

import (
	"encoding/json"
	"strings"
	"sync"
	"sync/atomic"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"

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

type parsedLine struct {
	text string
	line *shellline.Line
	err  error
}

// lastLine spares parsing a call's line again for each rule.
var lastLine atomic.Pointer[parsedLine]

func overLine(text ref.Val, read func(*shellline.Line) ref.Val) ref.Val {
	parsed := lastLine.Load()
	if text := string(text.(types.String)); parsed == nil || parsed.text != text {
		parsed = &parsedLine{text: text}
		parsed.line, parsed.err = shellline.Parse(text)
		lastLine.Store(parsed)
	}
	if parsed.err != nil {
		return types.WrapErr(parsed.err)
	}
	return read(parsed.line)
}

func commandTexts(line *shellline.Line) ref.Val {
	texts := make([]string, len(line.Commands))
	for i, command := range line.Commands {
		texts[i] = strings.Join(command, " ")
	}
	return types.NewStringList(types.DefaultTypeAdapter, texts)
}

// Facts are the values of the variables.
type Facts struct {
	subject contracts.Subject
	run     contracts.RunFacts
	args    func() ref.Val
}

// NewFacts decodes a call's arguments once, if a rule reads them.
func NewFacts(subject contracts.Subject, run contracts.RunFacts) *Facts {
	return &Facts{subject, run, sync.OnceValue(func() ref.Val {
		var args map[string]any
		if err := json.Unmarshal(subject.Arguments, &args); err != nil {
			return types.WrapErr(err)
		}
		dropNulls(args)
		return types.NewStringInterfaceMap(types.DefaultTypeAdapter, args)
	})}
}

// dropNulls makes null the same as absent, since some models send it for what they leave out.
func dropNulls(value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			if dropNulls(inner); inner == nil {
				delete(value, key)
			}
		}
	case []any:
		for _, inner := range value {
			dropNulls(inner)
		}
	}
}

// Parent implements interpreter.Activation.
func (*Facts) Parent() interpreter.Activation { return nil }

// ResolveName implements interpreter.Activation.
func (f *Facts) ResolveName(name string) (any, bool) {
	switch name {
	case "tool":
		return f.subject.Tool, true
	case "args":
		return f.args(), true
	case "status":
		return string(f.subject.Status), true
	case "text":
		return f.subject.Text, true
	case "model":
		return f.subject.Model, true
	case "run.turn":
		return f.subject.Turn, true
	case "run.id":
		return string(f.run.ID), true
	case "run.parent":
		return string(f.run.Parent), true
	case "run.thread":
		return string(f.run.Thread), true
	case "run.scope":
		return f.run.Scope, true
	case "run.dir":
		return f.run.Dir, true
	case "run.model":
		return f.run.Model, true
	case "run.loop":
		return f.run.Loop, true
	case "run.agent":
		return f.run.Agent, true
	case "run.depth":
		return f.run.Depth, true
	case "run.unattended":
		return f.run.Unattended, true
	}
	return nil, false
}
