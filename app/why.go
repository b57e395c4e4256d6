package halter

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/authority"
	"github.com/halter-run/halter/kernel/grant"
	"github.com/halter-run/halter/kernel/sandbox"
	"github.com/halter-run/halter/kernel/tool"
	"github.com/halter-run/halter/kernel/turn"
	loophost "github.com/halter-run/halter/loop/loop-host"
)

// Decision is what the grants make of a call, and the rule that decides it.
type Decision = grant.Decision

// Question is a call that nobody has made. With no Tool, it is a fetch of the Host or a read of the Path.
type Question struct {
	Tool, Host string
	// Path is relative to the workspace, which is Dir.
	Path, Dir string
}

// Decide says what the options' grants would do with a call, without using one
// up. Hooks, which see a call's arguments, may narrow that further.
func (rt *Runtime) Decide(q Question) (Decision, error) {
	request := grant.Request{Tool: q.Tool, Target: tool.Target{Host: q.Host}}
	if q.Host != "" {
		if _, err := grant.ParseHost(q.Host); err != nil {
			return Decision{}, turn.Invalid(err)
		}
		request.Tool = cmp.Or(request.Tool, "fetch")
	}
	if q.Path != "" {
		request.Path, request.Tool = path.Clean(q.Path), cmp.Or(request.Tool, "read_file")
		if !filepath.IsLocal(request.Path) {
			return Decision{}, turn.Invalid(errors.New("file tools work only in the workspace: give a path from its root"))
		}
		dir, err := sandbox.CheckWorkspace(q.Dir)
		if err != nil {
			return Decision{}, turn.Invalid(err)
		}
		// A sandbox creates nothing until it is used.
		box := sandbox.New(sandbox.Config{Workspace: dir, StageDir: filepath.Join(rt.options.CacheDir, "no-stage"), Hide: rt.options.Sandbox.Hide})
		if box.Hidden(request.Path) {
			return Decision{Action: Deny, Reason: request.Path + " is hidden from every tool, as an untracked .env file or by the sandbox's hide list"}, nil
		}
	}
	if request.Tool == "shell" && q.Host != "" {
		request.Tool = grant.Proxy
	}
	if request.Tool == "" {
		return Decision{}, turn.Invalid(errors.New("name a tool, a host or a path"))
	}
	var known bool
	if request.Asks, known = rt.asks(request.Tool); !known {
		if server, _, ok := strings.Cut(request.Tool, "__"); ok {
			return Decision{}, turn.Invalid(fmt.Errorf("there is no tool %q: no MCP server named %q is configured", request.Tool, server))
		}
		return Decision{}, turn.Invalid(fmt.Errorf("there is no tool %q: name one such as shell, fetch, write_file or SERVER__TOOL", request.Tool))
	}
	decision := authority.New(rt.store, rt.options.Grants, "", nil).Decide(request)
	if request.Tool == grant.Proxy && decision.Action == Ask {
		decision.Action, decision.Reason = Deny, decision.Reason+", and a command's connection cannot wait for approval"
	}
	return decision, nil
}

// asks reports whether a tool needs a grant or an approval.
func (rt *Runtime) asks(name string) (asks, known bool) {
	for _, t := range rt.options.Tools {
		if t.tool.Name == name {
			return t.tool.Asks, true
		}
	}
	for _, server := range rt.options.MCP {
		if strings.HasPrefix(name, server.Name+"__") {
			return true, true
		}
	}
	switch name {
	case "fetch", grant.Proxy:
		return true, true
	case "shell":
		return rt.options.Sandbox.Isolation == sandbox.None, true
	}
	return false, slices.Contains(loophost.ReservedTools(), name)
}

// Ruling is what became of one call of a run, and why.
type Ruling struct {
	ToolCall
	Run string `json:"run"`
	// Status is "allowed", "refused", or "pending" for a call that has not had its turn or its answer.
	Status string `json:"status"`
	Why    string `json:"why"`
}

// Why returns a ruling for each call of a run, and then for those of its subagents.
func (rt *Runtime) Why(id string) ([]Ruling, error) {
	rulings, place := []Ruling{}, map[string]int{}
	for e, err := range rt.History(id) {
		if err != nil {
			return nil, err
		}
		for _, call := range e.Calls {
			place[call.ID] = len(rulings)
			rulings = append(rulings, Ruling{call, id, "pending", "its turn has not come"})
		}
		i, found := place[e.Call]
		if !found {
			continue
		}
		switch r := &rulings[i]; {
		case e.Kind == EventGate:
			r.Why = "waits at gate " + e.Gate.ID + ": " + e.Gate.Reason
		case e.Kind == EventCallStarted:
			r.Status, r.Why = "allowed", cmp.Or(e.Text, "it needs no grant")
		case e.Kind != EventCallEnded:
		case e.Status == string(contracts.CallRefused), r.Status == "pending":
			r.Status, r.Why = "refused", refusalReason(e.Text)
		}
	}
	children, err := rt.Children(id)
	for _, child := range children {
		theirs, err := rt.Why(child.ID)
		if err != nil {
			return nil, err
		}
		rulings = append(rulings, theirs...)
	}
	return rulings, err
}

// refusalReason drops the "refused (KIND): " with which the model is told.
func refusalReason(text string) string {
	if label, reason, found := strings.Cut(text, ": "); found && strings.HasPrefix(label, "refused") {
		return reason
	}
	return text
}
