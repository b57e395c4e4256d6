package halter

import (
	"encoding/json"
	"iter"
	"time"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/grant"
	"github.com/halter-run/halter/kernel/journal"
	"github.com/halter-run/halter/kernel/tool"
)

// Status is where a run stands.
type Status = event.Status

// The statuses.
const (
	Queued    = event.Queued
	Running   = event.Running
	Waiting   = event.Waiting
	Completed = event.Completed
	Failed    = event.Failed
	Cancelled = event.Cancelled
)

// Change is a path that a run added, modified or deleted.
type Change = contracts.Change

// Run is a run at one moment. Its JSON form is what the halter command prints.
type Run struct {
	ID     string `json:"id"`
	Thread string `json:"thread"`
	Status Status `json:"status"`
	// Interrupted marks a running run whose process has died. Resume it.
	Interrupted bool `json:"interrupted,omitempty"`
	// In a fleet, Machine has the run's stage, and WaitsFor says which worker could take the run up.
	Machine  string `json:"machine,omitempty"`
	WaitsFor string `json:"waits_for,omitempty"`

	Answer string `json:"answer"`
	// Result is the value of a run with a schema, or of a Zio loop.
	Result json.RawMessage `json:"result,omitempty"`
	Error  *RunError       `json:"error,omitempty"`
	// Gates and Usage cover the run's children.
	Gates []Gate `json:"gates"`
	Usage Usage  `json:"usage"`

	Changes []Change `json:"changes"`
	Applied bool     `json:"applied"`
	// Stage is what became of the changes: "staged", "applied", "discarded" or "undone";
	// or "half-applied" or "half-undone", after an Apply or an Undo that was cut off.
	Stage string `json:"stage,omitempty"`
	// Isolation is the tier that its commands ran in, if it ran any.
	Isolation string `json:"isolation,omitempty"`

	// Title is the start of the task.
	Title     string    `json:"title"`
	Model     string    `json:"model"`
	Loop      string    `json:"loop"`
	Dir       string    `json:"dir,omitempty"`
	Scope     string    `json:"scope,omitempty"`
	Parent    string    `json:"parent,omitempty"`
	CreatedAt time.Time `json:"created_at"`
}

// RunError is why a run failed.
type RunError struct {
	Kind    contracts.FailureKind `json:"kind"`
	Message string                `json:"message"`
}

func (e *RunError) Error() string { return e.Message }

// Usage is what a run has consumed.
type Usage struct {
	ModelCalls   int `json:"model_calls"`
	ToolCalls    int `json:"tool_calls"`
	InputTokens  int `json:"input_tokens"`
	OutputTokens int `json:"output_tokens"`
	// CostUSD is nil if a model's price is unknown.
	CostUSD *float64 `json:"cost_usd"`
}

// Gate is something that a run waits for.
type Gate struct {
	ID string `json:"id"`
	// Kind is "approval", "budget" or "time". Only an approval has a tool and arguments.
	Kind      event.GateKind  `json:"kind"`
	Run       string          `json:"run"`
	Reason    string          `json:"reason"`
	Tool      string          `json:"tool,omitempty"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Until     time.Time       `json:"until,omitzero"`
	// Insisted means that a rule or a hook asks for approval, so no grant would spare it.
	Insisted bool `json:"insisted,omitempty"`

	target tool.Target
}

// Always returns the narrowest grant that covers the gate's call.
func (g Gate) Always() Grant { return grant.Narrowest(grant.Request{Tool: g.Tool, Target: g.target}) }

func gateView(run contracts.RunID, g *event.Gate) Gate {
	return Gate{
		ID: g.ID, Kind: g.Kind, Run: string(run), Reason: g.Reason, Tool: g.Tool, Arguments: g.Arguments, Until: g.Until, Insisted: g.Insisted,
		target: tool.Target{Host: g.Host, Path: g.Path},
	}
}

func errorView(f *contracts.Failure) *RunError {
	if f == nil {
		return nil
	}
	return &RunError{Kind: f.Kind, Message: f.Message}
}

func usageView(u event.Usage) Usage {
	view := Usage{ModelCalls: u.ModelCalls, ToolCalls: u.ToolCalls, InputTokens: u.InputTokens, OutputTokens: u.OutputTokens}
	if u.Unpriced == 0 {
		view.CostUSD = new(u.Cost.USD())
	}
	return view
}

func (rt *Runtime) view(r journal.Run, err error) (Run, error) {
	if err != nil {
		return Run{}, err
	}
	var gates []journal.Gate
	if !r.Status.Final() {
		gates, err = rt.store.PendingGates(r.ID)
	}
	return rt.viewAt(r, gates), err
}

func (rt *Runtime) viewAt(r journal.Run, gates []journal.Gate) Run {
	o := r.Outcome
	run := Run{
		ID: string(r.ID), Thread: string(r.Thread), Status: r.Status, Interrupted: rt.supervisor.Abandoned(r),
		Answer: o.Answer, Result: o.Result, Error: errorView(o.Failure), Gates: []Gate{}, Usage: usageView(r.Usage),
		Changes: append([]Change{}, o.Changes...), Applied: o.Fate == event.Applied, Stage: string(o.Fate), Isolation: o.Isolation,
		Title: r.Title, Model: r.Model, Loop: r.Loop, Dir: r.Dir, Scope: r.Scope, Parent: string(r.Parent), CreatedAt: r.CreatedAt,
		Machine: r.Machine, WaitsFor: rt.awaited(r),
	}
	if o.Fate == event.Staged && rt.kernel.HalfApplied(r.ID) {
		run.Stage = "half-applied"
	} else if len(o.Changes) > 0 && rt.kernel.HalfUndone(r) {
		run.Stage, run.Applied = "half-undone", false
	}
	for _, g := range gates {
		run.Gates = append(run.Gates, gateView(g.Run, &g.Gate))
	}
	return run
}

func (rt *Runtime) views(rows []journal.Run, err error) ([]Run, error) {
	var unfinished []contracts.RunID
	for _, row := range rows {
		if !row.Status.Final() {
			unfinished = append(unfinished, row.ID)
		}
	}
	var gates map[contracts.RunID][]journal.Gate
	if err == nil && unfinished != nil {
		gates, err = rt.store.PendingGatesOf(unfinished)
	}
	if err != nil {
		return nil, err
	}
	runs := make([]Run, len(rows))
	for i, row := range rows {
		runs[i] = rt.viewAt(row, gates[row.ID])
	}
	return runs, nil
}

// each yields the runs of a long list, of which it holds one page at a time.
func (rt *Runtime) each(pages journal.Pages) iter.Seq2[Run, error] {
	return func(yield func(Run, error) bool) {
		for page, err := range pages {
			runs, err := rt.views(page, err)
			if err != nil {
				yield(Run{}, err)
				return
			}
			for _, run := range runs {
				if !yield(run, nil) {
					return
				}
			}
		}
	}
}

func gather(each iter.Seq2[Run, error]) ([]Run, error) {
	runs := []Run{}
	for run, err := range each {
		if err != nil {
			return nil, err
		}
		runs = append(runs, run)
	}
	return runs, nil
}
