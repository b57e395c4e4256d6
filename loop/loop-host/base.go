package loophost

import (
	"encoding/json"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/capability"
	"github.com/halter-run/halter/kernel/feed"
	"github.com/halter-run/halter/kernel/turn"
)

// Base implements every port for one run. Its fields are touched only inside
// steps, and the kernel runs one step at a time.
type Base struct {
	factory  *Factory
	run      *turn.Run
	library  *library
	kit      *capability.Kit
	surface  *surface
	pipeline *capability.Pipeline

	conversations map[string]*conversation // by model
	route         int                      // of the latest model call
	stageInDoubt  bool                     // and the model has not been told
}

// nothing is the request or result of a step that has none.
type nothing struct{}

// Close stops what the run's tools have started.
func (b *Base) Close() {
	if b.run.Spec.Parent == "" {
		b.kit.Close()
	}
}

// RunInfo implements contracts.RunInfoPort.
func (b *Base) RunInfo() contracts.RunInfo {
	spec := &b.run.Spec
	info := contracts.RunInfo{Task: b.run.TaskRef(), MaxTurns: spec.Limits.MaxTurns, Fallbacks: len(spec.Models.Fallbacks)}
	if spec.Workspace != nil {
		info.Check = spec.Workspace.Check
	}
	return info
}

// MeasureContext implements contracts.ContextPort.
func (b *Base) MeasureContext() (contracts.Context, error) {
	return turn.Step(b.run, "context", nothing{}, b.measure)
}

// BuildPrompt implements contracts.PromptPort.
func (b *Base) BuildPrompt(request contracts.PromptRequest) (contracts.Ref, error) {
	return turn.Step(b.run, "prompt", request, func() (contracts.Ref, error) {
		if err := b.run.RequireSettled(); err != nil {
			return "", err
		}
		if request.Candidate != nil {
			return b.askForCandidate(request.Candidate)
		}
		if err := b.addHookContext(); err != nil {
			return "", err
		}
		preamble, err := b.surface.preamble(request)
		if err != nil {
			return "", err
		}
		return b.run.SetPrompt(preamble), nil
	})
}

// CallModel implements contracts.ModelPort.
func (b *Base) CallModel(request contracts.ModelRequest) (contracts.Reply, error) {
	return turn.Step(b.run, "model", request, func() (contracts.Reply, error) { return b.callModel(request) })
}

// OpenCall implements contracts.CapabilityPort.
func (b *Base) OpenCall(request contracts.CallRequest) (contracts.Call, error) {
	return turn.Step(b.run, "call", request, func() (contracts.Call, error) { return b.run.OpenCall(request) })
}

// Invoke implements contracts.CapabilityPort.
func (b *Base) Invoke(batch contracts.Batch) ([]contracts.Outcome, error) {
	return turn.Step(b.run, "invoke", batch, func() ([]contracts.Outcome, error) { return b.pipeline.Invoke(batch) })
}

// Notify implements contracts.TranscriptPort.
func (b *Base) Notify(notice contracts.Notice) error {
	_, err := turn.Step(b.run, "notice", notice, func() (nothing, error) { return nothing{}, b.notify(notice) })
	return err
}

func (b *Base) notify(notice contracts.Notice) (err error) {
	if err := b.run.RequireSettled(); err != nil {
		return err
	}
	if prompt := prompts().Lookup(string(notice.Kind)); prompt == nil || prompt.ParseName != "notices.md" {
		return contracts.Failf(contracts.LoopError, "there is no notice %.40q", notice.Kind)
	}
	var evidence string
	if notice.Evidence != "" {
		if evidence, err = b.run.Text(notice.Evidence); err != nil {
			return err
		}
	}
	b.run.Tell(render(string(notice.Kind), evidence))
	return nil
}

// ReadText implements contracts.TranscriptPort.
func (b *Base) ReadText(ref contracts.Ref) (string, error) { return b.run.Text(ref) }

// SaveCheckpoint implements contracts.CheckpointPort.
func (b *Base) SaveCheckpoint(checkpoint contracts.Checkpoint) error {
	_, err := turn.Step(b.run, turn.CheckpointPort, checkpoint, func() (nothing, error) {
		return nothing{}, b.run.SaveCheckpoint(checkpoint)
	})
	return err
}

// LoadCheckpoint implements contracts.CheckpointPort.
func (b *Base) LoadCheckpoint() (contracts.Checkpoint, bool) { return b.run.Checkpoint() }

// DrainInput implements contracts.InputPort.
func (b *Base) DrainInput() (contracts.Drained, error) {
	return turn.Step(b.run, "input", nothing{}, func() (drained contracts.Drained, err error) {
		if err := b.run.RequireSettled(); err != nil {
			return drained, err
		}
		if b.stageInDoubt {
			b.stageInDoubt = false
			b.run.Tell(wording("stage_may_lack_writes"))
		}
		if b.run.ForkUntold() {
			b.run.Tell(wording("forked"))
		}
		drained.Messages, err = b.run.Drain()
		return drained, err
	})
}

// ReportProgress implements contracts.ProgressPort.
func (b *Base) ReportProgress(progress contracts.Progress) {
	if progress.Source != "" {
		b.run.SetSource(progress.Source)
	}
	if progress.Text != "" && b.run.Signal() == "" && !b.run.Replaying() {
		b.run.Show(feed.Note, progress.Text)
	}
}

// PendingSignal implements contracts.CancellationPort.
func (b *Base) PendingSignal() contracts.Signal { return b.run.Signal() }

// Compact implements contracts.CompactionPort.
func (b *Base) Compact(request contracts.CompactionRequest) (contracts.Context, error) {
	return turn.Step(b.run, "compaction", request, func() (contracts.Context, error) {
		if err := b.compact(request); err != nil {
			return contracts.Context{}, err
		}
		return b.measure()
	})
}

// Delegate implements contracts.SubagentPort. The child is started by an
// ordinary call, so that every rule about calls applies to it.
func (b *Base) Delegate(delegation contracts.Delegation) (contracts.Call, error) {
	return turn.Step(b.run, "subagent", delegation, func() (contracts.Call, error) {
		arguments, err := json.Marshal(spawnArguments{Task: render("steered_task", steeredTask{delegation.Task, b.run.Steering()}), Agent: delegation.Agent})
		if err != nil {
			return contracts.Call{}, err
		}
		return b.run.OpenCall(contracts.CallRequest{Tool: SpawnTool, Arguments: arguments})
	})
}

// ClaimExit implements contracts.ExitPort.
func (b *Base) ClaimExit(exit contracts.Exit) (contracts.Verdict, error) {
	return turn.Step(b.run, "exit", exit, func() (contracts.Verdict, error) { return b.run.Claim(exit) })
}
