package stage

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// Kind says how a stage holds its files.
type Kind string

// The kinds of stage.
const (
	Unused  Kind = ""
	Overlay Kind = "overlay"
	Copy    Kind = "copy"
)

// What a stage keeps in its folder.
const (
	stateFile    = "state"
	baselineFile = "baseline"
	upperDir     = "upper"
	workDir      = "work"
	maskDir      = "mask"
	copyDir      = "copy"
)

// Options configure a stage.
type Options struct {
	// Hide lists globs, as Covers reads them, of paths to hide besides .env files.
	Hide []string
}

// Stage is a private view of a workspace. It is safe for concurrent use, but
// only one process at a time may work in it or apply it.
type Stage struct {
	dir, workspace string
	hider          *hider
	known          atomic.Pointer[knownBaseline]

	mu       sync.Mutex
	state    state
	unsynced bool
	copied   bool // Copy has handed its folder out
}

// state is written after the files that it describes and removed before them,
// so without it whatever the folder holds is debris.
type state struct {
	ID        string // tells this use of the folder from the next
	Kind      Kind
	Workspace string
	Hide      []string
	Boot      string // of the machine while the stage is in use; empty at rest
	Originals map[string]original
}

// Open returns the stage that is kept in dir. It creates nothing until the
// stage is used. What a stage has hidden stays hidden until it is empty again.
func Open(dir, workspace string, options Options) (*Stage, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if workspace, err = filepath.Abs(workspace); err != nil {
		return nil, err
	}
	if rel, err := filepath.Rel(workspace, dir); err == nil && filepath.IsLocal(rel) {
		return nil, fmt.Errorf("the workspace %s contains Halter's own state (%s): set HALTER_HOME to a folder outside it", workspace, dir)
	}
	s := &Stage{dir: dir, workspace: workspace}
	if err := s.reload(); err != nil {
		return nil, err
	}
	s.unsynced = s.state.Boot != "" && s.state.Boot != bootID()
	s.hider, err = newHider(workspace, slices.Concat(options.Hide, s.state.Hide))
	if err != nil {
		return nil, err
	}
	return s, nil
}

// Kind returns the kind of the stage, which is fixed from its first use until
// it is applied or discarded.
func (s *Stage) Kind() Kind {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state.Kind
}

// Unsynced reports whether the stage was in use when the machine went down, so
// that its most recent writes may be missing.
func (s *Stage) Unsynced() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.unsynced
}

// Sync makes the changed files durable and marks the stage as at rest.
func (s *Stage) Sync() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.reload(); err != nil || s.state.Kind == Unused {
		return err
	}
	staged, err := s.survey()
	if err != nil {
		return err
	}
	defer staged.close()
	if err := staged.flush(slices.Collect(maps.Keys(staged.touched))); err != nil {
		return err
	}
	if err := s.noteOriginals(staged); err != nil {
		return err
	}
	s.state.Boot = ""
	return save(s.path(stateFile), s.state)
}

// Discard throws the stage's changes away. It must not be mounted.
func (s *Stage) Discard() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.reset()
}

func (s *Stage) reset() error {
	s.state, s.unsynced, s.copied = state{}, false, false
	s.hider.forget()
	s.known.Store(nil)
	for _, name := range []string{stateFile, baselineFile, upperDir, workDir, maskDir, copyDir} {
		if err := RemoveAll(s.path(name)); err != nil {
			return err
		}
	}
	_ = os.Remove(s.dir) // it stays if the caller keeps something of its own there
	return nil
}

// reload reads the state, which another process may have changed by applying
// or discarding the stage.
func (s *Stage) reload() error {
	stored, err := load[state](s.path(stateFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if stored.Kind != Unused && stored.Workspace != s.workspace {
		return fmt.Errorf("the staged changes belong to %s, not %s: apply or discard them first", stored.Workspace, s.workspace)
	}
	s.state = stored
	return nil
}

// startAfresh leaves the stage's folder in place with nothing of a stage in it.
func (s *Stage) startAfresh() error {
	if err := s.reset(); err != nil {
		return err
	}
	return os.MkdirAll(s.dir, 0o700)
}

// markInUse records that programs are about to write to the stage.
func (s *Stage) markInUse(kind Kind) error {
	if s.state.ID == "" {
		s.state.ID = rand.Text()
	}
	s.state.Kind, s.state.Workspace, s.state.Hide, s.state.Boot = kind, s.workspace, s.hider.globs, bootID()
	return save(s.path(stateFile), s.state)
}

func (s *Stage) path(name string) string { return filepath.Join(s.dir, name) }

// filesDir holds the files that a run wrote. A copy's path ends with the
// workspace's, so that git finds it at its place in an enclosing repository.
func (s *Stage) filesDir(kind Kind) string {
	if kind == Copy {
		return filepath.Join(s.dir, copyDir, s.workspace)
	}
	return s.path(upperDir)
}

// staged is what a run did, before it is compared with the workspace.
type staged struct {
	*tree // holds the content of the touched files
	base  baseline
	// touched has every path that may differ from the baseline, as it now is.
	touched listing
	// generated holds files that are applied in place of the run's.
	generated map[string]string
}

func (s *staged) open(name string, e entry) (io.ReadCloser, error) {
	if text, ok := s.generated[name]; ok {
		return io.NopCloser(strings.NewReader(text)), nil
	}
	return s.tree.open(name, e)
}

// survey finds what was touched in a stage that has been used.
func (s *Stage) survey() (*staged, error) {
	base, err := s.loadBaseline()
	if err != nil {
		return nil, err
	}
	find := touchedInOverlay
	if s.state.Kind == Copy {
		find = touchedInCopy
	}
	files, err := openOwnTree(s.filesDir(s.state.Kind))
	if err != nil {
		return nil, err
	}
	touched, err := find(files, base)
	if err != nil {
		files.close()
		return nil, err
	}
	return &staged{tree: files, base: base, touched: touched, generated: map[string]string{}}, nil
}
