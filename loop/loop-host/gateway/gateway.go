// Package gateway carries model calls to providers. It resolves a model's name
// to a route, keeps each run's encoded history, and is the only layer that retries.
package gateway

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/halter-run/halter/contracts"
)

// Provider configures a provider. Fields left empty come from the preset of the same name.
type Provider struct {
	API       string // "chat", "responses" or "anthropic"
	BaseURL   string
	APIKey    string
	APIKeyEnv string // the variable that holds the key, if APIKey is empty
}

// Model configures a model, over what the catalogue says.
type Model struct {
	ContextWindow int
	// MaxOutput is sent as the limit of every reply.
	MaxOutput int
	// Prices with no price for cached tokens charge them as input.
	Prices *contracts.Prices
	// Options are extra fields of every request. A null removes one of Halter's.
	Options map[string]json.RawMessage
}

// Config is all that a gateway knows beyond its presets.
type Config struct {
	Providers map[string]Provider
	Models    map[string]Model // by PROVIDER/NAME
	// Getenv reads keys, addresses and proxies. Nil means no ambient configuration.
	Getenv func(string) string
	// CacheDir keeps the parts of the catalogue that have been used. It may be empty.
	CacheDir string
}

// Gateway is safe for concurrent use. Its routes share one pool of connections.
type Gateway struct {
	config   Config
	client   *http.Client
	patience patience

	mu     sync.Mutex
	routes map[string]*Route // kept for what they have learnt
}

// New returns a gateway. It does no I/O.
func New(config Config) *Gateway {
	if config.Getenv == nil {
		config.Getenv = func(string) string { return "" }
	}
	return &Gateway{config: config, client: newClient(config.Getenv), patience: defaultPatience, routes: map[string]*Route{}}
}

// Close drops the connections that no call is using.
func (g *Gateway) Close() { g.client.CloseIdleConnections() }

// Route resolves PROVIDER/NAME, and checks all that can be checked without the network.
func (g *Gateway) Route(model string) (*Route, error) {
	providerName, name, _ := strings.Cut(model, "/")
	if providerName == "" || name == "" {
		return nil, fmt.Errorf("model %q is not of the form PROVIDER/NAME, such as openai/%s; `halter models` lists some",
			model, presetNamed("openai").defaultModel)
	}
	if providerName == ScriptProvider {
		return g.scriptRoute(name)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if route, ok := g.routes[model]; ok {
		return route, nil
	}
	server, err := g.provider(providerName).connect()
	if err != nil {
		return nil, err
	}
	route, err := g.newRoute(server, model, name)
	if err == nil {
		g.routes[model] = route
	}
	return route, err
}

// DefaultModel returns the default model of the one provider whose key is set.
func (g *Gateway) DefaultModel() (string, error) {
	var names, models []string
	for _, p := range g.providers() {
		if p.key != "" && (p.defaultModel != "" || p.configured) {
			names, models = append(names, p.name), append(models, p.defaultModel)
		}
	}
	const fix = "pass --model PROVIDER/NAME or set HALTER_MODEL"
	switch {
	case len(names) == 0:
		return "", errors.New("no model is chosen: set a provider's key, such as OPENAI_API_KEY or ANTHROPIC_API_KEY, or " + fix)
	case len(names) > 1:
		return "", fmt.Errorf("no model is chosen, and keys are set for %s: %s", strings.Join(names, " and "), fix)
	case models[0] == "":
		return "", fmt.Errorf("no model is chosen, and provider %s has no default: %s", names[0], fix)
	}
	return names[0] + "/" + models[0], nil
}

// Keys returns every provider key that the gateway knows, for redaction.
func (g *Gateway) Keys() []string {
	var keys []string
	for _, p := range g.providers() {
		// A preset's variable holds a key even where configuration points elsewhere.
		for _, key := range []string{p.key, g.getenv(presetNamed(p.name).keyEnv)} {
			if !isPlaceholder(key) && !slices.Contains(keys, key) {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// isPlaceholder knows the keys that people give to servers that need none. They
// are everyday words, which must not be taken out of files and answers.
func isPlaceholder(key string) bool {
	words := strings.FieldsFunc(strings.ToLower(key), func(r rune) bool { return r == '-' || r == '_' || r == ' ' })
	return !slices.ContainsFunc(words, func(word string) bool {
		return !slices.Contains(strings.Fields(`sk api key no not needed required used none empty dummy fake placeholder
			anything something whatever ignored unused changeme local localhost ollama lm studio lmstudio llama vllm`), word)
	})
}

// providers returns the presets and the configured providers, sorted by name.
func (g *Gateway) providers() []provider {
	names := slices.Collect(maps.Keys(g.config.Providers))
	for _, p := range presets {
		names = append(names, p.name)
	}
	slices.Sort(names)
	var all []provider
	for _, name := range slices.Compact(names) {
		all = append(all, g.provider(name))
	}
	return all
}

// getenv trims the value, which may come from a file with Windows line endings.
func (g *Gateway) getenv(name string) string {
	if name == "" {
		return ""
	}
	return strings.TrimSpace(g.config.Getenv(name))
}
