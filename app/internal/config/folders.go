package config

import (
	"errors"
	"path/filepath"
)

// Folders are where Halter keeps things. They may not exist yet.
type Folders struct {
	Config string // what the user writes
	State  string // what must not be lost
	Cache  string // what can be made again
}

// Locate finds the folders: in HALTER_HOME if that is set, and otherwise by the XDG convention.
func Locate(getenv func(string) string) (Folders, error) {
	if home := getenv("HALTER_HOME"); home != "" {
		home, err := filepath.Abs(home)
		return Folders{Config: home, State: home, Cache: filepath.Join(home, "cache")}, err
	}
	var err error
	xdg := func(variable, underHome string) string {
		dir := getenv(variable)
		if !filepath.IsAbs(dir) { // the convention ignores a relative path
			dir = filepath.Join(getenv("HOME"), underHome)
		}
		if !filepath.IsAbs(dir) {
			err = errors.New("there is no home folder to keep state in; set HALTER_HOME or HOME")
		}
		return filepath.Join(dir, "halter")
	}
	folders := Folders{xdg("XDG_CONFIG_HOME", ".config"), xdg("XDG_STATE_HOME", ".local/state"), xdg("XDG_CACHE_HOME", ".cache")}
	return folders, err
}

// ConfigFile is the path of the user's config.toml.
func (f Folders) ConfigFile() string { return filepath.Join(f.Config, "config.toml") }
