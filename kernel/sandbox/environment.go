package sandbox

import (
	"cmp"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
)

// LookupEnv is os.LookupEnv for a list of NAME=value entries, of which the last wins.
func LookupEnv(environ []string, name string) (value string, set bool) {
	for _, entry := range slices.Backward(environ) {
		if key, value, _ := strings.Cut(entry, "="); key == name {
			return value, true
		}
	}
	return "", false
}

func lookup(environ []string, name string) string {
	value, _ := LookupEnv(environ, name)
	return value
}

// homeOf returns the home folder, or "/" for a user who has none.
func homeOf(environ []string) string {
	if home := lookup(environ, "HOME"); filepath.IsAbs(home) {
		return home
	}
	if current, err := user.Current(); err == nil && filepath.IsAbs(current.HomeDir) {
		return current.HomeDir
	}
	return "/"
}

// lastWins drops entries that a later one overrides: programs differ on which they would read.
func lastWins(env []string) (unique []string) {
	seen := map[string]bool{}
	for _, entry := range slices.Backward(env) {
		if name, _, _ := strings.Cut(entry, "="); !seen[name] {
			seen[name] = true
			unique = append(unique, entry)
		}
	}
	slices.Reverse(unique)
	return unique
}

const systemPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// setBasics sets what makes programs run to their end with nobody at the keyboard.
func (v *view) setBasics() {
	v.env = append(v.env,
		"PATH="+systemPath, "SHELL=/bin/sh", "LANG=C.UTF-8", "TERM=dumb", "NO_COLOR=1",
		"PAGER=cat", "GIT_PAGER=cat", "EDITOR=true", "VISUAL=true", "GIT_EDITOR=true",
		"GIT_TERMINAL_PROMPT=0", "DEBIAN_FRONTEND=noninteractive", "PIP_NO_INPUT=1", "PYTHONUNBUFFERED=1",
		"PIP_DISABLE_PIP_VERSION_CHECK=1", "npm_config_update_notifier=false", "HALTER_IN_RUN=1",
		// Python trusts bytecode by its source's size and second, so a quick edit could be tested stale.
		"PYTHONDONTWRITEBYTECODE=1",
	)
	v.pass("TZ", "USER", "LOGNAME")
}

// pass copies harmless variables from the host.
func (v *view) pass(names ...string) {
	for _, name := range names {
		if value := lookup(v.environ, name); value != "" {
			v.env = append(v.env, name+"="+value)
		}
	}
}

// addCaches points build tools at a folder that is private to the workspace.
func (v *view) addCaches(cacheDir string, online bool) error {
	cache, err := v.writable(cacheDir, "/var/cache/halter")
	if err != nil {
		return err
	}
	for name, dir := range map[string]string{
		"XDG_CACHE_HOME": "", "GOCACHE": "go-build", "GOPATH": "go", "CARGO_HOME": "cargo", "GRADLE_USER_HOME": "gradle",
		"npm_config_cache": "npm",
	} {
		v.env = append(v.env, name+"="+filepath.Join(cache, dir))
	}
	v.addGoModules(online)

	maven := "MAVEN_OPTS=-Dmaven.repo.local=" + filepath.Join(cache, "maven")
	if downloads := filepath.Join(v.home, ".m2", "repository"); v.showTool(downloads) {
		maven += " -Dmaven.repo.local.tail=" + downloads
	}
	v.env = append(v.env, maven)

	// Cargo has no second place to look, so the host's crates serve only where none could be downloaded.
	cargoHome := filepath.Join(v.home, ".cargo")
	if v.tier == Namespaces && !online && v.showTool(filepath.Join(cargoHome, "registry")) {
		v.env = append(v.env, "CARGO_HOME="+cargoHome, "CARGO_NET_OFFLINE=true")
	}
	return nil
}

// addGoModules offers the host's downloaded modules as a proxy, so that the jail's own module cache can be writable.
func (v *view) addGoModules(online bool) {
	configs := cmp.Or(lookup(v.environ, "XDG_CONFIG_HOME"), filepath.Join(v.home, ".config"))
	var settings []string
	for _, file := range []string{filepath.Join(v.goRoot(), "go.env"), cmp.Or(lookup(v.environ, "GOENV"), filepath.Join(configs, "go", "env"))} {
		text, _ := os.ReadFile(file) // Both are optional.
		settings = append(settings, strings.Fields(string(text))...)
	}
	settings = append(settings, v.environ...)

	goPath, _, _ := strings.Cut(cmp.Or(lookup(settings, "GOPATH"), filepath.Join(v.home, "go")), ":")
	downloads := filepath.Join(cmp.Or(lookup(settings, "GOMODCACHE"), filepath.Join(goPath, "pkg", "mod")), "cache", "download")
	var proxies []string
	if v.showTool(downloads) {
		proxies = append(proxies, "file://"+downloads)
	}
	// An @ marks a password in the address.
	if upstream := lookup(settings, "GOPROXY"); online && upstream != "" && !strings.Contains(upstream, "@") {
		proxies = append(proxies, upstream)
	}
	// The checksum database is out of reach; go.sum is still enforced.
	v.env = append(v.env, "GOPROXY="+cmp.Or(strings.Join(proxies, ","), "off"), "GONOSUMDB=*", "GOFLAGS=-modcacherw")
}

// goRoot returns the folder of the first go on the host's PATH, or "/".
func (v *view) goRoot() string {
	for _, dir := range filepath.SplitList(lookup(v.environ, "PATH")) {
		if program := filepath.Join(dir, "go"); exists(program) {
			return filepath.Dir(filepath.Dir(realPath(program)))
		}
	}
	return "/"
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
