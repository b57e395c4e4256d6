package stage

import (
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
)

// Hidden reports whether a path of the workspace, given with forward slashes,
// is kept from every tool. The path need not exist.
func (s *Stage) Hidden(rel string) bool {
	rel = path.Clean(rel)
	if !s.hider.hides(rel, false) {
		return false
	}
	for _, dir := range []string{s.workspace, s.path(upperDir), s.filesDir(Copy)} {
		if info, err := os.Lstat(filepath.Join(dir, rel)); err == nil {
			return s.hider.hides(rel, info.IsDir())
		}
	}
	return true
}

// hider decides which paths are hidden.
type hider struct {
	workspace string
	globs     []string

	mu      sync.Mutex
	tracked map[string]map[string]bool // by repository: its files and their folders
}

func newHider(workspace string, globs []string) (*hider, error) {
	for _, glob := range globs {
		if !doublestar.ValidatePattern(glob) {
			return nil, fmt.Errorf("cannot hide %q: it is not a valid glob; close its brackets, or escape them with a backslash", glob)
		}
	}
	slices.Sort(globs)
	return &hider{workspace: workspace, globs: slices.Compact(globs), tracked: map[string]map[string]bool{}}, nil
}

// hides leaves tracked files visible: git would stage their deletion, and their
// content is in the repository anyway. A folder named .env is a virtualenv.
func (h *hider) hides(name string, isFolder bool) bool {
	return (!isFolder && isEnvFile(path.Base(name)) || Covers(h.globs, name)) && !h.isTracked(name)
}

// isEnvFile ignores case, as some file systems do.
func isEnvFile(base string) bool {
	if len(base) < len(".env") || !strings.EqualFold(base[:len(".env")], ".env") {
		return false
	}
	suffix := strings.ToLower(base[len(".env"):])
	templates := []string{".example", ".sample", ".template", ".dist"}
	return suffix == "" || suffix[0] == '.' && !slices.Contains(templates, path.Ext(suffix))
}

// expected returns hidden paths that do not exist, and that the user is likely to
// create. An overlay would show them, as its mask cannot change while it is mounted.
func (h *hider) expected(base baseline) []string {
	names := map[string]bool{}
	expect := func(dir string, files ...string) {
		for _, file := range files {
			names[path.Join(dir, file)] = true
		}
	}
	expect(".", usualEnvFiles...)
	for _, name := range base.Hidden {
		if isEnvFile(path.Base(name)) {
			expect(path.Dir(name), usualEnvFiles...)
		}
	}
	for name, e := range base.Workspace {
		dir, file := path.Split(name)
		manifest := slices.Contains(manifests, file)
		if e.Type == folder || !manifest && !strings.HasPrefix(file, ".env") || Covers(dependencies, name) {
			continue
		}
		if manifest {
			expect(dir, ".env", ".env.local")
			continue
		}
		expect(dir, usualEnvFiles...)
		if filledIn := strings.TrimSuffix(file, path.Ext(file)); isEnvFile(filledIn) {
			expect(dir, filledIn)
		}
	}
	for _, glob := range h.globs {
		if name, _ := SplitGlob(glob); !strings.ContainsAny(name, `*?[{\`) && name != "." && filepath.IsLocal(name) {
			names[name] = true
		}
	}
	for _, name := range base.Hidden {
		delete(names, name)
	}
	return slices.DeleteFunc(slices.Collect(maps.Keys(names)), func(name string) bool {
		dir := path.Dir(name)
		return base.Workspace[name].Type != absent || dir != "." && base.Workspace[dir].Type != folder
	})
}

var (
	usualEnvFiles = []string{
		".env", ".env.local", ".env.dev", ".env.prod", ".env.staging", ".env.swp", ".env.development", ".env.production", ".env.test",
		".env.development.local", ".env.production.local", ".env.test.local",
	}
	// manifests mark the top of a project, unless that is among dependencies.
	manifests = []string{
		"package.json", "pyproject.toml", "requirements.txt", "manage.py", "go.mod", "Cargo.toml", "Gemfile", "composer.json", "pom.xml",
		"Dockerfile", "compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml",
	}
	dependencies = []string{"node_modules", "vendor", "site-packages", ".git"}
)

func (h *hider) isTracked(name string) bool {
	repository := "."
	for dir := range lineage(path.Dir(name)) {
		if _, err := os.Lstat(filepath.Join(h.workspace, dir, ".git")); err == nil {
			repository = dir
			break
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	tracked, known := h.tracked[repository]
	if !known {
		// Without git, or outside a repository, nothing is tracked.
		names, _ := listGitIndex(filepath.Join(h.workspace, repository), "")
		tracked = pathsIn(names)
		h.tracked[repository] = tracked
	}
	return tracked[strings.TrimPrefix(name, repository+"/")]
}

// forget drops what git said, which an apply may have made untrue.
func (h *hider) forget() {
	h.mu.Lock()
	defer h.mu.Unlock()
	clear(h.tracked)
}
