package halter

import (
	"context"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/loop/hooks"
)

// Hook narrows or watches every run of a Runtime. Hooks given to Open are trusted.
type Hook struct{ install func(*hooks.Builder) }

type (
	// HookPoint is a moment at which hooks are consulted.
	HookPoint = contracts.Point
	// HookEvent is what a hook sees.
	HookEvent = hooks.Event
	// HookSink takes a Go hook's answer. A hook that uses none of its methods passes.
	HookSink = hooks.TrustedSink
)

// The points at which hooks attach.
const (
	BeforeTool   = contracts.BeforeTool
	AfterTool    = contracts.AfterTool
	BeforePrompt = contracts.BeforePrompt
	BeforeModel  = contracts.BeforeModel
	AfterModel   = contracts.AfterModel
	BeforeExit   = contracts.BeforeExit
	// OnPort follows every call of a loop to its host, and takes only observers.
	OnPort = hooks.OnPort
)

// NewHook makes a gate or a mutator of a function, which may be called
// concurrently. If that returns an error, panics or takes over 10 seconds, the
// hook denies for the rest of the run.
func NewHook(name string, on HookPoint, check func(context.Context, HookEvent, HookSink) error) Hook {
	return Hook{func(b *hooks.Builder) {
		b.Trusted(hooks.Hook[HookSink]{Binding: hooks.Binding{Name: name, On: on}, Check: check})
	}}
}

// NewObserver makes an observer of a function. If that fails, the failure is
// audited and the run goes on without it.
func NewObserver(name string, on HookPoint, observe func(context.Context, HookEvent) error) Hook {
	return Hook{func(b *hooks.Builder) {
		b.TrustedObserver(hooks.Observer{Binding: hooks.Binding{Name: name, On: on}, Observe: observe})
	}}
}

func (o *Options) hookSet() (*hooks.Set, error) {
	var b hooks.Builder
	for _, h := range o.Hooks {
		h.install(&b)
	}
	return b.Build()
}
