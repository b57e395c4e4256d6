package server

import (
	"reflect"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"

	halter "github.com/halter-run/halter/app"
	"github.com/halter-run/halter/app/internal/config"
)

// idleWorkspace is how long an unused runtime keeps its connections and compiled hooks.
const idleWorkspace = 30 * time.Second

// workspaces keeps a runtime for each folder in use. The configuration is read
// at every use, as a command would read it, and a change makes a new runtime.
type workspaces struct {
	config Config

	mu      sync.Mutex
	current map[string]*workspace
}

type workspace struct {
	*halter.Runtime
	settings *config.Config

	pool  *workspaces
	dir   string
	users int
	idle  *time.Timer
}

func newWorkspaces(c Config) *workspaces {
	return &workspaces{config: c, current: map[string]*workspace{}}
}

// open returns the runtime for a folder, or for runs without one. Release it when done.
func (p *workspaces) open(dir string) (*workspace, error) {
	settings, options, err := p.config.Load(dir)
	if err != nil {
		return nil, huma.Error400BadRequest(err.Error())
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	w := p.current[dir]
	if w == nil || !reflect.DeepEqual(w.settings, settings) {
		options.Enqueue = true
		rt, err := p.config.Runtime.With(options)
		if err != nil {
			return nil, err
		}
		if file := settings.Workspace; file != nil && len(file.LeftOut) > 0 {
			p.config.Log.Warn("settings are left out until `halter trust`", "file", file.Path, "settings", file.LeftOut)
		}
		if w != nil {
			w.retire()
		}
		w = &workspace{Runtime: rt, settings: settings, pool: p, dir: dir}
		w.idle = time.AfterFunc(idleWorkspace, w.expire)
		p.current[dir] = w
	}
	w.users++
	return w, nil
}

func (w *workspace) release() {
	w.pool.mu.Lock()
	defer w.pool.mu.Unlock()
	w.users--
	if w.pool.current[w.dir] == w {
		w.idle.Reset(idleWorkspace)
	} else {
		w.retire()
	}
}

func (w *workspace) expire() {
	w.pool.mu.Lock()
	defer w.pool.mu.Unlock()
	if w.users == 0 {
		w.retire()
	}
}

// retire takes a workspace out of the pool, whose lock is held, and closes it unless it is in use.
func (w *workspace) retire() {
	if w.pool.current[w.dir] == w {
		delete(w.pool.current, w.dir)
	}
	if w.users == 0 {
		w.idle.Stop()
		if err := w.Close(); err != nil {
			w.pool.config.Log.Warn("cannot close a workspace", "dir", w.dir, "error", err.Error())
		}
	}
}

func (p *workspaces) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, w := range p.current {
		w.retire()
	}
}
