// Package predicate compiles and evaluates the CEL of hooks' rules. Nothing in
// it is set up until the first rule is compiled.
package predicate

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/cost"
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
type Program struct {
	metered func() (cel.Program, error)
	// quick is not metered. It is nil unless the cost on small facts is known to be within the limit.
	quick cel.Program
}

// smallFacts is a size in bytes that most calls are within.
const smallFacts = 8 << 10

// small tells CEL's estimator that no text, list or map is larger than small facts.
type small struct{}

func (small) EstimateSize(cost.AstNode) *cost.SizeEstimate {
	return &cost.SizeEstimate{Max: smallFacts}
}

func (small) EstimateCallCost(string, string, *cost.AstNode, []cost.AstNode) *cost.CallEstimate {
	return nil
}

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
	optimize := cel.EvalOptions(cel.OptOptimize)
	p := &Program{metered: sync.OnceValues(func() (cel.Program, error) {
		return env.Program(checked, optimize, cel.CostLimit(costLimit), cel.InterruptCheckFrequency(64))
	})}
	if p.quick, err = env.Program(checked, optimize); err != nil {
		return nil, err
	}
	if estimate, err := env.EstimateCost(checked, small{}); err != nil || estimate.Max > costLimit {
		p.quick = nil
	}
	return p, nil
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

func (p *Program) evaluate(ctx context.Context, facts *Facts) (value ref.Val, err error) {
	if p.quick != nil && len(facts.subject.Arguments)+len(facts.subject.Text) <= smallFacts {
		value, _, err = p.quick.Eval(facts)
	} else if metered, failure := p.metered(); failure != nil {
		return nil, failure
	} else {
		value, _, err = metered.ContextEval(ctx, facts)
	}
	if err == nil {
		return value, nil
	}
	if _, stopped := errors.AsType[interpreter.EvalCancelledError](err); !stopped && ctx.Err() == nil {
		err = Undecided{err}
	}
	return value, err
}
