package halter

import (
	"context"
	"encoding/json"

	"github.com/halter-run/halter/kernel/tool"
)

// Tool is a Go function that an agent may call. It runs in this process,
// outside the sandbox and the stage.
type Tool struct{ tool tool.Tool }

// Call tells a tool about the call that it is serving.
type Call struct {
	// Key is the same whenever this call is made again, and for no other call.
	// Hand it to an API that takes an idempotency key.
	Key string
	// Scope is the request's. The model cannot change it.
	Scope string
}

// Trait is something that a tool declares about itself. A tool with none may
// change things, so each of its calls runs at most once, even across a crash.
type Trait int

const (
	// ReadOnly calls may overlap, and are made again after a crash.
	ReadOnly Trait = iota + 1
	// Idempotent calls are made again after a crash, with the same Key.
	Idempotent
	// NeedsApproval calls wait for a person, unless a grant covers them.
	NeedsApproval
)

// NewTool makes a tool of a function. The arguments' schema is derived from the
// struct In: a field without omitempty is required, and a jsonschema tag
// describes it. The model reads a string result as it is, any other as JSON,
// and an error's message. NewTool panics if In has no JSON Schema.
func NewTool[In, Out any](name, description string, run func(context.Context, Call, In) (Out, error), traits ...Trait) Tool {
	t := tool.Typed(name, description, tool.Mutating, func(ctx context.Context, call tool.Call, in In) (tool.Result, error) {
		out, err := run(ctx, Call{Key: call.Key, Scope: call.Scope}, in)
		if text, isText := any(out).(string); isText || err != nil {
			return tool.Result{Text: text}, err
		}
		encoded, err := json.Marshal(out)
		return tool.Result{Text: string(encoded)}, err
	})
	for _, trait := range traits {
		switch trait {
		case ReadOnly:
			t.Effect = tool.ReadOnly
		case Idempotent:
			t.Effect = max(t.Effect, tool.Idempotent)
		case NeedsApproval:
			t.Asks = true
		}
	}
	return Tool{t}
}
