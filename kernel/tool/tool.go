// Package tool defines what the capability pipeline dispatches to. Built-in
// tools, MCP tools and users' Go functions all take this one shape.
package tool

import (
	"context"
	"encoding/json"

	"github.com/halter-run/halter/contracts"
)

// Effect says what may safely be done with a tool's calls.
type Effect int

const (
	// Mutating calls run in order and at most once.
	Mutating Effect = iota
	// Idempotent calls run in order, and again with the same key after a crash.
	Idempotent
	// ReadOnly calls may overlap and be repeated.
	ReadOnly
	// Delegating calls run a child, whose own calls are what is ordered and guarded.
	Delegating
)

// Tool is something that a model or a loop can call.
type Tool struct {
	contracts.ToolSpec
	Effect Effect
	// Asks makes a call that no grant covers wait for a person.
	Asks bool
	// Target, if set, names what a call with valid arguments would touch.
	Target func(arguments json.RawMessage) Target
	// Run gets arguments that fit the schema. An error goes to the model as the
	// call's result: as "refused" if it is a *contracts.Failure, which promises
	// that nothing ran, and otherwise as "failed".
	Run func(context.Context, Call) (Result, error)
}

// Target is what grants are matched against, besides the tool's name.
type Target struct {
	Host string // as in a URL, with the port if it has one
	Path string // relative to the workspace, cleaned, with forward slashes
}

// Call is one use of a tool.
type Call struct {
	// Key is the same whenever this call is made again, and for no other call.
	Key       string
	Scope     string
	Arguments json.RawMessage
	// Approved is true when a person approved this exact call.
	Approved bool
	// GrantedHost is the host pattern of the grant that allowed the call, if one did.
	GrantedHost string
}

// Result is what a call gave back. The pipeline redacts it and cuts it to size.
type Result struct {
	Text   string
	Images []contracts.Block
	// Failed marks a result, such as a command's output, of a call that went wrong.
	Failed bool
}
