// Package sandbox is where tools work: a stage of the workspace, and a jail
// that shows the stage to commands. It decides what commands see and which
// tier confines them. Nothing is set up until it is needed.
package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/halter-run/halter/kernel/jail"
	"github.com/halter-run/halter/kernel/stage"
)

// Isolation chooses how commands are confined.
type Isolation string

const (
	// Auto is Namespaces, or else Landlock where that keeps the same promises. So is the zero value.
	Auto       Isolation = "auto"
	Namespaces           = Isolation(jail.Namespaces)
	Landlock             = Isolation(jail.Landlock)
	None                 = Isolation(jail.None)
)

// Limits bound commands. A zero field means its default.
type Limits struct {
	Memory    int64         // bytes of data in one process; 8 GiB
	FileSize  int64         // bytes in one file; 4 GiB
	Processes int           // processes and threads; 2,048
	Timeout   time.Duration // for a command that sets none; 10 minutes
}

// Config describes a sandbox.
type Config struct {
	// Workspace is a path that CheckWorkspace returned.
	Workspace string
	// StageDir holds the thread's stage, and CacheDir this workspace's build caches.
	StageDir, CacheDir string
	// State lists Halter's own folders, which no tool may see.
	State     []string
	Isolation Isolation
	Limits    Limits
	// Environ is the host's environment. It serves to find toolchains and is not passed on.
	Environ []string
	// Env holds NAME=value entries that commands get.
	Env []string
	// Read lists further paths that commands may read.
	Read []string
	// Hide lists globs in the workspace, and absolute paths anywhere, that no tool may see.
	Hide []string
	// Proxy, if set, serves commands' HTTP proxy until the listener closes. It is called for each jail.
	Proxy func(net.Listener)
	// Forward lists the host:port addresses on the host's loopback that commands may reach.
	Forward []string
	// NoRoom, if set, is told when a full disk keeps the stage or a jail from being set up.
	NoRoom func(error)
}

// noteNoRoom passes err on.
func (c Config) noteNoRoom(err error) error {
	if c.NoRoom != nil && jail.NoRoom(err) {
		c.NoRoom(err)
	}
	return err
}

// DefaultLimits returns what the zero fields of Limits stand for.
func DefaultLimits() Limits {
	return Limits{Memory: 8 << 30, FileSize: 4 << 30, Processes: 2048, Timeout: 10 * time.Minute}
}

func (c Config) withDefaults() Config {
	l, d := c.Limits, DefaultLimits()
	c.Isolation = cmp.Or(c.Isolation, Auto)
	c.Limits = Limits{cmp.Or(l.Memory, d.Memory), cmp.Or(l.FileSize, d.FileSize), cmp.Or(l.Processes, d.Processes), cmp.Or(l.Timeout, d.Timeout)}
	return c
}

// Sandbox is safe for concurrent use.
type Sandbox struct {
	config    Config
	stage     func() (*stage.Stage, error)
	gitConfig func() []byte
	apart     atomic.Bool // during ExecApart

	// files is read-locked while the stage's files are in use, and locked to take them away.
	files sync.RWMutex
	// turn is held to start or end the jail, and guards what follows. It is a
	// channel so that a context can end the wait.
	turn    chan struct{}
	running *running
	closed  bool
	refusal error // why this host cannot run commands, once that is known

	mu     sync.Mutex
	used   *running // by the latest command
	losses losses
}

// New returns a sandbox without doing any work.
func New(config Config) *Sandbox {
	config = config.withDefaults()
	return &Sandbox{
		config:    config,
		gitConfig: sync.OnceValue(config.gitConfig),
		turn:      make(chan struct{}, 1),
		stage: sync.OnceValues(func() (*stage.Stage, error) {
			return stage.Open(config.StageDir, config.Workspace, stage.Options{Hide: config.hiddenInWorkspace()})
		}),
	}
}

