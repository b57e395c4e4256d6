package halter

import (
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/grant"
	"github.com/halter-run/halter/kernel/mcp"
	"github.com/halter-run/halter/kernel/sandbox"
	"github.com/halter-run/halter/kernel/turn"
	"github.com/halter-run/halter/loop/loop-host/gateway"
)

// Options configure a Runtime. Only Home is required.
type Options struct {
	// Home is the folder for all state. StateDir and CacheDir replace it, to keep the two apart.
	Home, StateDir, CacheDir string
	// DatabaseURL, if set, keeps the journal in PostgreSQL, for many machines to share. Stages stay in StateDir.
	DatabaseURL string
	// ConfigDir, if set, holds SYSTEM.md, AGENTS.md, skills/ and agents/.
	ConfigDir string
	// Environ is where providers' keys, toolchains and the variables that a run
	// names are looked up. Pass os.Environ() to use the process's own.
	Environ []string

	// Model is the default for requests. With none, it is the default model of
	// the one provider whose key is set.
	Model string
	// Fallbacks are tried in order when a run's model is unavailable.
	Fallbacks []string
	// CompactionModel and SubagentModel replace a run's own model for that work.
	CompactionModel, SubagentModel string
	Providers                      map[string]Provider
	Models                         map[string]ModelConfig

	Tools []Tool
	MCP   []MCPServer
	// ShowAllTools lists every tool in every prompt, however many there are.
	ShowAllTools bool
	// Drivers adds loops, by the name that a request gives.
	Drivers map[string]contracts.Driver

	Grants []Grant
	// Hooks narrow what the grants allow, add context and observe.
	Hooks   []Hook
	Sandbox Sandbox
	// Limits are the defaults for requests.
	Limits Limits
	// DailyCost, in US dollars, and DailyTokens cap each scope's UTC day. Zero means no cap.
	DailyCost   float64
	DailyTokens int

	// Enqueue makes Start, Fork and Resume leave the run queued for a Worker, and
	// Wait only watch it.
	Enqueue bool

	// TracerProvider, if set, gets a span for each run, model call and tool call. Flush it after Close.
	TracerProvider trace.TracerProvider

	// Lease is how long a silent worker keeps its runs: 15 s by default. It
	// renews them every Heartbeat, a sixth of that by default.
	Lease, Heartbeat time.Duration
}

type (
	// Provider configures a source of models, over the preset of the same name.
	Provider = gateway.Provider
	// ModelConfig gives a model's window, prices and extra request options.
	ModelConfig = gateway.Model
	// Prices are in US dollars per million tokens.
	Prices = contracts.Prices
	// MCPServer is a Model Context Protocol server. Its tools are called NAME__TOOL.
	MCPServer = mcp.Server
	// Grant allows, denies or makes a person decide the calls that it matches.
	Grant = grant.Rule
	// Sandbox holds the settings of every workspace's jail.
	Sandbox = turn.SandboxDefaults
	// SandboxLimits bound each command.
	SandboxLimits = sandbox.Limits
	// Isolation chooses how commands are confined: "auto", "namespaces", "landlock" or "none".
	Isolation = sandbox.Isolation
)

// The actions of a Grant.
const (
	Allow = grant.Allow
	Ask   = grant.Ask
	Deny  = grant.Deny
)

func (o *Options) getenv(name string) string {
	value, _ := sandbox.LookupEnv(o.Environ, name)
	return value
}
