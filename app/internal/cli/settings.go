package cli

import (
	"maps"
	"os"
	"slices"

	halter "github.com/halter-run/halter/app"
	"github.com/halter-run/halter/app/internal/config"
)

const databaseVariable = "HALTER_DATABASE_URL"

// defaults are the runtime's own, below which an untrusted halter.toml may set a limit.
var defaults = func() config.Defaults {
	box := halter.DefaultSandboxLimits()
	return config.Defaults{
		MaxTurns: halter.DefaultMaxTurns, MaxCost: halter.DefaultMaxCost,
		Memory: box.Memory, FileSize: box.FileSize, Processes: box.Processes, CommandTimeout: box.Timeout,
	}
}()

func load(dir string) (config.Folders, *config.Config, error) {
	folders, err := config.Locate(os.Getenv)
	if err != nil {
		return folders, nil, usageError{err}
	}
	settings, err := config.Load(config.Options{Folders: folders, Workspace: dir, Getenv: os.Getenv, Defaults: defaults})
	if err != nil {
		return folders, nil, usageError{err}
	}
	return folders, settings, nil
}

func options(folders config.Folders, s *config.Config) halter.Options {
	box := s.Sandbox
	o := halter.Options{
		StateDir: folders.State, CacheDir: folders.Cache, ConfigDir: folders.Config, Environ: os.Environ(),
		DatabaseURL: os.Getenv(databaseVariable),
		Model:       s.Model, Fallbacks: s.Fallbacks, CompactionModel: s.Slots.Compaction, SubagentModel: s.Slots.Subagent,
		Providers: map[string]halter.Provider{}, Models: map[string]halter.ModelConfig{},
		ShowAllTools: s.Disclosure != nil && !*s.Disclosure,
		Grants:       s.Grants,
		Hooks:        configuredHooks(s.Hooks),
		Sandbox: halter.Sandbox{
			Isolation: halter.Isolation(box.Isolation), Hide: box.Hide, Read: box.Read, Env: box.Env,
			Limits: halter.SandboxLimits{Memory: box.Memory, FileSize: box.FileSize, Processes: box.Processes, Timeout: box.Timeout},
		},
		Limits:    halter.Limits{MaxTurns: s.MaxTurns, MaxCost: s.MaxCost, MaxTokens: s.MaxTokens, Timeout: s.Timeout},
		DailyCost: s.DailyCost, DailyTokens: s.DailyTokens,
	}
	for name, p := range s.Providers {
		o.Providers[name] = halter.Provider{API: p.API, BaseURL: p.BaseURL, APIKeyEnv: p.APIKeyEnv}
	}
	for name, m := range s.Models {
		o.Models[name] = halter.ModelConfig{ContextWindow: m.ContextWindow, MaxOutput: m.MaxOutput, Prices: m.Prices, Options: m.Options}
	}
	for _, name := range slices.Sorted(maps.Keys(s.MCP)) {
		o.MCP = append(o.MCP, s.MCP[name])
	}
	return o
}
