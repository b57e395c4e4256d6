package server

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	halter "github.com/halter-run/halter/app"
	"github.com/halter-run/halter/app/internal/config"
)

// roots are the part of the host that clients can name.
type roots struct {
	// dirs and private have their links resolved, and named holds dirs as they were given.
	dirs, named []string
	// private are Halter's own folders, which may lie under a root.
	private []string
}

func newRoots(dirs []string, folders config.Folders) (r roots, err error) {
	for _, dir := range dirs {
		if dir, err = filepath.Abs(dir); err != nil {
			return r, err
		}
		resolved, err := filepath.EvalSymlinks(dir + "/.")
		if err != nil {
			return r, fmt.Errorf("the root %s is not a folder: %w", dir, err)
		}
		r.dirs, r.named = append(r.dirs, resolved), append(r.named, dir)
	}
	for _, dir := range []string{folders.Config, folders.State, folders.Cache} {
		if resolved, err := filepath.EvalSymlinks(dir); err == nil {
			dir = resolved
		}
		r.private = append(r.private, dir)
	}
	return r, nil
}

func within(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool {
		return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
	})
}

func (r roots) holds(resolved string) bool {
	return within(r.dirs, resolved) && !within(r.private, resolved)
}

// shows reports whether a run is this server's business. Clients cannot tell that other runs exist.
func (r roots) shows(run halter.Run) bool { return run.Dir == "" || r.holds(run.Dir) }

// resolve returns the real path that a client's field names. A relative one starts at base.
func (r roots) resolve(field, base, path string) (string, error) {
	outside := huma.Error403Forbidden(fmt.Sprintf("%s: %.200q is outside what this server offers, which lies under %s", field, path, strings.Join(r.dirs, ", ")))
	full := filepath.Join(base, path)
	if filepath.IsAbs(path) {
		full = filepath.Clean(path)
	}
	if !within(r.dirs, full) && !within(r.named, full) {
		return "", outside
	}
	// The nearest part that exists decides, so that no answer says what exists beyond a link.
	existing := full
	for _, err := os.Lstat(existing); err != nil; _, err = os.Lstat(existing) {
		existing = filepath.Dir(existing)
	}
	resolved, err := filepath.EvalSymlinks(existing)
	switch {
	case err != nil || !r.holds(resolved):
		return "", outside
	case existing != full:
		return "", huma.Error400BadRequest(fmt.Sprintf("%s: %.200q does not exist", field, path))
	}
	return resolved, nil
}

// file is resolve for a regular file. Opening a pipe, say, would wait for ever.
func (r roots) file(field, base, path string) (string, error) {
	resolved, err := r.resolve(field, base, path)
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(resolved); err != nil || !info.Mode().IsRegular() {
		return "", huma.Error400BadRequest(fmt.Sprintf("%s: %.200q is not a regular file", field, path))
	}
	return resolved, nil
}

// workspace is resolve for a run's folder.
func (r roots) workspace(path string) (string, error) {
	dir, err := r.resolve("dir", r.dirs[0], path)
	if err != nil {
		return "", err
	}
	// The stage guards git's hooks and settings only in a workspace that holds their folder.
	if slices.ContainsFunc(strings.Split(dir, "/"), func(name string) bool { return strings.EqualFold(name, ".git") }) {
		return "", huma.Error403Forbidden(fmt.Sprintf("dir: %.200q is git's own folder", path))
	}
	return dir, r.checkLinks(settingsOf(dir))
}

// settingsOf names a workspace's configuration, which errors quote from.
func settingsOf(dir string) string { return filepath.Join(dir, "halter.toml") }

// checkLinks refuses paths under the roots that lead out of them. Any others were named at the command line.
func (r roots) checkLinks(paths ...string) error {
	for _, path := range paths {
		if resolved, err := filepath.EvalSymlinks(path); err == nil && r.holds(path) && !r.holds(resolved) {
			return huma.Error403Forbidden(fmt.Sprintf("%s leads out of the roots", path))
		}
	}
	return nil
}

// checkUnmoved looks at a run's paths again before it is driven, since another
// run may have put a link in the place of one.
func (s *Server) checkUnmoved(run halter.Run) error {
	paths := []string{run.Dir, settingsOf(run.Dir)}
	if script, found := strings.CutPrefix(run.Model, scriptPrefix); found {
		paths = append(paths, script)
	}
	if terms, _ := s.rt.Terms(run.ID); terms.Workspace != nil { // driving a damaged run reports the damage
		paths = append(paths, terms.Workspace.Read...)
	}
	return s.roots.checkLinks(paths...)
}
