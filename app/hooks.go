package halter

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/loop/hooks"
	"github.com/halter-run/halter/loop/hooks/declared"
)

// Hook narrows or watches every run of a Runtime. Hooks given to Open are trusted.
type Hook struct {
	install func(*declared.Installer)
	command bool
}

type (
	// HookPoint is a moment at which hooks are consulted.
	HookPoint = contracts.Point
	// HookEvent is what a hook sees.
	HookEvent = hooks.Event
	// HookSink takes a Go hook's answer. A hook that uses none of its methods passes.
	HookSink = hooks.TrustedSink
	// HookSpec is a rule, a cap or a command, as a [[hooks]] table has it.
	HookSpec = declared.Spec
	// HookSummary describes a hook to a person.
	HookSummary = hooks.Summary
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
	return Hook{install: func(i *declared.Installer) {
		i.Builder.Trusted(hooks.Hook[HookSink]{Binding: hooks.Binding{Name: name, On: on, Does: "function"}, Check: check})
	}}
}

// NewObserver makes an observer of a function. If that fails, the failure is
// audited and the run goes on without it.
func NewObserver(name string, on HookPoint, observe func(context.Context, HookEvent) error) Hook {
	observer := hooks.Observer[hooks.Jail]{Binding: hooks.Binding{Name: name, On: on, Does: "function observer"}}
	if observe != nil {
		observer.Observe = func(ctx context.Context, e HookEvent, _ hooks.Jail) error { return observe(ctx, e) }
	}
	return Hook{install: func(i *declared.Installer) { i.Builder.TrustedObserver(observer) }}
}

// DeclareHook makes a hook of the user's own rule, cap or command. Open checks it.
func DeclareHook(spec HookSpec) Hook {
	return Hook{install: func(i *declared.Installer) { i.Trusted(spec) }, command: spec.Command != ""}
}

// ThirdPartyHook makes a hook of someone else's rule, cap or WASM guest. It has
// the class of an installed hook: it runs no command, and its words are fenced.
func ThirdPartyHook(spec HookSpec) Hook {
	return Hook{install: func(i *declared.Installer) { i.Installed(spec) }}
}

// Hooks describes the runtime's hooks, point by point, in the order in which they run.
func (rt *Runtime) Hooks() []HookSummary { return rt.runner.Hooks.List() }

func (o *Options) hookSet() (*hooks.Set, error) {
	all, err := o.allHooks()
	if err != nil {
		return nil, err
	}
	installer := o.hookInstaller()
	installer.Builder.Builtins()
	return buildHooks(installer, all)
}

func (o *Options) hookInstaller() *declared.Installer {
	return &declared.Installer{Builder: &hooks.Builder{}, Environ: o.Environ, CacheDir: filepath.Join(o.CacheDir, "wasm")}
}

func buildHooks(installer *declared.Installer, all []Hook) (*hooks.Set, error) {
	for _, h := range all {
		if h.install == nil {
			installer.Builder.Fail(errors.New("a Hook is empty: make it with NewHook, NewObserver or DeclareHook"))
			continue
		}
		h.install(installer)
	}
	return installer.Builder.Build()
}
