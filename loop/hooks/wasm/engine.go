// Package wasm runs third parties' hooks as WASI commands, with no files,
// network, environment or clock, and with bounded memory and time. Each event
// gets a fresh instance, so a guest remembers nothing.
package wasm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/experimental"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"github.com/halter-run/halter/loop/hooks/capture"
)

const (
	// maxSize bounds a guest's file.
	maxSize = 32 << 20
	// DefaultTimeout bounds one event, unless the hook says otherwise, up to maxTimeout.
	DefaultTimeout = 5 * time.Second
	maxTimeout     = 30 * time.Second
	// Allowance is the time for compiling a guest and for waiting its turn, which its timeout does not count.
	Allowance = 5 * time.Minute

	memoryPages = 2048 // 128 MiB
)

// Engine compiles and runs guests. It starts on first use.
type Engine struct {
	cacheDir string
	// turns bounds the instances alive, and so their memory.
	turns chan struct{}

	mu       sync.Mutex
	closed   bool
	cache    wazero.CompilationCache
	runtime  wazero.Runtime
	compiled map[string]wazero.CompiledModule
}

// NewEngine keeps compiled guests in cacheDir.
func NewEngine(cacheDir string) *Engine {
	return &Engine{cacheDir: cacheDir, turns: make(chan struct{}, runtime.GOMAXPROCS(0)), compiled: map[string]wazero.CompiledModule{}}
}

// Close stops the guests that are running.
func (e *Engine) Close() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed = true; e.runtime == nil {
		return nil
	}
	return errors.Join(e.runtime.Close(context.Background()), e.cache.Close(context.Background()))
}

func (e *Engine) start(ctx context.Context) (err error) {
	if e.cache, err = wazero.NewCompilationCacheWithDir(e.cacheDir); err != nil {
		return err
	}
	config := wazero.NewRuntimeConfig().WithCompilationCache(e.cache).WithMemoryLimitPages(memoryPages).
		WithCloseOnContextDone(true).WithDebugInfoEnabled(false)
	e.runtime = wazero.NewRuntimeWithConfig(ctx, config)
	_, err = wasi_snapshot_preview1.Instantiate(ctx, e.runtime)
	return err
}

// compile takes no caller's context, since its work is shared by all runs.
func (e *Engine) compile(g *Guest) (wazero.CompiledModule, error) {
	ctx := context.Background()
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return nil, errors.New("the runtime is closed")
	} else if module := e.compiled[g.Version]; module != nil {
		return module, nil
	} else if e.runtime == nil {
		if err := e.start(ctx); err != nil {
			return nil, err
		}
	}
	var module wazero.CompiledModule
	code, err := confine(g.code)
	if err == nil {
		module, err = e.runtime.CompileModule(experimental.WithCompilationWorkers(ctx, runtime.GOMAXPROCS(0)), code)
	}
	if err != nil {
		return nil, fmt.Errorf("the guest is not a usable WASM module: %w", err)
	}
	if module.ExportedFunctions()["_start"] == nil {
		return nil, errors.New("the guest is not a WASI command: it exports no _start")
	}
	for _, function := range module.ImportedFunctions() {
		if from, name, _ := function.Import(); from != wasi_snapshot_preview1.ModuleName {
			return nil, fmt.Errorf("the guest imports %s.%s, and only WASI is offered", from, name)
		}
	}
	e.compiled[g.Version] = module
	return module, nil
}

// run returns what a guest writes, given its input.
func (e *Engine) run(ctx context.Context, g *Guest, input []byte) (string, error) {
	module, err := e.compile(g)
	if err != nil {
		return "", err
	}
	select {
	case e.turns <- struct{}{}:
		defer func() { <-e.turns }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	ctx, cancel := context.WithTimeout(ctx, g.timeout)
	defer cancel()
	var stdout, stderr capture.Buffer
	config := wazero.NewModuleConfig().WithName("").WithStdin(bytes.NewReader(input)).WithStdout(&stdout).WithStderr(&stderr)
	instance, err := e.runtime.InstantiateModule(ctx, module, config)
	switch {
	case err == nil:
		return stdout.String(), instance.Close(ctx)
	case errors.Is(err, context.DeadlineExceeded):
		return "", fmt.Errorf("the guest took over %s", g.timeout)
	}
	return "", fmt.Errorf("the guest crashed: %s: %s", firstLine(err.Error()), firstLine(stderr.String()))
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return line
}
