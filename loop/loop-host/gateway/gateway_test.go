package gateway_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"charm.land/catwalk/pkg/embedded"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/loop/loop-host/gateway"
)

type env map[string]string

func (e env) get(name string) string { return e[name] }

func TestRouteNamesTheFixWithoutTheNetwork(t *testing.T) {
	g := gateway.New(gateway.Config{
		Getenv: env{"ANTHROPIC_BASE_URL": key, "GROQ_API_KEY": "two\nlines"}.get,
		Providers: map[string]gateway.Provider{
			"bare": {}, "odd": {BaseURL: "http://localhost", API: "soap"}, "own": {BaseURL: "http://localhost", APIKeyEnv: "OWN_KEY"},
		},
		Models: map[string]gateway.Model{"vllm/m": {Options: map[string]json.RawMessage{"messages": []byte("[]")}}},
	})
	for model, want := range map[string]string{
		"gpt-5":       "not of the form PROVIDER/NAME",
		"openai/":     "not of the form PROVIDER/NAME",
		"opnai/m":     `unknown provider "opnai": add [providers.opnai]`,
		"openai/m":    "needs a key: set OPENAI_API_KEY",
		"own/m":       "needs a key: set OWN_KEY",
		"anthropic/m": "ANTHROPIC_BASE_URL is not a URL",
		"groq/m":      "GROQ_API_KEY holds a line break",
		"bare/m":      "set base_url in [providers.bare]",
		"odd/m":       `api "soap" in [providers.odd] is unknown`,
		"vllm/m":      "would replace the transcript",
	} {
		_, err := g.Route(model)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), key)
	}
}

func TestAnAddressIsReadAsPeopleWriteIt(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(ok))
	defer server.Close()
	for provider, suffixes := range map[string][]string{
		"openai":    {"/v1", "/v1/", "/v1\r\n", "/v1/chat/completions", "/v1?api-version=1"},
		"anthropic": {"", "/", "/v1", "/v1/messages"},
	} {
		for _, suffix := range suffixes {
			g := gateway.New(gateway.Config{Getenv: env{strings.ToUpper(provider) + "_BASE_URL": server.URL + suffix}.get})
			route, err := g.Route(provider + "/m")
			require.NoError(t, err, "a server of one's own needs no key")
			f := &fixture{t: t, conversation: route.Conversation()}
			assert.Equal(t, "ok", f.reply().Message.Text())
			g.Close()
		}
	}
}

func TestOpenAIsOwnAddressGetsResponses(t *testing.T) {
	route, err := gateway.New(gateway.Config{Getenv: env{"OPENAI_API_KEY": key}.get}).Route("openai/m")
	require.NoError(t, err)
	assert.Equal(t, "https://api.openai.com/v1/responses", route.Endpoint())
}

func TestTheEnvironmentBeatsAConfiguredAddress(t *testing.T) {
	g := gateway.New(gateway.Config{
		Getenv: env{"OPENAI_BASE_URL": "https://env.example", "ANTHROPIC_BASE_URL": "https://env.example"}.get,
		Providers: map[string]gateway.Provider{
			"openai": {API: "responses", BaseURL: "https://file.example"}, "anthropic": {BaseURL: "https://file.example"},
		},
	})
	for model, want := range map[string]string{"openai/m": "https://env.example/responses", "anthropic/m": "https://env.example/v1/messages"} {
		route, err := g.Route(model)
		require.NoError(t, err)
		assert.Equal(t, want, route.Endpoint())
	}
}

func TestIgnoresTheEnvironmentUnlessGivenIt(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", key)
	assert.Empty(t, gateway.New(gateway.Config{}).Keys())
}

func TestKeysCoversPresetsAndConfiguration(t *testing.T) {
	g := gateway.New(gateway.Config{
		Getenv:    env{"OPENAI_API_KEY": "first\r", "WORK_KEY": "second", "GROQ_API_KEY": "third"}.get,
		Providers: map[string]gateway.Provider{"openai": {APIKeyEnv: "WORK_KEY"}, "own": {APIKey: "fourth"}},
	})
	assert.ElementsMatch(t, []string{"first", "second", "third", "fourth"}, g.Keys())
}

