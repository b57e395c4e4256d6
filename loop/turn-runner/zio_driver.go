package turnrunner

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/loop/zio"
)

// fuelBetweenSteps stops a program that spins. One that goes on taking steps is stopped by the kernel.
const fuelBetweenSteps = 10_000_000

// zioDriver runs a loop program over the same ports as a Go family.
type zioDriver struct{ program *event.Program }

func (d zioDriver) Describe() string {
	description := "zio 1 " + d.program.Entry
	for _, file := range slices.Sorted(maps.Keys(d.program.Sources)) {
		description += fmt.Sprintf("\n%s %s", file, event.DigestOf([]byte(d.program.Sources[file])))
	}
	return description
}

func (d zioDriver) load(file string) (zio.Source, error) {
	file = path.Clean(file)
	text, pinned := d.program.Sources[file]
	if !pinned {
		return zio.Source{}, fmt.Errorf("there is no %s beside the loop or in the shipped library, or the loop does not name it literally", file)
	}
	return zio.Source{File: file, Text: text}, nil
}

func (d zioDriver) Drive(host contracts.Host) contracts.Exit {
	h := &harness{host: host, executions: map[string][]contracts.Ref{}, evidence: host.RunInfo().Task}
	h.interp = zio.New(zio.Config{
		Limits: zio.Limits{Fuel: fuelBetweenSteps},
		Load:   d.load,
		Output: func(text string) { host.ReportProgress(contracts.Progress{Text: strings.TrimSpace(text)}) },
		Poll: func() error {
			if signal := host.PendingSignal(); signal != "" {
				return signal
			}
			return nil
		},
	})
	h.bind()
	result, err := d.evaluate(h)
	if err != nil {
		return contracts.ExitFor(err)
	}
	host.ReportProgress(contracts.Progress{Source: d.program.Entry}) // the exit is no form's doing
	return h.exit(result)
}

func (d zioDriver) evaluate(h *harness) (json.RawMessage, error) {
	info := h.host.RunInfo()
	task, err := h.host.ReadText(info.Task)
	if err != nil {
		return nil, err
	}
	budget, err := toZio(h.interp, struct {
		MaxTurns int    `json:"max_turns"`
		Check    string `json:"check,omitempty"`
	}{info.MaxTurns, info.Check})
	if err != nil {
		return nil, err
	}
	if _, err := h.interp.Eval(zio.Source{File: d.program.Entry, Text: d.program.Sources[d.program.Entry]}); err != nil {
		return nil, err
	}
	value, err := h.interp.Call("agent-entry", zio.String(task), budget)
	if err != nil {
		return nil, err
	}
	return h.interp.ToJSON(value)
}

// exit reads a program's value as a claim.
func (h *harness) exit(result json.RawMessage) contracts.Exit {
	var said struct {
		Status        string
		Answer, Error json.RawMessage
		Execution     execution
		Last          struct{ Error, Output string }
	}
	_ = json.Unmarshal(result, &said) // a value of any other shape is just a result
	failed := func(kind contracts.FailureKind, message string) contracts.Exit {
		return contracts.Exit{Kind: contracts.ExitFailed, Failure: &contracts.Failure{Kind: kind, Message: message}, Result: result}
	}
	exit := contracts.Exit{Kind: contracts.ExitCompleted, Evidence: h.evidence, Result: result, Answer: cmp.Or(plain(said.Answer), plain(result))}
	switch said.Status {
	case "exhausted":
		return failed(contracts.Exhausted, strings.TrimSuffix("the loop used all its attempts: "+cmp.Or(said.Last.Error, said.Last.Output), ": "))
	case "failed":
		return failed(contracts.LoopError, cmp.Or(plain(said.Error), "the loop reported a failure"))
	case "candidate":
		claimed, alike := said.Execution, h.executions[said.Execution.key()]
		if claimed.Repeat >= uint(len(alike)) {
			return failed(contracts.ForgedEvidence, "the loop claimed a candidate, but the host recorded no such completed execution")
		}
		exit.Evidence = alike[claimed.Repeat]
		exit.Answer = cmp.Or(plain(said.Answer), strings.TrimSuffix(claimed.Output, "\n"), plain(claimed.Result))
	}
	return exit
}

// plain returns a JSON string's text, nothing for null, and any other value as it is.
func plain(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}

func toZio[T any](interp *zio.Interp, value T) (zio.Value, error) {
	encoded, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return interp.FromJSON(encoded)
}

// uncatchable keeps a program from catching a signal. It may catch a failure.
func uncatchable(err error) error {
	if _, isSignal := errors.AsType[contracts.Signal](err); isSignal {
		return zio.Abort(err)
	}
	return err
}
