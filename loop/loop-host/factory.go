// Package loophost is the base of every port: the one place where what a loop
// asks for meets a kernel handle. It also holds all that a model is told, the
// choice of tools that it is shown, compaction, and the way to providers.
package loophost

import (
	"context"
	"fmt"
	"slices"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/capability"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/feed"
	"github.com/halter-run/halter/kernel/tool"
	"github.com/halter-run/halter/kernel/turn"
	"github.com/halter-run/halter/loop/loop-host/gateway"
)

// Factory makes the base for each run.
type Factory struct {
	Kernel  *turn.Kernel
	Gateway *gateway.Gateway
	Toolbox *capability.Toolbox
	// ConfigDir holds the user's SYSTEM.md, AGENTS.md, skills and agents. It may be empty.
	ConfigDir string
	// ShowAllTools switches progressive disclosure off.
	ShowAllTools bool
}

// Ready says, without using the network, why a run could not go on in this process.
func (f *Factory) Ready(spec event.Spec) error {
	for _, model := range spec.Models.All() {
		route, err := f.Gateway.Route(model)
		if err != nil {
			return err
		}
		if f.Kernel.NeedsPrices(spec.Limits) && route.Prices() == nil {
			return fmt.Errorf("a cap on cost needs the price of %s: set input_price and output_price, in dollars per million tokens, under [models.%[1]q]", model)
		}
	}
	return f.Toolbox.Ready(spec, SpawnTool, restrictToolName)
}

// Spawner runs a child to its end for the call with this key.
type Spawner func(ctx context.Context, key string, child turn.Child) (tool.Result, error)

// Wiring is what the runner brings to a base.
type Wiring struct {
	// Parent is the base of a child's parent.
	Parent *Base
	Spawn  Spawner
	Screen contracts.Screen
	// Restrict adds a rule that the agent puts on itself.
	Restrict func(contracts.OwnRule) error
}

// Replayer returns a base that can only serve a recording's steps.
func Replayer(recording *turn.Recording) *Base { return &Base{run: recording.Run} }

// Open returns the base for a run that is Ready.
func (f *Factory) Open(run *turn.Run, wiring Wiring) (*Base, error) {
	run.SetScreen(wiring.Screen, Untrusted)
	b := &Base{factory: f, run: run, conversations: map[string]*conversation{}}
	if parent := wiring.Parent; parent != nil {
		b.library, b.kit = parent.library, parent.kit.Narrow(run.Spec.Tools)
	} else {
		var err error
		if b.library, err = openLibrary(f.ConfigDir, run.ProjectFiles()); err != nil {
			return nil, err
		}
		b.kit = f.Toolbox.Open(run)
		for _, trouble := range slices.Concat(b.kit.Troubles, b.library.troubles) {
			run.Show(feed.Note, trouble.Error())
		}
		b.stageInDoubt = run.StageMayLackWrites()
	}
	b.surface = newSurface(b, wiring)
	b.pipeline = f.Toolbox.Pipeline(run, b.surface.callable())
	return b, nil
}

// Probe makes the smallest real call to a model.
func (f *Factory) Probe(ctx context.Context, model string) error {
	route, err := f.Gateway.Route(model)
	if err != nil {
		return err
	}
	if _, err := route.Limits(ctx); err != nil {
		return err
	}
	request := gateway.Request{Messages: []*contracts.Message{contracts.TextMessage(contracts.RoleUser, wording("probe"))}}
	_, err = route.Conversation().Send(ctx, request, gateway.Listener{})
	return err
}
