// Command embedded is the benchmark's contestant on Halter's Go API.
package main

import (
	"context"
	"fmt"
	"os"
	"syscall"

	halter "github.com/halter-run/halter/app"
	"github.com/halter-run/halter/tools/bench/contestant"
)

func main() { contestant.Main(open) }

func open(setup contestant.Setup) (contestant.Agent, error) {
	if setup.Resume {
		return func(ctx context.Context) (string, error) { return resume(ctx, setup) }, nil
	}
	rt, err := halter.Open(options(setup))
	return func(ctx context.Context) (string, error) {
		return answer(rt.Run(ctx, halter.Request{Task: contestant.Task}))
	}, err
}

// resume opens the home too, since a process that follows a crash must.
func resume(ctx context.Context, setup contestant.Setup) (string, error) {
	rt, err := halter.Open(options(setup))
	if err != nil {
		return "", err
	}
	ids, err := rt.Recover()
	if err != nil {
		return "", err
	}
	if len(ids) != 1 {
		return "", fmt.Errorf("%d runs were recovered, not 1", len(ids))
	}
	return answer(rt.Wait(ctx, ids[0]))
}

func options(setup contestant.Setup) halter.Options {
	record := func(_ context.Context, _ halter.Call, in contestant.Arguments) (string, error) {
		if setup.Die && in.Number == setup.Turns {
			return "", syscall.Kill(os.Getpid(), syscall.SIGKILL)
		}
		return contestant.Tool(in), nil
	}
	traits := []halter.Trait{halter.ReadOnly}
	if setup.Mutating {
		traits = nil
	}
	const model = "fake/" + contestant.Model
	return halter.Options{
		Home:      setup.Dir,
		Model:     model,
		Providers: map[string]halter.Provider{"fake": {API: "chat", BaseURL: setup.URL}},
		Models:    map[string]halter.ModelConfig{model: {ContextWindow: setup.Window}},
		Tools:     []halter.Tool{halter.NewTool(contestant.ToolName, contestant.ToolDescription, record, traits...)},
		Limits:    halter.Limits{MaxTurns: max(200, 2*setup.Turns)},
	}
}

func answer(run halter.Run, err error) (string, error) {
	if err == nil && run.Status != halter.Completed {
		err = fmt.Errorf("the run is %s: %w", run.Status, run.Error)
	}
	return run.Answer, err
}
