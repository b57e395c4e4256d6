package gateway_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/loop/loop-host/gateway"
)

// ollama serves a model whose own window is 131072 with the fields given for /api/show and /api/ps.
func ollama(show, running string) http.HandlerFunc {
	mux := http.NewServeMux()
	mux.Handle("POST /api/show", respond(200, `{`+show+`"model_info":{"qwen3.context_length":131072}}`))
	mux.Handle("POST /api/generate", respond(200, `{"done":true}`))
	mux.Handle("GET /api/ps", respond(200, `{"models":[{"name":"other:latest","context_length":1},{`+running+`"name":"qwen3:latest"}]}`))
	mux.HandleFunc("/", ok)
	return mux.ServeHTTP
}

func TestOllamasWindowIsTheOneItServes(t *testing.T) {
	for _, c := range []struct {
		server           http.HandlerFunc
		configured, want int
		fix              string
	}{
		{server: ollama("", `"context_length":4096,`), want: 4096},
		{server: ollama("", `"context_length":4096,`), configured: 2048, want: 2048},
		{server: ollama(`"remote_host":"cloud",`, ""), want: 131072},
		{server: ok, configured: 8192, want: 8192},
		{server: ollama("", `"context_length":4096,`), configured: 32768, fix: "OLLAMA_CONTEXT_LENGTH=32768"},
		{server: ollama("", ""), fix: `set context_window in [models."ollama/qwen3"]`},
		{server: respond(404, `{"error":"model 'qwen3' not found"}`), fix: "ollama pull qwen3"},
	} {
		limits, err := startWith(t, "ollama/qwen3", gateway.Model{ContextWindow: c.configured}, c.server).route.Limits(t.Context())
		if c.fix != "" {
			assert.ErrorContains(t, err, c.fix)
		}
		assert.Equal(t, c.want, limits.Window)
	}
}

func TestOllamaIsNeverSentAPromptThatItWouldCut(t *testing.T) {
	f := start(t, "ollama/qwen3", ollama("", `"context_length":4096,`))
	f.reply()
	before := f.count()
	f.add(user(strings.Repeat("word ", 5000)))
	failure := f.failure()
	assert.Equal(t, contracts.ContextOverflow, failure.Kind)
	assert.Contains(t, failure.Message, "OLLAMA_CONTEXT_LENGTH")
	assert.Equal(t, before, f.count())
}

func TestOllamaHostIsReadAsOllamaReadsIt(t *testing.T) {
	for host, want := range map[string]string{
		"box": "http://box:11434", "box:9": "http://box:9", ":9": "http://127.0.0.1:9", "::1": "http://[::1]:11434", "https://box/v1/": "https://box",
	} {
		route, err := gateway.New(gateway.Config{Getenv: env{"OLLAMA_HOST": host}.get}).Route("ollama/m")
		require.NoError(t, err)
		assert.Equal(t, want+"/v1/chat/completions", route.Endpoint())
	}
}
