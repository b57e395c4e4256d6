package halter

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/halter-run/halter/kernel/sandbox"
	"github.com/halter-run/halter/kernel/turn"
)

// Check is the outcome of trying one thing that runs depend on.
type Check struct {
	// ID is "store", "sandbox", "workspace", "model", "model PROVIDER/NAME" or "mcp NAME".
	ID string `json:"id"`
	OK bool   `json:"ok"`
	// Detail says what was found, or what is wrong and how to fix it.
	Detail string `json:"detail"`
}

// modelPatience bounds a model's check, which the gateway would otherwise retry for many minutes.
const modelPatience = time.Minute

// Doctor tries, for real and all at once, the store, the sandbox, each model
// and each MCP server, as a run in the workspace dir would use them. It makes
// one short call to each model, which is neither recorded nor counted against a cap.
func (rt *Runtime) Doctor(ctx context.Context, dir string) []Check {
	var checks []*Check
	var trying sync.WaitGroup
	try := func(id string, probe func() (string, error)) {
		check := &Check{ID: id, OK: true}
		checks = append(checks, check)
		trying.Go(func() {
			var err error
			if check.Detail, err = probe(); err != nil {
				check.OK, check.Detail = false, err.Error()
			}
		})
	}

	try("store", func() (string, error) {
		_, err := rt.Secrets()
		if machine := rt.Machine(); machine != "" {
			return "writable, in PostgreSQL; this machine is " + machine, errors.Join(rt.store.Verify(), err)
		}
		return "intact and writable, in " + rt.options.StateDir, errors.Join(rt.store.Verify(), err)
	})
	try("sandbox", func() (string, error) {
		tier, err := sandbox.Probe(ctx, rt.options.Sandbox.Isolation)
		return fmt.Sprintf("ran a command, with isolation %s", tier), err
	})
	try("workspace", func() (string, error) {
		resolved, _ := sandbox.CheckWorkspace(dir)
		return resolved, rt.kernel.Rehearse(dir, func(*turn.Tree) error { return nil })
	})
	if m, err := rt.models(Request{}); err != nil {
		try("model", func() (string, error) { return "", err })
	} else {
		for _, name := range m.All() {
			try("model "+name, func() (string, error) { return "answered", rt.tryModel(ctx, name) })
		}
	}
	for _, server := range rt.options.MCP {
		try("mcp "+server.Name, func() (string, error) {
			tools, err := rt.tryServer(ctx, server, dir)
			return fmt.Sprintf("connected; tools: %d", tools), err
		})
	}
	trying.Wait()

	results := make([]Check, len(checks))
	for i, check := range checks {
		results[i] = *check
	}
	return results
}

func (rt *Runtime) tryModel(ctx context.Context, name string) error {
	silent := fmt.Errorf("no answer within %v: check the provider's address, and that it is up", modelPatience)
	ctx, stop := context.WithTimeoutCause(ctx, modelPatience, silent)
	defer stop()
	return rt.hosts.Probe(ctx, name)
}

func (rt *Runtime) tryServer(ctx context.Context, server MCPServer, dir string) (tools int, err error) {
	err = rt.kernel.Rehearse(dir, func(tree *turn.Tree) (err error) {
		client := rt.hosts.Toolbox.Client(server, tree.Sandbox, tree.Secrets)
		defer client.Close()
		tools, err = client.Check(ctx)
		return err
	})
	return tools, err
}
