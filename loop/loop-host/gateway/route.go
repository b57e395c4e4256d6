package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/loop/loop-host/wire"
)

// Route is a way to one model. It is safe for concurrent use, and what one
// conversation learns about the model holds for the others.
type Route struct {
	gateway *Gateway
	id      string
	name    string // the model's, at its provider
	config  Model
	// Exactly one of server and script is set.
	server *server
	script *script

	entry  func() entry  // the catalogue's, loaded on first use
	window atomic.Int64  // as the server has told it
	flips  atomic.Uint32 // the quirks that refusals have turned on or off
}

// Limits are a model's, in tokens. Zero means unknown.
type Limits struct{ Window, MaxOutput int }

func (g *Gateway) newRoute(s *server, id, name string) (*Route, error) {
	r := &Route{gateway: g, id: id, name: name, config: g.config.Models[id], server: s}
	for option, value := range r.config.Options {
		switch {
		case option == "messages" || option == "input":
			return nil, fmt.Errorf("option %q of [models.%q] would replace the transcript: remove it", option, id)
		case !json.Valid(value):
			return nil, fmt.Errorf("option %q of [models.%q] is not JSON", option, id)
		}
	}
	r.entry = sync.OnceValue(func() entry { return g.lookUp(s.name, name) })
	return r, nil
}

// ID returns the route's PROVIDER/NAME, which resolves to it again from any folder.
func (r *Route) ID() string { return r.id }

// Limits returns the model's window and the longest reply that it may give.
// Only Ollama is asked, and only once. An error is an *Error, or the context's cause.
func (r *Route) Limits(ctx context.Context) (Limits, error) {
	if r.server != nil && r.server.isOllama() && r.window.Load() == 0 {
		window, err := r.ollamaWindow(ctx)
		if err != nil {
			return Limits{}, err
		}
		r.window.Store(int64(window))
	}
	limits := r.config.over(r.entry()).limits
	if told := int(r.window.Load()); told > 0 {
		limits.Window = min(told, cmp.Or(r.config.ContextWindow, told))
	}
	return limits, nil
}

// Prices returns the model's prices, or nil if they are unknown.
func (r *Route) Prices() *contracts.Prices { return r.config.over(r.entry()).prices }

// quirks returns those that are known beforehand, as amended by refusals.
func (r *Route) quirks() wire.Quirks { return r.knownQuirks() ^ wire.Quirks(r.flips.Load()) }

func (r *Route) learnQuirks(quirks wire.Quirks) { r.flips.Store(uint32(quirks ^ r.knownQuirks())) }

func (r *Route) knownQuirks() wire.Quirks {
	quirks := r.server.quirks | r.entry().quirks
	if r.server.name == "openrouter" && strings.HasPrefix(r.name, "anthropic/") {
		quirks |= wire.AutoCache
	}
	return quirks
}
