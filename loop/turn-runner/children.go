package turnrunner

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/process"
	"github.com/halter-run/halter/kernel/tool"
	"github.com/halter-run/halter/kernel/turn"
	loophost "github.com/halter-run/halter/loop/loop-host"
)

// childLoop is the family that drives subagents.
const childLoop = "subagent"

// spawn runs a child as far as it can go. The parent's wait has no state of its
// own: the call stays open, and each time that it is made again it finds the
// same child by its key and reads the kernel's record of it.
func (s *session) spawn(ctx context.Context, key string, child turn.Child) (tool.Result, error) {
	child.Loop = childLoop
	if err := s.runner.Ready(s.run.ChildSpec(child)); err != nil {
		return tool.Result{}, contracts.Failf(contracts.CapabilityDenied, "the subagent cannot run: %v", err)
	}
	id, err := s.run.AdmitChild(key, child)
	if err != nil {
		return tool.Result{}, err
	}
	if err := s.executeChild(s.spans.inCall(ctx, key), id); err != nil {
		return tool.Result{}, err
	}
	children, err := s.run.Dependencies()
	if err != nil {
		return tool.Result{}, err
	}
	return resultOf(children[slices.IndexFunc(children, func(c turn.Dependency) bool { return c.ID == id })])
}

func resultOf(child turn.Dependency) (tool.Result, error) {
	source := fmt.Sprintf("the subagent of run %s", child.ID)
	switch child.Status {
	case event.Completed:
		return tool.Result{Text: loophost.Untrusted(source, child.Outcome.Answer)}, nil
	case event.Failed:
		return tool.Result{}, fmt.Errorf("%s failed (%s): %s", source, child.Outcome.Failure.Kind, child.Outcome.Failure.Message)
	}
	return tool.Result{}, fmt.Errorf("%s was stopped", source)
}

// executeChild returns contracts.Parked for a child that waits.
func (s *session) executeChild(ctx context.Context, id contracts.RunID) error {
	return s.runner.Supervisor.Hold(ctx, id, func(ctx context.Context, lease *process.Lease) error {
		if lease.Status.Final() {
			return nil
		}
		return s.runner.execute(ctx, lease, s)
	})
}

// cancelChildren ends the children that an ending run would leave waiting.
func (s *session) cancelChildren() error {
	children, err := s.run.Dependencies()
	ctx, cancel := context.WithCancelCause(context.Background())
	cancel(contracts.Cancelled)
	for _, child := range children {
		if !child.Status.Final() {
			err = errors.Join(err, s.executeChild(ctx, child.ID))
		}
	}
	return err
}
