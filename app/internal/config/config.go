// Package config reads the user's config.toml and a workspace's halter.toml into
// one Config. A workspace's file may always restrict; the rest of it counts only
// once the user trusts it.
package config

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"time"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/grant"
	"github.com/halter-run/halter/kernel/mcp"
)

// Config holds what the files and the environment set. A zero value was not set.
type Config struct {
	Model     string
	Fallbacks []string
	Slots     Slots

	MaxTurns    int
	MaxCost     float64
	MaxTokens   int
	DailyCost   float64
	DailyTokens int
	Timeout     time.Duration
	Disclosure  *bool

	Providers map[string]Provider
	Models    map[string]Model // by PROVIDER/NAME
	Sandbox   Sandbox
	MCP       map[string]mcp.Server
	// Grants holds the [[grants]] of both files, and an allow for each of sandbox.allow_hosts.
	Grants []grant.Rule
	// Hooks holds the [[hooks]] of both files.
	Hooks []Hook

	// Workspace is nil if there is no halter.toml.
	Workspace *WorkspaceFile
}

// Slots names the models for particular jobs.
type Slots struct{ Compaction, Subagent string }

// Provider adds a provider, or changes a preset.
type Provider struct{ API, BaseURL, APIKeyEnv string }

// Model adds to what the catalogue knows of a model.
type Model struct {
	ContextWindow, MaxOutput int
	// Prices is nil if the file gives none.
	Prices *contracts.Prices
	// Options are further fields of each request.
	Options map[string]json.RawMessage
}

// Sandbox is what commands run in.
type Sandbox struct {
	Isolation        string
	Memory, FileSize int64 // bytes
	Processes        int
	Timeout          time.Duration
	Hide             []string // globs
	Read             []string // absolute paths
	Env              []string // names of variables to pass in
}

// WorkspaceFile is a halter.toml as it was read.
type WorkspaceFile struct {
	Path    string
	Text    string
	Digest  string
	Trusted bool
	// LeftOut holds the settings that do not count until the file is trusted.
	LeftOut []Setting
}

// Setting is a key of a file, such as "mcp.github", and its line.
type Setting struct {
	Key  string `json:"key"`
	Line int    `json:"line"`
}

// Options say what Load reads.
type Options struct {
	Folders Folders
	// Workspace is the folder that may hold a halter.toml, or empty.
	Workspace string
	Getenv    func(string) string
	Defaults  Defaults
}

// Defaults are the limits that hold when nothing sets them. Load does not copy
// them into a Config. It needs them to tell whether an untrusted file lowers a
// limit, and nothing is lower than a zero here.
type Defaults struct {
	MaxTurns         int
	MaxCost          float64
	Memory, FileSize int64
	Processes        int
	CommandTimeout   time.Duration
}

// Load reads config.toml, then halter.toml, then HALTER_MODEL, each over the
// one before. Either file may be missing. Its error lists every mistake in a file.
func Load(options Options) (*Config, error) {
	c := &Config{Providers: map[string]Provider{}, Models: map[string]Model{}, MCP: map[string]mcp.Server{}}
	user, err := readSource(options.Folders.ConfigFile())
	if err != nil {
		return nil, err
	}
	if _, err := c.apply(user, true, options); err != nil {
		return nil, err
	}
	if options.Workspace != "" {
		if err := c.applyWorkspace(options); err != nil {
			return nil, err
		}
	}
	c.Model = cmp.Or(options.Getenv("HALTER_MODEL"), c.Model)
	return c, nil
}

func (c *Config) applyWorkspace(options Options) error {
	dir, err := filepath.Abs(options.Workspace)
	if err != nil {
		return err
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil { // a missing folder has no file
		dir = resolved
	}
	file, err := readSource(filepath.Join(dir, "halter.toml"))
	if err != nil || file.text == "" {
		return err
	}
	c.Workspace = &WorkspaceFile{Path: file.path, Text: file.text, Digest: digest(file.text)}
	c.Workspace.Trusted = isTrusted(options.Folders, c.Workspace)
	c.Workspace.LeftOut, err = c.apply(file, c.Workspace.Trusted, options)
	return err
}
