package gateway

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"unicode"

	"github.com/halter-run/halter/loop/loop-host/wire"
	"github.com/halter-run/halter/loop/loop-host/wire/anthropic"
	"github.com/halter-run/halter/loop/loop-host/wire/chat"
	"github.com/halter-run/halter/loop/loop-host/wire/responses"
)

// provider is a preset with configuration and the environment laid over it.
type provider struct {
	preset
	configured bool
	key        string
	needsKey   bool
	// urlSetting and keySetting name what a user should change, for error messages.
	urlSetting, keySetting string
}

func (g *Gateway) provider(name string) provider {
	config, configured := g.config.Providers[name]
	base := presetNamed(name)
	p := provider{preset: base, configured: configured, urlSetting: "base_url in [providers." + name + "]"}
	p.name, p.api, p.keyEnv = name, cmp.Or(config.API, p.api), cmp.Or(config.APIKeyEnv, p.keyEnv)
	p.baseURL = cmp.Or(strings.TrimSpace(config.BaseURL), p.baseURL)
	if address := g.getenv(p.urlEnv); address != "" {
		p.baseURL, p.urlSetting = address, p.urlEnv
		if name == ollamaProvider {
			p.baseURL = ollamaURL(address)
		}
	}
	p.key = cmp.Or(strings.TrimSpace(config.APIKey), g.getenv(p.keyEnv))
	p.keySetting = cmp.Or(p.keyEnv, "api_key_env in [providers."+name+"]")
	if config.APIKey != "" {
		p.keySetting = "the API key of provider " + name
	}
	// A server at another address, such as a local one, may well take no key.
	p.needsKey = config.APIKeyEnv != "" || p.keyEnv != "" && strings.TrimRight(p.baseURL, "/") == base.baseURL
	return p
}

// server is a provider that has passed every check that needs no network.
type server struct {
	provider
	protocol wire.Protocol
	base     *url.URL
	endpoint *url.URL
	header   http.Header
}

func (p provider) connect() (*server, error) {
	if p.baseURL == "" && !p.configured {
		var names []string
		for _, preset := range presets {
			names = append(names, preset.name)
		}
		return nil, fmt.Errorf("unknown provider %q: add [providers.%s] to the configuration, or use one of %s, %s",
			p.name, p.name, strings.Join(names, ", "), ScriptProvider)
	}
	base, err := url.Parse(p.baseURL)
	switch {
	case p.baseURL == "":
		return nil, fmt.Errorf("provider %s has no address: set %s", p.name, p.urlSetting)
	case err != nil || base.Hostname() == "" || base.Scheme != "http" && base.Scheme != "https":
		// The value is not quoted: it may be a key that was pasted into the wrong place.
		return nil, fmt.Errorf("%s is not a URL: write it like http://localhost:8080/v1", p.urlSetting)
	case p.key == "" && p.needsKey:
		return nil, fmt.Errorf("provider %s needs a key: set %s", p.name, p.keySetting)
	case strings.ContainsFunc(p.key, unicode.IsControl):
		return nil, fmt.Errorf("%s holds a line break or another control character: set it to the key alone", p.keySetting)
	}
	base.Path, base.RawPath = cmp.Or(strings.TrimRight(base.Path, "/"), "/"), ""

	s := &server{provider: p, base: base}
	if base.Host == openAIHost || strings.HasSuffix(base.Host, "."+openAIHost) {
		s.api = cmp.Or(s.api, responses.Name)
		s.quirks |= wire.CompletionTokens
	}
	switch s.api {
	case "", chat.Name:
		s.protocol = chat.Protocol{}
	case responses.Name:
		s.protocol = responses.Protocol{}
	case anthropic.Name:
		s.protocol = anthropic.Protocol{}
		s.quirks |= wire.AutoCache
	default:
		return nil, fmt.Errorf("api %q in [providers.%s] is unknown: use %q, %q or %q",
			s.api, p.name, chat.Name, responses.Name, anthropic.Name)
	}
	s.endpoint = s.protocol.Endpoint(base)
	s.header = http.Header{"Content-Type": {"application/json"}, "User-Agent": {"halter"}}
	s.protocol.Authorize(s.header, p.key)
	return s, nil
}