// CheckWorkspace returns the real path of dir, if dir can be a workspace.
func CheckWorkspace(dir string) (resolved string, err error) {
	resolved = realPath(dir)
	info, err := os.Stat(resolved)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("the folder %s does not exist: create it, or name another with --dir", dir)
	case err != nil:
		return "", fmt.Errorf("cannot use the folder %s (%w): name another with --dir", dir, errors.Unwrap(err))
	case !info.IsDir():
		return "", fmt.Errorf("%s is not a folder: name the project's folder with --dir", dir)
	}
	if home := homeOf(os.Environ()); resolved == "/" || jail.Within(resolved, realPath(home)) {
		return "", fmt.Errorf("the workspace %s contains your home folder, and with it your keys: go to a project's folder, or name one with --dir", resolved)
	}
	return resolved, nil
}

// realPath makes path absolute and resolves the links in as much of it as exists.
func realPath(path string) string {
	path, _ = filepath.Abs(path) // Without a working directory, opening "" fails in its turn.
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); filepath.IsAbs(path) && parent != path {
		return filepath.Join(realPath(parent), filepath.Base(path))
	}
	return path
}

// Stage returns the stage. Call Quiesce before judging, applying or discarding it.
func (s *Sandbox) Stage() (*stage.Stage, error) { return s.stage() }

// Isolation returns the isolation that was asked for.
func (s *Sandbox) Isolation() Isolation { return s.config.Isolation }

// Tier returns what confined the latest command, or "" if none has run.
func (s *Sandbox) Tier() Isolation {
	if r := s.latest(); r != nil {
		return r.tier
	}
	return ""
}

func (s *Sandbox) latest() *running {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.used
}

// Dir returns the workspace's path.
func (s *Sandbox) Dir() string { return s.config.Workspace }

// Hidden reports whether a path in the workspace is kept from tools.
func (s *Sandbox) Hidden(rel string) bool {
	st, err := s.stage()
	return err != nil || st.Hidden(rel)
}

// WithFiles lets use work on the staged files, also where commands are refused.
// Use must do its work on the calling goroutine, and not call the sandbox's other methods.
func (s *Sandbox) WithFiles(ctx context.Context, use func(*os.Root) error) error {
	s.files.RLock()
	defer s.files.RUnlock()
	if s.config.Isolation == Auto || s.config.Isolation == Namespaces {
		r, err := s.ensure(ctx)
		if err == nil {
			return r.WithDir(use)
		}
		if !errors.Is(err, jail.ErrUnavailable) {
			return err
		}
	}
	st, err := s.stageToUse()
	if err != nil {
		return err
	}
	dir, err := st.Copy()
	if err != nil {
		return s.config.noteNoRoom(err)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return use(root)
}

// Quiesce ends every process that works on the stage, and unmounts it. It also
// waits for the jail of a host that was killed. The next use starts a new jail, with an empty /tmp.
func (s *Sandbox) Quiesce() error {
	s.end(false)
	if _, err := os.Stat(s.config.lockPath()); err != nil {
		return nil
	}
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	if s.running != nil { // A new jail has taken the lock, so the old ones are gone.
		return nil
	}
	lock, err := s.config.lock(context.Background())
	if err != nil {
		return err
	}
	return lock.Close()
}

// Close ends every process in the jail for good. The stage stays on disk.
func (s *Sandbox) Close() error {
	s.end(true)
	return nil
}

func (s *Sandbox) end(forGood bool) {
	s.files.Lock()
	defer s.files.Unlock()
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	s.closed = s.closed || forGood
	if s.running != nil {
		s.running.Close()
		s.running = nil
	}
}

// ensure returns the jail, starting one if none is alive.
func (s *Sandbox) ensure(ctx context.Context) (r *running, err error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	switch {
	case s.closed:
		return nil, errors.New("the sandbox is closed")
	case s.refusal != nil:
		return nil, s.refusal
	case s.running != nil && s.running.Alive():
		return s.running, nil
	case s.running != nil:
		s.running.Close()
	}
	s.running, err = s.start(ctx)
	if errors.Is(err, jail.ErrUnavailable) {
		s.refusal = err
	}
	return s.running, s.config.noteNoRoom(err)
}
