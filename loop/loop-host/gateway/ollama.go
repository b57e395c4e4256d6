package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/loop/loop-host/wire"
)

// Ollama drops the start of a prompt that does not fit, and says nothing. Its
// window is a setting of the server, usually far below the model's own.
const (
	ollamaProvider = "ollama"
	ollamaPort     = "11434"
	ollamaFix      = "restart Ollama with a larger OLLAMA_CONTEXT_LENGTH, such as 65536"
)

// ollamaURL reads OLLAMA_HOST as Ollama does: the scheme and the port are optional.
func ollamaURL(host string) string {
	host = strings.TrimSuffix(strings.TrimRight(host, "/"), "/v1")
	if !strings.Contains(host, "://") {
		if _, _, err := net.SplitHostPort(host); err != nil {
			host = net.JoinHostPort(strings.Trim(host, "[]"), ollamaPort)
		}
		host = "http://" + host
	}
	return host + "/v1"
}

func (s *server) isOllama() bool { return s.name == ollamaProvider || s.base.Port() == ollamaPort }

// checkFit reports the overflow that Ollama would hide.
func (r *Route) checkFit(ctx context.Context, request Request) error {
	if !r.server.isOllama() {
		return nil
	}
	limits, err := r.Limits(ctx)
	if size := estimatePrompt(request); err == nil && size > limits.Window {
		return failf(contracts.ContextOverflow, "%s: a prompt of about %d tokens does not fit the window of %d: %s",
			r.id, size, limits.Window, ollamaFix)
	}
	return err
}

// ollamaWindow returns the window with which Ollama serves the model.
func (r *Route) ollamaWindow(ctx context.Context) (int, error) {
	window, err := r.askOllama(ctx)
	if ctx.Err() != nil {
		return 0, context.Cause(ctx)
	}
	if fault, ok := errors.AsType[*wire.Fault](err); ok && fault.Cause == wire.NotFound {
		err = nil // a proxy that passes on only /v1
	}
	configured := r.config.ContextWindow
	switch {
	case err != nil:
		failure, _ := r.server.explain(r.id, err, false)
		failure.RetryAfter = 0
		return 0, failure
	case window == 0 && configured == 0:
		return 0, failf(contracts.ProviderRejected,
			"%s: Ollama does not tell its window, and cuts longer prompts: set context_window in [models.%q] to its OLLAMA_CONTEXT_LENGTH", r.id, r.id)
	case window > 0 && window < configured:
		return 0, failf(contracts.ProviderRejected,
			"%s: Ollama cuts prompts to %d tokens, but context_window is %d: restart Ollama with OLLAMA_CONTEXT_LENGTH=%[3]d, or lower context_window",
			r.id, window, configured)
	}
	return cmp.Or(window, configured), nil
}

// askOllama returns 0 if the server does not tell the window.
func (r *Route) askOllama(ctx context.Context) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, r.gateway.patience.idle)
	defer cancel()
	model, _ := json.Marshal(struct {
		Model  string `json:"model"`
		Stream bool   `json:"stream"`
	}{Model: r.name})
	var answer struct {
		Parameters string `json:"parameters"`
		Models     []struct {
			Name          string `json:"name"`
			ContextLength int    `json:"context_length"`
		} `json:"models"`
	}
	// Generating with no prompt loads the model, and only a loaded model has a window.
	for _, step := range []struct {
		method, path string
		body         []byte
	}{{http.MethodPost, "show", model}, {http.MethodPost, "generate", model}, {http.MethodGet, "ps", nil}} {
		response, err := r.gateway.do(ctx, r.server, step.method, ollamaAPI(r.server.base, step.path), step.body)
		if err != nil {
			return 0, err
		}
		_ = json.NewDecoder(io.LimitReader(response.Body, wire.MaxEvent)).Decode(&answer) // what it lacks stays unknown
		response.Body.Close()
	}
	for _, loaded := range answer.Models {
		if loaded.ContextLength > 0 && (strings.EqualFold(loaded.Name, r.name) || strings.EqualFold(loaded.Name, r.name+":latest")) {
			return loaded.ContextLength, nil
		}
	}
	for line := range strings.Lines(answer.Parameters) {
		if value, ok := strings.CutPrefix(line, "num_ctx"); ok {
			window, _ := strconv.Atoi(strings.TrimSpace(value))
			return window, nil
		}
	}
	return 0, nil
}

func ollamaAPI(base *url.URL, name string) *url.URL {
	root := *base
	root.Path = strings.TrimSuffix(root.Path, "v1")
	return root.JoinPath("api", name)
}