func TestDefaultModelNeedsExactlyOneKey(t *testing.T) {
	model, err := gateway.New(gateway.Config{Getenv: env{"ANTHROPIC_API_KEY": key, "HF_TOKEN": key}.get}).DefaultModel()
	require.NoError(t, err)
	assert.Equal(t, "anthropic/claude-sonnet-5", model)

	for want, config := range map[string]gateway.Config{
		"set a provider's key":                  {},
		"keys are set for anthropic and openai": {Getenv: env{"ANTHROPIC_API_KEY": key, "OPENAI_API_KEY": key}.get},
		"provider own has no default":           {Providers: map[string]gateway.Provider{"own": {APIKey: key}}},
	} {
		_, err := gateway.New(config).DefaultModel()
		assert.ErrorContains(t, err, want)
	}
}

func TestPricesAndLimitsComeFromConfigurationOverTheCatalogue(t *testing.T) {
	for _, c := range []struct {
		model  string
		config gateway.Model
		prices *contracts.Prices
		limits gateway.Limits
	}{
		{"anthropic/claude-haiku-4-5", gateway.Model{}, &contracts.Prices{Input: 1, Output: 5, CacheRead: 0.1, CacheWrite: 1.25}, gateway.Limits{Window: 200000, MaxOutput: 64000}},
		{"openai/gpt-5.5", gateway.Model{ContextWindow: 9}, &contracts.Prices{Input: 5, Output: 30, CacheRead: 0.5, CacheWrite: 5}, gateway.Limits{Window: 9, MaxOutput: 128000}},
		{"gemini/gemini-3.7-flash", gateway.Model{}, &contracts.Prices{Input: 0.75, Output: 3.75, CacheRead: 0.075, CacheWrite: 0.75}, gateway.Limits{Window: 1048576, MaxOutput: 65536}},
		{"openai/local", gateway.Model{}, nil, gateway.Limits{}},
		{"openai/local", gateway.Model{Prices: &contracts.Prices{Input: 2, Output: 3}}, &contracts.Prices{Input: 2, Output: 3, CacheRead: 2, CacheWrite: 2}, gateway.Limits{}},
		{"openai/local", gateway.Model{Prices: &contracts.Prices{}}, &contracts.Prices{}, gateway.Limits{}},
	} {
		route := startWith(t, c.model, c.config, ok).route
		limits, err := route.Limits(t.Context())
		require.NoError(t, err)
		assert.Equal(t, c.prices, route.Prices(), c.model)
		assert.Equal(t, c.limits, limits, c.model)
	}
}

func TestTheCatalogueListsEveryModelOfEveryPreset(t *testing.T) {
	g := gateway.New(gateway.Config{Getenv: env{"OPENAI_API_KEY": key}.get, Models: map[string]gateway.Model{"ollama/own": {ContextWindow: 9}}})
	listed, providers := map[string]gateway.Listing{}, map[string]bool{}
	for _, listing := range g.Catalogue() {
		listed[listing.ID], providers[listing.Provider] = listing, true
		if listing.Default && listing.Provider != "mistral" { // which the catalogue lacks
			assert.Positive(t, listing.Window, listing.ID)
		}
	}
	unpriced := 0
	for _, provider := range embedded.GetAll() {
		for _, model := range provider.Models {
			if id := string(provider.ID) + "/" + model.ID; providers[string(provider.ID)] {
				require.Contains(t, listed, id)
				if model.CostPer1MIn == 0 {
					assert.Nil(t, listed[id].Prices, "a price of zero is unknown")
					unpriced++
				}
			}
		}
	}
	assert.Positive(t, unpriced)
	assert.Equal(t, 9, listed["ollama/own"].Window)
	assert.True(t, listed["openai/gpt-5"].Ready)
	assert.False(t, listed["anthropic/claude-sonnet-5"].Ready)
}

func TestConversationsShareConnections(t *testing.T) {
	const runs, turns = 20, 10
	f := start(t, "chat/m", ok)
	var group sync.WaitGroup
	for range runs {
		group.Go(func() {
			conversation, request := f.route.Conversation(), gateway.Request{Messages: slices.Clone(f.request.Messages)}
			for range turns {
				response, err := conversation.Send(t.Context(), request, gateway.Listener{})
				if assert.NoError(t, err) {
					request.Messages = append(request.Messages, response.Message, user("more"))
				}
			}
		})
	}
	group.Wait()
	connections := map[string]bool{}
	for _, request := range f.requests {
		connections[request.RemoteAddr] = true
	}
	assert.Less(t, len(connections), runs*turns/2)
}
