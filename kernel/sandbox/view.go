package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/halter-run/halter/kernel/jail"
	"github.com/halter-run/halter/kernel/stage"
)

// view gathers what commands see: their files and their environment.
type view struct {
	tier    Isolation
	environ []string // the host's
	home    string   // the host's, resolved
	// workspace is the user's folder, and dir where commands find its stage.
	workspace, dir string
	overlay        bool
	// private lists folders that no toolchain may be shown from.
	private []string

	mounts []jail.Mount
	env    []string
	// repository is nil unless the workspace's git folder lies outside it.
	repository *repositoryWatch
}

// newView shows the system's folders, and hides home and the given paths where they lie in one.
func newView(tier Isolation, environ []string, hide []string) *view {
	v := &view{tier: tier, environ: environ, home: realPath(homeOf(environ))}
	for _, path := range []string{"/usr", "/etc", "/opt", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store", "/sys/devices/system/cpu"} {
		v.show(path, false)
	}
	for _, path := range hide {
		v.private = append(v.private, realPath(path))
		v.hide(realPath(path))
	}
	if v.home != "/" {
		v.hide(v.home)
	}
	return v
}

func (v *view) add(kind jail.MountKind, path, source string) {
	v.mounts = append(v.mounts, jail.Mount{Kind: kind, Path: path, Source: source})
}

func (v *view) hide(path string) { v.add(jail.Hidden, path, path) }

// show makes a path of the host readable under the same name, if it exists.
func (v *view) show(path string, personal bool) {
	real, err := filepath.EvalSymlinks(path)
	if err != nil {
		return
	}
	if real != path {
		v.add(jail.Link, path, real)
	}
	if !v.shows(real) {
		v.mounts = append(v.mounts, jail.Mount{Kind: jail.ReadOnly, Path: real, Source: real, Personal: personal})
	}
}

// shows reports whether the mounts so far make path visible.
func (v *view) shows(path string) bool {
	var nearest jail.Mount
	for _, mount := range v.mounts {
		if mount.Kind != jail.Link && jail.Within(mount.Path, path) && len(mount.Path) >= len(nearest.Path) {
			nearest = mount
		}
	}
	return nearest.Path != "" && nearest.Kind != jail.Hidden && nearest.Kind != jail.Temp
}

// readable shows source and returns where commands find it. Only namespaces can put it at the preferred path.
func (v *view) readable(source, preferred string) string {
	if source = realPath(source); v.tier != Namespaces {
		preferred = source
	}
	v.mounts = append(v.mounts, jail.Mount{Kind: jail.ReadOnly, Path: preferred, Source: source, Personal: true})
	return preferred
}

// writable is like readable, for a folder of Halter's that commands may change.
func (v *view) writable(dir, preferred string) (string, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	dir = realPath(dir)
	if v.tier != Namespaces {
		preferred = dir
	}
	v.add(jail.Writable, preferred, dir)
	return preferred, nil
}

// view describes a jail on the stage.
func (s *Sandbox) view(st *stage.Stage, tier Isolation, overlay bool) (*view, error) {
	c := s.config
	hide := slices.Concat(c.hiddenPaths(), []string{c.StageDir, c.CacheDir})
	v := newView(tier, c.Environ, slices.DeleteFunc(hide, func(path string) bool { return jail.Within(c.Workspace, realPath(path)) }))
	v.workspace, v.dir, v.overlay = c.Workspace, c.Workspace, overlay
	v.setBasics()
	if err := v.addHomeAndTemp(c.StageDir); err != nil {
		return nil, err
	}
	if err := v.addStage(st); err != nil {
		return nil, err
	}
	for _, path := range c.Read {
		path = c.absolute(path)
		if _, err := os.Stat(path); err != nil {
			return nil, fmt.Errorf("cannot show %s to commands (%w): correct --read, or read under [sandbox]", path, errors.Unwrap(err))
		}
		if !v.isPrivate(realPath(path)) {
			v.show(path, true)
		}
	}
	v.addToolchains()
	caches := filepath.Join(c.CacheDir, "commands")
	if s.apart.Load() {
		caches = filepath.Join(c.CacheDir, "checks")
	}
	return v, errors.Join(v.addCaches(caches, c.Proxy != nil), v.addGit(c.StageDir, s.gitConfig()), v.addRepository(c.repositoryCopy()))
}

func (v *view) addStage(st *stage.Stage) error {
	if v.overlay {
		layers, err := st.Overlay()
		if v.overlay = !errors.Is(err, stage.ErrNeedsCopy); v.overlay {
			v.mounts = append(v.mounts, jail.Mount{Kind: jail.Overlay, Path: v.workspace, Layers: jail.Layers(layers)})
			return err
		}
	}
	dir, err := st.Copy()
	if err != nil {
		return err
	}
	if v.tier != Namespaces {
		v.hide(v.workspace)
	}
	if v.dir, err = v.writable(dir, v.workspace); err == nil {
		v.mounts[len(v.mounts)-1].Personal = true
	}
	return err
}

// addHomeAndTemp gives commands empty folders that last as long as the jail.
func (v *view) addHomeAndTemp(stageDir string) (err error) {
	home, temp := v.home, "/tmp"
	if v.tier == Namespaces {
		if home == "/" {
			home = temp
		} else {
			v.add(jail.Link, filepath.Clean(homeOf(v.environ)), home)
		}
		for _, path := range slices.Compact([]string{home, temp, "/var/tmp", "/dev/shm"}) {
			v.add(jail.Temp, path, "")
		}
	} else {
		temp = filepath.Join(stageDir, "tmp")
		_ = os.RemoveAll(temp) // What a command made read-only stays, harmlessly.
		if temp, err = v.writable(temp, ""); err != nil {
			return err
		}
		home = temp
	}
	v.env = append(v.env, "HOME="+home, "TMPDIR="+temp)
	return nil
}

// isPrivate reports whether path is in the workspace, which only the stage may show, or is hidden.
func (v *view) isPrivate(path string) bool {
	return jail.Within(v.workspace, path) || slices.ContainsFunc(v.private, func(dir string) bool { return jail.Within(dir, path) })
}

// absolute reads a configured path, which may start with ~ or be relative to the workspace.
func (c Config) absolute(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(homeOf(c.Environ), rest)
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(c.Workspace, path)
}

// hiddenPaths returns what is hidden by its full name.
func (c Config) hiddenPaths() []string {
	paths := slices.Clone(c.State)
	for _, entry := range c.Hide {
		if filepath.IsAbs(entry) || strings.HasPrefix(entry, "~/") {
			paths = append(paths, c.absolute(entry))
		}
	}
	return paths
}

// hiddenInWorkspace returns the globs that the stage hides.
func (c Config) hiddenInWorkspace() []string {
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`, "}", `\}`)
	globs := slices.Clone(c.Hide)
	for _, path := range append(c.hiddenPaths(), c.CacheDir) {
		if rest, ok := strings.CutPrefix(realPath(path), c.Workspace+"/"); ok {
			globs = append(globs, "/"+literal.Replace(rest))
		}
	}
	return globs
}
