package tool

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/halter-run/halter/contracts"
)

// Typed returns a tool whose schema is derived from In. Fields without
// omitempty are required, and a jsonschema tag describes a field. It panics if
// In has no JSON Schema, which is a mistake in the program.
func Typed[In any](name, description string, effect Effect, run func(context.Context, Call, In) (Result, error)) Tool {
	return Tool{
		ToolSpec: contracts.ToolSpec{Name: name, Description: description, Schema: schemaOf[In](name)},
		Effect:   effect,
		Run: func(ctx context.Context, call Call) (Result, error) {
			var in In
			if err := json.Unmarshal(call.Arguments, &in); err != nil {
				return Result{}, contracts.Failf(contracts.InvalidCall, "the arguments do not fit %s: %v", name, err)
			}
			return run(ctx, call, in)
		},
	}
}

// schemas spares each run the deriving of its tools' schemas.
var schemas sync.Map // reflect.Type to json.RawMessage

func schemaOf[In any](name string) json.RawMessage {
	if known, ok := schemas.Load(reflect.TypeFor[In]()); ok {
		return known.(json.RawMessage)
	}
	schema, err := jsonschema.For[In](nil)
	if err == nil {
		var encoded json.RawMessage
		if encoded, err = json.Marshal(schema); err == nil {
			schemas.Store(reflect.TypeFor[In](), encoded)
			return encoded
		}
	}
	panic(fmt.Sprintf("tool %s: %v", name, err))
}
