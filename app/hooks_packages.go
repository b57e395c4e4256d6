package halter

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/halter-run/halter/app/internal/config"
	"github.com/halter-run/halter/kernel/turn"
	"github.com/halter-run/halter/loop/hooks/wasm"
)

// A package of third parties' hooks is a folder with this file of [[hooks]], and the guests that it names.
const hookManifest = "hooks.toml"

// allHooks returns the options' hooks, then those of the installed packages, by name.
func (o *Options) allHooks() ([]Hook, error) {
	all := slices.Clone(o.Hooks)
	if o.ConfigDir == "" {
		return all, nil
	}
	root := filepath.Join(o.ConfigDir, "hooks")
	entries, err := os.ReadDir(root)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		// The user's own scripts may be kept here too.
		manifest := filepath.Join(root, entry.Name(), hookManifest)
		if _, err := os.Stat(manifest); errors.Is(err, fs.ErrNotExist) || entry.Type().IsRegular() || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		specs, err := config.ReadHooks(manifest)
		if err != nil {
			return nil, err
		}
		all = append(all, packaged(entry.Name(), specs)...)
	}
	return all, nil
}

func packaged(name string, specs []HookSpec) (hooks []Hook) {
	for _, spec := range specs {
		spec.Name = name + "/" + spec.Name
		hooks = append(hooks, ThirdPartyHook(spec))
	}
	return hooks
}

// hookPackage returns the folder of an installed package.
func (o *Options) hookPackage(name string) (string, error) {
	if err := o.complete(); err != nil {
		return "", err
	} else if o.ConfigDir == "" {
		return "", errors.New("set Options.ConfigDir, under which hooks are installed")
	} else if name != filepath.Base(name) || !filepath.IsLocal(name) || strings.HasPrefix(name, ".") {
		return "", fmt.Errorf("a package of hooks cannot be called %q", name)
	}
	dir := filepath.Join(o.ConfigDir, "hooks", name)
	if _, err := os.Lstat(dir); err == nil {
		if _, err := os.Stat(filepath.Join(dir, hookManifest)); err != nil {
			return "", fmt.Errorf("%s is there already, and is no package of hooks", dir)
		}
	}
	return dir, nil
}

// InstallHooks checks a third party's file of [[hooks]], compiles the guests
// that it names, and copies them to the options' ConfigDir as a package, over
// any of that name. Runtimes that are opened afterwards have its hooks.
func InstallHooks(options Options, name, manifest string) ([]HookSummary, error) {
	dir, err := options.hookPackage(name)
	if err != nil {
		return nil, turn.Invalid(err)
	}
	specs, err := config.ReadHooks(manifest)
	if err != nil {
		return nil, turn.Invalid(err)
	}
	installer := options.hookInstaller()
	installer.Eager = true
	set, err := buildHooks(installer, packaged(name, specs))
	if err != nil {
		return nil, turn.Invalid(err)
	}
	defer set.Close()
	return set.List(), copyPackage(dir, manifest, specs)
}

// copyPackage moves a finished copy into place, so that a package is never found without its guests.
func copyPackage(dir, manifest string, specs []HookSpec) (err error) {
	files := map[string][]byte{}
	for _, spec := range specs {
		if spec.WASM != "" {
			if files[spec.WASM], err = wasm.Read(spec.Dir, spec.WASM); err != nil {
				return err
			}
		}
	}
	if files[hookManifest], err = os.ReadFile(manifest); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return err
	}
	work, err := os.MkdirTemp(filepath.Dir(dir), ".installing-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	for name, data := range files {
		path := filepath.Join(work, "new", name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600)); err != nil {
			return err
		}
	}
	if err := os.Rename(dir, filepath.Join(work, "old")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.Rename(filepath.Join(work, "new"), dir)
}

// RemoveHooks deletes an installed package.
func RemoveHooks(options Options, name string) error {
	dir, err := options.hookPackage(name)
	if err != nil {
		return turn.Invalid(err)
	}
	if _, err := os.Lstat(dir); err != nil {
		return fmt.Errorf("the package of hooks %q %w", name, ErrNotFound)
	}
	return os.RemoveAll(dir)
}
