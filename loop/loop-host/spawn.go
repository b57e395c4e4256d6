package loophost

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/capability"
	"github.com/halter-run/halter/kernel/tool"
	"github.com/halter-run/halter/kernel/turn"
	"github.com/halter-run/halter/loop/loop-host/gateway"
	"github.com/halter-run/halter/loop/loop-host/skills"
)

// SpawnTool is the name of the tool that runs a subagent.
const SpawnTool = "spawn"

type spawnArguments struct {
	Task  string `json:"task"`
	Agent string `json:"agent,omitempty"`
}

func (b *Base) spawnTool(spawn Spawner) tool.Tool {
	return tool.Typed(SpawnTool, render("spawn", b.library.agents), tool.Delegating,
		func(ctx context.Context, call tool.Call, in spawnArguments) (tool.Result, error) {
			child, err := b.child(in)
			if err != nil {
				return tool.Result{}, contracts.Failf(contracts.InvalidCall, "%v", err)
			}
			return spawn(ctx, call.Key, child)
		})
}

// child gives an agent those of its tools that its parent has, so that authority only narrows.
func (b *Base) child(in spawnArguments) (turn.Child, error) {
	spec := &b.run.Spec
	child := turn.Child{Task: in.Task, System: spec.System, Tools: spec.Tools}
	if in.Agent == "" {
		return child, nil
	}
	agent, err := skills.Find(b.library.agents, "agent", in.Agent)
	if err != nil {
		return child, err
	}
	// A project must not be able to send the work to another provider, or have any file of the host read as a script.
	if agent.Dir == projectAgents && agent.Model != "" && !slices.ContainsFunc(spec.Models.All(), func(model string) bool { return source(model) == source(agent.Model) }) {
		return child, fmt.Errorf("the project's agent %s names the model %q, which is from a source that this run does not use; only an agent in the user's own folder may", agent.Name, agent.Model)
	}
	child.Agent, child.System, child.Model = agent.Name, agent.Body, agent.Model
	if agent.Tools != nil {
		kit := b.kit.Narrow(agent.Tools)
		child.Tools = names(slices.Concat(kit.Builtin, kit.Functions, kit.Remote))
		if capability.Selects(agent.Tools, SpawnTool) {
			child.Tools = append(child.Tools, SpawnTool)
		}
	}
	return child, nil
}

// source is a model's provider, or the folder that a script is really in.
func source(model string) string {
	provider, name, _ := strings.Cut(model, "/")
	if provider != gateway.ScriptProvider {
		return provider
	}
	file, _ := filepath.Abs(name)
	if resolved, err := filepath.EvalSymlinks(file); err == nil {
		file = resolved
	}
	return filepath.Dir(file)
}
