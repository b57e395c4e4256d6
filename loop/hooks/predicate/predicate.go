// Package predicate compiles and evaluates the CEL of hooks' rules. Nothing in
// it is set up until the first rule is compiled.
package predicate

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"

	"github.com/halter-run/halter/contracts"
)

// costLimit is in CEL's units: about one for an operation, or for ten bytes of text searched.
const costLimit = 2_000_000

// Undecided is the error of an expression that does not fit one subject, as
// when it compares text with a number. Any other error is the rule's own fault.
type Undecided struct{ error }

// Program is a compiled expression. It is safe for concurrent use.
type Program struct{ program cel.Program }

// Condition compiles an expression that is true or false at a point.
func Condition(source string, point contracts.Point) (*Program, error) {
	return compile(source, point, "true or false", cel.BoolType)
}

// Number compiles an expression that gives a number for a call.
func Number(source string) (*Program, error) {
	return compile(source, contracts.BeforeTool, "a number", cel.DoubleType, cel.IntType, cel.UintType)
}

func compile(source string, point contracts.Point, wanted string, kinds ...*cel.Type) (*Program, error) {
	env, err := environment(point)
	if err != nil {
		return nil, err
	}
	checked, issues := env.Compile(source)
	if issues.Err() != nil {
		return nil, errors.New(strings.NewReplacer("ERROR: <input>:", "", " (in container '')", "").Replace(issues.String()))
	}
	fits := checked.OutputType().IsExactType(cel.DynType)
	for _, kind := range kinds {
		fits = fits || checked.OutputType().IsExactType(kind)
	}
	if !fits {
		return nil, fmt.Errorf("it gives %s, and must give %s", checked.OutputType(), wanted)
	}
	// The user's own text was checked first, so that errors speak of what the user wrote.
	parsed, _ := env.Parse(source)
	tolerateAbsence(parsed.NativeRep(), kinds[0] == cel.BoolType)
	if checked, issues = env.Check(parsed); issues.Err() != nil {
		return nil, issues.Err()
	}
	program, err := env.Program(checked, cel.CostLimit(costLimit), cel.InterruptCheckFrequency(64), cel.EvalOptions(cel.OptOptimize))
	return &Program{program}, err
}

// Holds evaluates a Condition.
func (p *Program) Holds(ctx context.Context, facts *Facts) (bool, error) {
	value, err := p.evaluate(ctx, facts)
	holds, ok := value.(types.Bool)
	if err == nil && !ok {
		err = Undecided{fmt.Errorf("it gave %s, not true or false", value.Type().TypeName())}
	}
	return bool(holds), err
}

// Value evaluates a Number.
func (p *Program) Value(ctx context.Context, facts *Facts) (float64, error) {
	value, err := p.evaluate(ctx, facts)
	if err != nil {
		return 0, err
	}
	switch value := value.(type) {
	case types.Double:
		return float64(value), nil
	case types.Int:
		return float64(value), nil
	case types.Uint:
		return float64(value), nil
	}
	return 0, Undecided{fmt.Errorf("it gave %s, not a number", value.Type().TypeName())}
}

func (p *Program) evaluate(ctx context.Context, facts *Facts) (ref.Val, error) {
	value, _, err := p.program.ContextEval(ctx, facts)
	if _, stopped := errors.AsType[interpreter.EvalCancelledError](err); err != nil && !stopped && ctx.Err() == nil {
		err = Undecided{err}
	}
	return value, err
}
