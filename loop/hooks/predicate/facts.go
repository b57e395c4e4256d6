package predicate

import (
	"encoding/json"
	"sync"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"

	"github.com/halter-run/halter/contracts"
)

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
