package sandbox

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/halter-run/halter/kernel/jail"
)

// addToolchains shows the programs on the host's PATH with what they need to
// run, and not the rest of the folders that they sit in.
func (v *view) addToolchains() {
	var path []string
	seen := map[string]bool{}
	for _, dir := range filepath.SplitList(lookup(v.environ, "PATH")) {
		if !filepath.IsAbs(dir) {
			continue
		}
		dir = filepath.Clean(dir)
		if rest, ok := strings.CutPrefix(realPath(dir), v.workspace+"/"); ok {
			path = append(path, filepath.Join(v.dir, rest))
			v.addLinkedPrograms(dir, seen) // A virtual environment's interpreter is elsewhere.
		} else if v.addPrograms(dir, seen) {
			path = append(path, dir)
		}
	}
	v.env = append(v.env, "PATH="+strings.Join(append(path, systemPath), ":"))

	// Folders that a toolchain finds by a variable, or else under the home folder.
	for _, root := range []struct{ variable, inHome string }{
		{"GOROOT", ""}, {"JAVA_HOME", ""}, {"RUSTUP_HOME", ".rustup"}, {"SSL_CERT_FILE", ""}, {"NODE_EXTRA_CA_CERTS", ""},
	} {
		dir := lookup(v.environ, root.variable)
		if root.inHome != "" {
			dir = cmp.Or(dir, filepath.Join(v.home, root.inHome))
		}
		if v.showTool(dir) {
			v.env = append(v.env, root.variable+"="+dir)
		}
	}
	v.showTool(filepath.Join(v.home, ".tool-versions"))
	v.env = append(v.env, "PYTHONUSERBASE="+filepath.Join(v.home, ".local"))
	v.pass("PYENV_ROOT", "PYENV_VERSION", "RBENV_ROOT", "RBENV_VERSION", "ASDF_DIR", "ASDF_DATA_DIR", "VOLTA_HOME", "RUSTUP_TOOLCHAIN", "GOTOOLCHAIN")
}

// showTool shows a path that nobody asked for by name, unless it holds or is something private.
func (v *view) showTool(path string) bool {
	if !filepath.IsAbs(path) || !exists(path) {
		return false
	}
	real := realPath(path)
	if v.isPrivate(real) || jail.Within(real, v.home) || jail.Within(real, v.workspace) {
		return false
	}
	v.show(path, true)
	return true
}

// addPrograms shows a folder of programs and the installation that it belongs to.
func (v *view) addPrograms(dir string, seen map[string]bool) bool {
	if real := realPath(dir); seen[real] || v.shows(real) {
		return v.showTool(dir)
	}
	seen[realPath(dir)] = true
	prefix := filepath.Dir(realPath(dir))
	switch {
	case isInstallation(prefix) && v.showTool(prefix):
		for _, name := range []string{".npmrc", "etc/npmrc", "pip.conf", ".condarc", ".env", "credentials", "credentials.toml"} {
			if path := filepath.Join(prefix, name); exists(path) {
				v.hide(realPath(path))
			}
		}
	case prefix != v.home && filepath.Base(dir) == "bin" && strings.Contains(prefix, "/."):
		// Such as ~/.local, whose other folders hold keyrings and histories.
		v.showTool(filepath.Join(prefix, "lib"))
		v.showTool(filepath.Join(prefix, "libexec"))
	}
	if !v.showTool(dir) {
		return false
	}
	v.addLinkedPrograms(dir, seen)
	return true
}

// addLinkedPrograms follows the links in dir, as pipx, uv and npm make them.
func (v *view) addLinkedPrograms(dir string, seen map[string]bool) {
	entries, _ := os.ReadDir(dir) // A folder that cannot be listed has no programs to offer.
	for _, entry := range entries {
		if entry.Type() != fs.ModeSymlink {
			continue
		}
		target, err := os.Readlink(filepath.Join(dir, entry.Name()))
		if err != nil || !strings.Contains(target, "/") {
			continue
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(realPath(dir), target)
		}
		info, err := os.Stat(target)
		if err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0 {
			continue
		}
		if folder := filepath.Dir(target); filepath.Base(folder) == "bin" && isInstallation(filepath.Dir(folder)) {
			v.addPrograms(folder, seen)
		} else if !jail.Within(v.workspace, realPath(dir)) { // A workspace's links are not the user's word.
			v.showTool(target)
		}
	}
}

// isInstallation recognizes the root of a toolchain, or of a manager of their versions.
func isInstallation(dir string) bool {
	if filepath.Base(dir) == ".local" {
		return false
	}
	return slices.ContainsFunc([]string{
		"pkg/tool",                         // Go
		"lib/node_modules", "include/node", // Node
		"pyvenv.cfg", "conda-meta", "bin/python3", // Python
		"lib/jvm.cfg", "bin/m2.conf", "lib/rustlib", "lib/ruby",
		"shims",       // pyenv, rbenv, asdf, mise
		"tools/image", // Volta
		"Cellar",      // Homebrew
	}, func(marker string) bool { return exists(filepath.Join(dir, marker)) })
}
