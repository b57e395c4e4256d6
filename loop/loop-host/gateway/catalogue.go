package gateway

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"charm.land/catwalk/pkg/catwalk"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/loop/loop-host/wire"
)

// Listing is one line of `halter models`. Zero limits and nil prices are unknown.
type Listing struct {
	ID       string // PROVIDER/NAME
	Provider string
	Limits
	Prices *contracts.Prices
	// Default marks the model that DefaultModel takes for this provider.
	Default bool
	// Ready means that the provider has an address, and a key if it needs one.
	Ready  bool
	KeyEnv string
}

// Catalogue lists the known models of every provider and the configured ones, sorted by id.
func (g *Gateway) Catalogue() []Listing {
	var listings []Listing
	for _, p := range g.providers() {
		entries := g.entries(p.name)
		maps.DeleteFunc(entries, func(name string, _ entry) bool { return !mayBeListed(p.name, name) })
		for _, id := range append(slices.Collect(maps.Keys(g.config.Models)), p.name+"/"+p.defaultModel) {
			if name, ok := strings.CutPrefix(id, p.name+"/"); ok && name != "" {
				entries[name] = g.lookUp(p.name, name)
			}
		}
		_, err := p.connect()
		for _, name := range slices.Sorted(maps.Keys(entries)) {
			id := p.name + "/" + name
			e := g.config.Models[id].over(entries[name])
			listings = append(listings, Listing{
				ID: id, Provider: p.name, Limits: e.limits, Prices: e.prices,
				Default: name == p.defaultModel, Ready: err == nil, KeyEnv: p.keyEnv,
			})
		}
	}
	return listings
}

// entry is what is known of a model.
type entry struct {
	limits Limits
	prices *contracts.Prices
	quirks wire.Quirks
}

// over lays a model's configuration over its entry.
func (m Model) over(e entry) entry {
	e.limits = Limits{cmp.Or(m.ContextWindow, e.limits.Window), cmp.Or(m.MaxOutput, e.limits.MaxOutput)}
	if p := cmp.Or(m.Prices, e.prices); p != nil {
		e.prices = &contracts.Prices{
			Input: p.Input, Output: p.Output, CacheRead: cmp.Or(p.CacheRead, p.Input), CacheWrite: cmp.Or(p.CacheWrite, p.Input),
		}
	}
	return e
}

// entries returns what the catalogue knows of a provider's models, by name.
func (g *Gateway) entries(provider string) map[string]entry {
	entries := map[string]entry{}
	if presetNamed(provider).keyEnv == "" { // a local server, or the user's own
		return entries
	}
	for _, model := range g.listed(provider) {
		entries[model.ID] = entryOf(model)
	}
	return entries
}

// mayBeListed spares a run on a local server from loading the catalogue only
// to find nothing. It is true of every listed model of a preset.
func mayBeListed(provider, name string) bool {
	switch provider {
	case "openai":
		return strings.HasPrefix(name, "gpt-") || len(name) > 1 && name[0] == 'o' && '0' <= name[1] && name[1] <= '9'
	case "anthropic":
		return strings.HasPrefix(name, "claude-")
	}
	return presetNamed(provider).keyEnv != ""
}

func (g *Gateway) lookUp(provider, name string) entry {
	if !mayBeListed(provider, name) {
		return entry{}
	}
	models := g.entries(provider)
	if e, ok := models[name]; ok {
		return e
	}
	// A name without a date stands for the latest snapshot.
	var latest string
	for id := range models {
		if date, ok := strings.CutPrefix(id, name+"-"); ok {
			if _, err := time.Parse("20060102", date); err == nil {
				latest = max(latest, id)
			}
		}
	}
	return models[latest]
}

func entryOf(model catwalk.Model) entry {
	e := entry{limits: Limits{int(model.ContextWindow), int(model.DefaultMaxTokens)}}
	if !model.CanReason {
		e.quirks |= wire.NoReasoning
	}
	if len(model.ReasoningLevels) == 0 {
		e.quirks |= wire.ThinkingBudget
	}
	if input := model.CostPer1MIn; input > 0 && model.CostPer1MOut > 0 {
		e.prices = &contracts.Prices{Input: input, Output: model.CostPer1MOut, CacheWrite: max(input, model.CostPer1MInCached)}
		// The catalogue puts the price of a cache read in either field; it is the one below the input's.
		for _, price := range []float64{model.CostPer1MInCached, model.CostPer1MOutCached} {
			if 0 < price && price < input {
				e.prices.CacheRead = price
			}
		}
	}
	return e
}
