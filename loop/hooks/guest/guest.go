// Package guest is all that a WASM hook written in Go needs. A guest is a WASI
// command that reads one Event from standard input and writes one Answer to
// standard output, both as JSON. Build it with GOOS=wasip1 GOARCH=wasm go build.
package guest

import (
	"encoding/json"
	"fmt"
	"os"
)

// ABI is the version of Event and Answer.
const ABI = 1

// Event is what a guest is asked about. Known secrets have been taken out of it.
type Event struct {
	ABI int `json:"abi"`
	// Point is before_tool, after_tool, before_prompt, before_model, after_model, before_exit or port.
	Point string `json:"point"`
	Run   Run    `json:"run"`
	// Tool and Args are set at before_tool and after_tool, and Status at after_tool. Numbers are json.Number.
	Tool   string         `json:"tool,omitempty"`
	Args   map[string]any `json:"args,omitzero"`
	Status string         `json:"status,omitempty"`
	// Model is set at before_model and after_model.
	Model string `json:"model,omitempty"`
	// Text is the result at after_tool, the reply at after_model and the answer at before_exit.
	Text string `json:"text,omitempty"`
	// Method and Error describe the call at port.
	Method string `json:"method,omitempty"`
	Error  string `json:"error,omitempty"`
}

// Run describes the run.
type Run struct {
	ID         string `json:"id"`
	Scope      string `json:"scope"`
	Agent      string `json:"agent"`
	Depth      int    `json:"depth"`
	Turn       int    `json:"turn"`
	Unattended bool   `json:"unattended"`
}

// Action is what a guest makes of an event. No action allows anything.
type Action string

// The actions.
const (
	Pass Action = "pass"
	Ask  Action = "ask"
	Deny Action = "deny"
)

// Answer must have an Action.
type Answer struct {
	Action Action `json:"action"`
	// Reason, with Pass, is a note for the audit trail.
	Reason string `json:"reason,omitempty"`
	// Context is shown to the model, fenced as untrusted, at before_prompt and after_tool.
	Context string `json:"context,omitempty"`
	// Redact lists texts to take out of the result, at after_tool.
	Redact []string `json:"redact,omitempty"`
}

// Main answers one event. Call it from func main.
func Main(hook func(Event) (Answer, error)) {
	if err := serve(hook); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func serve(hook func(Event) (Answer, error)) error {
	var event Event
	decoder := json.NewDecoder(os.Stdin)
	decoder.UseNumber()
	if err := decoder.Decode(&event); err != nil {
		return err
	}
	if event.ABI != ABI {
		return fmt.Errorf("this guest speaks ABI %d, not %d", ABI, event.ABI)
	}
	answer, err := hook(event)
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(answer)
}
