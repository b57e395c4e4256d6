package wasm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/halter-run/halter/loop/hooks"
	"github.com/halter-run/halter/loop/hooks/guest"
)

// maxRedactions bounds the searches that one answer can ask of the host.
const maxRedactions = 4096

// Guest is a module, as a hook. Its methods take only the sinks of the installed class.
type Guest struct {
	// Version is that of its code.
	Version string

	engine  *Engine
	code    []byte
	timeout time.Duration
}

// Load reads a guest, which cannot be outside dir. It is compiled on first use.
func (e *Engine) Load(dir, name string, timeout time.Duration) (*Guest, error) {
	if timeout > maxTimeout {
		return nil, fmt.Errorf("a guest's timeout is at most %s", maxTimeout)
	}
	code, err := Read(dir, name)
	return &Guest{Version: hooks.Version(code), engine: e, code: code, timeout: cmp.Or(timeout, DefaultTimeout)}, err
}

// Read returns a guest's code.
func Read(dir, name string) ([]byte, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if info, err := root.Stat(name); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() || info.Size() > maxSize {
		return nil, fmt.Errorf("%s is not a file of at most %d MiB", name, maxSize>>20)
	}
	return root.ReadFile(name)
}

// Compile checks the guest now, and fills the disk cache.
func (g *Guest) Compile() error {
	_, err := g.engine.compile(g)
	return err
}

// Check runs the guest as a gate or a mutator.
func (g *Guest) Check(ctx context.Context, e hooks.Event, sink hooks.InstalledSink) error {
	answer, err := g.ask(ctx, e)
	if err != nil {
		return err
	}
	switch answer.Action {
	case guest.Pass:
		sink.Note(answer.Reason)
	case guest.Ask:
		sink.Ask(answer.Reason)
	case guest.Deny:
		sink.Deny(answer.Reason)
	default:
		return fmt.Errorf("the guest's action %q is none of pass, ask and deny", answer.Action)
	}
	if answer.Context != "" {
		sink.AddUntrustedContext(answer.Context)
	}
	if len(answer.Redact) > maxRedactions {
		return fmt.Errorf("the guest asked for over %d redactions", maxRedactions)
	}
	done := map[string]bool{}
	for _, text := range answer.Redact {
		if !done[text] {
			sink.Redact(text)
		}
		done[text] = true
	}
	return nil
}

// Observe runs the guest as an observer. Its reason, if it gives one, goes into the audit trail.
func (g *Guest) Observe(ctx context.Context, e hooks.Event, trail hooks.Trail) error {
	answer, err := g.ask(ctx, e)
	if err == nil {
		trail.Note(answer.Reason)
	}
	return err
}

func (g *Guest) ask(ctx context.Context, e hooks.Event) (answer guest.Answer, err error) {
	args, err := e.Args()
	if err != nil {
		return answer, err
	}
	input, err := json.Marshal(guest.Event{
		ABI: guest.ABI, Point: string(e.Point), Tool: e.Tool, Args: args, Status: string(e.Status),
		Model: e.Model, Text: e.Text, Method: e.Port.Method, Error: e.Port.Error,
		Run: guest.Run{ID: string(e.Run.ID), Scope: e.Run.Scope, Agent: e.Run.Agent, Depth: e.Run.Depth, Turn: e.Turn, Unattended: e.Run.Unattended},
	})
	if err != nil {
		return answer, err
	}
	output, err := g.engine.run(ctx, g, input)
	if err != nil {
		return answer, err
	}
	decoder := json.NewDecoder(strings.NewReader(output))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&answer); err != nil {
		return answer, fmt.Errorf("the guest's output is not an answer: %w", err)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return answer, errors.New("the guest wrote more than its answer")
	}
	return answer, nil
}
