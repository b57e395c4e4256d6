// Package hooks is the outermost decorator of every port, and the screen that
// the kernel consults inside live steps. It never imports the kernel, and no
// sink can say "allow", so a hook can only narrow what the kernel would permit.
package hooks

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"time"

	"github.com/halter-run/halter/contracts"
)

// Class is how far a hook is trusted. The installer fixes it, never the hook.
type Class string

// The classes, in the order in which their hooks run.
const (
	Builtin      Class = "builtin"
	Trusted      Class = "trusted"
	Installed    Class = "installed"
	SelfAuthored Class = "self-authored"
)

// OnPort is the point after every live port call. Only observers can attach to it.
const OnPort contracts.Point = "port"

// DefaultTimeout bounds a hook that names no timeout.
const DefaultTimeout = 10 * time.Second

// MaxLimit is the highest limit that a cap can have.
const MaxLimit = 1e12

// Event is what a hook sees.
type Event struct {
	contracts.Subject
	Run contracts.RunFacts
	// Port is set at OnPort.
	Port PortCall
}

// Args decodes a call's arguments, with numbers as json.Number. Search these and
// not Arguments, in which the model may have spelled any letter as an escape.
func (e Event) Args() (args map[string]any, err error) {
	if e.Arguments != nil {
		decoder := json.NewDecoder(bytes.NewReader(e.Arguments))
		decoder.UseNumber()
		err = decoder.Decode(&args)
	}
	return args, err
}

// PortCall is a finished call of a loop to its host.
type PortCall struct {
	Method  string          `json:"method"`
	Request json.RawMessage `json:"request,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   string          `json:"error,omitempty"`
	Took    time.Duration   `json:"took_ns"`
}

// Binding names a hook and says when it is consulted.
type Binding struct {
	// Name is unique within a class.
	Name string
	// Version tells the hook from an earlier one of its name, whose verdicts and faults are then not its own.
	Version string
	On      contracts.Point
	// Applies, if not nil, keeps the hook to some tools.
	Applies func(tool string) bool
	// Timeout is DefaultTimeout if it is zero.
	Timeout time.Duration
	// Does and Source tell a person what the hook is, and where it is written.
	Does, Source string
}

// Blame says which hook a mistake is in.
func (b Binding) Blame(err error) error {
	if b.Source != "" {
		return fmt.Errorf("%s: hook %q: %w", b.Source, b.Name, err)
	}
	return fmt.Errorf("hook %q: %w", b.Name, err)
}

// Version makes a Binding's Version of what defines the hook.
func Version(definition []byte) string {
	sum := sha256.Sum256(definition)
	return hex.EncodeToString(sum[:16])
}

// Hook is a gate or a mutator. Its sink's type is its class. If Check returns
// an error, panics or times out, the hook denies for the rest of the run.
type Hook[S Sink] struct {
	Binding
	Check func(context.Context, Event, S) error
}

// Observer watches and has no say. If Observe returns an error, panics or
// times out, that is audited and the run goes on without it.
type Observer[P Jail | Trail] struct {
	Binding
	Observe func(context.Context, Event, P) error
}

// Points lists where a gate or a mutator can attach.
func Points() []contracts.Point {
	return []contracts.Point{
		contracts.BeforeTool, contracts.AfterTool, contracts.BeforePrompt,
		contracts.BeforeModel, contracts.AfterModel, contracts.BeforeExit,
	}
}
