// Package halter runs AI agents that can be left alone. It is the composition
// root, and the API that the halter command itself is built on.
//
// A run is durable from the moment Start returns: any process that opens the
// same folders can follow, steer, approve, cancel or resume it.
package halter

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/halter-run/halter/kernel/capability"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/grant"
	"github.com/halter-run/halter/kernel/journal"
	"github.com/halter-run/halter/kernel/process"
	"github.com/halter-run/halter/kernel/turn"
	loophost "github.com/halter-run/halter/loop/loop-host"
	"github.com/halter-run/halter/loop/loop-host/gateway"
	turnrunner "github.com/halter-run/halter/loop/turn-runner"
)

// Errors that callers can tell apart with errors.Is.
var (
	// ErrInvalid means that the request or the options need fixing. The message says how.
	ErrInvalid = turn.ErrInvalid
	// ErrNotFound means that there is no such run, thread, gate or secret.
	ErrNotFound = journal.ErrNotFound
	// ErrConflict means that the request does not fit the present state of things.
	ErrConflict = journal.ErrConflict
	// ErrClosed means that the runtime was closed. Its runs can be resumed.
	ErrClosed = process.ErrClosed
	// ErrDatabase means that Open could not use the database at Options.DatabaseURL.
	ErrDatabase = journal.ErrDatabase
)

// Runtime is an open Halter. It is safe for concurrent use.
type Runtime struct {
	options    Options
	store      *journal.Store
	kernel     *turn.Kernel
	supervisor *process.Supervisor
	hosts      *loophost.Factory
	runner     *turnrunner.Runner
	close      func() error
}

// Open opens the state in the options' folders, creating it if need be. It
// reads no configuration file or environment variable of its own accord.
func Open(options Options) (*Runtime, error) { return open(options, nil) }

// open shares the journal and the live events of base, unless that is nil.
func open(options Options, base *Runtime) (*Runtime, error) {
	if err := turn.Invalid(options.complete()); err != nil {
		return nil, err
	}
	drivers, err := turnrunner.NewRegistry(options.Drivers)
	if err != nil {
		return nil, turn.Invalid(err)
	}
	hookSet, err := options.hookSet()
	if err != nil {
		return nil, turn.Invalid(err)
	}
	rt := &Runtime{options: options}
	closeStore := func() error { return nil }
	if base != nil {
		rt.store = base.store
	} else if rt.store, err = options.openJournal(); err != nil {
		return nil, err
	} else {
		closeStore = rt.store.Close
	}
	timing := process.Timing{Lease: options.Lease, Heartbeat: options.Heartbeat}
	if rt.supervisor, err = process.New(rt.store, filepath.Join(options.StateDir, "workers"), timing); err != nil {
		return nil, errors.Join(turn.Invalid(err), closeStore())
	}

	models := gateway.New(gateway.Config{
		Providers: options.Providers, Models: options.Models, Getenv: options.getenv, CacheDir: filepath.Join(options.CacheDir, "models"),
	})
	rt.kernel = turn.New(rt.store, turn.Config{
		StateDir: options.StateDir, CacheDir: options.CacheDir, Private: nonEmpty(options.Home, options.ConfigDir),
		Environ: options.Environ, Sandbox: options.Sandbox, Grants: options.Grants, Keys: append(models.Keys(), nonEmpty(options.DatabaseURL)...),
		Daily: event.Amount{Cost: event.Dollars(options.DailyCost), Tokens: options.DailyTokens},
	})
	if base != nil {
		rt.kernel.Feed = base.kernel.Feed
	}
	toolbox := &capability.Toolbox{Servers: options.MCP, Environ: options.Environ, CacheDir: filepath.Join(options.CacheDir, "mcp")}
	for _, t := range options.Tools {
		toolbox.Functions = append(toolbox.Functions, t.tool)
	}
	rt.hosts = &loophost.Factory{Kernel: rt.kernel, Gateway: models, Toolbox: toolbox, ConfigDir: options.ConfigDir, ShowAllTools: options.ShowAllTools}
	rt.runner = &turnrunner.Runner{Traces: options.TracerProvider, Kernel: rt.kernel, Supervisor: rt.supervisor, Hosts: rt.hosts, Drivers: drivers, Hooks: hookSet}
	rt.supervisor.Register(rt.runner)

	if options.ConfigDir != "" {
		_ = loophost.SeedSystemPrompt(options.ConfigDir) // a read-only folder is fine: the default holds
	}
	rt.close = sync.OnceValue(func() error {
		defer models.Close()
		defer hookSet.Close()
		if base == nil {
			rt.store.EndCourtesy()
		}
		return errors.Join(rt.supervisor.Close(), closeStore())
	})
	return rt, nil
}

func (o *Options) openJournal() (*journal.Store, error) {
	if o.DatabaseURL == "" {
		return journal.Open(o.StateDir)
	}
	fleet := journal.Fleet{URL: o.DatabaseURL, StateDir: o.StateDir}
	if !o.Enqueue {
		fleet.Courtesy = process.Courtesy
	}
	return journal.OpenFleet(fleet)
}

// Close suspends the runs that this runtime drives, leaving them resumable.
func (rt *Runtime) Close() error { return rt.close() }

// complete checks the options and fills in their folders.
func (o *Options) complete() (err error) {
	if o.StateDir = cmp.Or(o.StateDir, o.Home); o.StateDir == "" {
		return errors.New("set Options.Home to the folder for Halter's state")
	}
	o.CacheDir = cmp.Or(o.CacheDir, filepath.Join(o.StateDir, "cache"))
	for _, dir := range []*string{&o.Home, &o.StateDir, &o.CacheDir, &o.ConfigDir} {
		if *dir != "" {
			if *dir, err = filepath.Abs(*dir); err != nil {
				return err
			}
		}
	}
	if !(o.DailyCost >= 0) || o.DailyTokens < 0 {
		return errors.New("a daily cap cannot be negative")
	}
	if err := grant.ValidateAll(o.Grants); err != nil {
		return err
	}
	taken := loophost.ReservedTools()
	for _, t := range o.Tools {
		if name := t.tool.Name; name == "" || strings.ContainsAny(name, `*?[\`) || slices.Contains(taken, name) {
			return fmt.Errorf("a tool cannot be called %q: the name is empty, a pattern or taken", name)
		}
		taken = append(taken, t.tool.Name)
	}
	return nil
}

func nonEmpty(texts ...string) []string {
	return slices.DeleteFunc(texts, func(text string) bool { return text == "" })
}
