package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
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
		name, port, err := net.SplitHostPort(host)
		if err != nil {
			name, port = strings.Trim(host, "[]"), ollamaPort
		}
		host = "http://" + net.JoinHostPort(cmp.Or(name, "127.0.0.1"), port)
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

// ollamaAnswer holds the fields that matter of the answers of Ollama's own API.
type ollamaAnswer struct {
	RemoteHost string                     `json:"remote_host"`
	ModelInfo  map[string]json.RawMessage `json:"model_info"`
	Models     []struct {
		Name          string `json:"name"`
		ContextLength int    `json:"context_length"`
	} `json:"models"`
}

// askOllama returns 0 if the server does not tell the window.
func (r *Route) askOllama(ctx context.Context) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, r.gateway.patience.idle)
	defer cancel()
	model, _ := json.Marshal(struct {
		Model  string `json:"model"`
		Stream bool   `json:"stream"`
	}{Model: r.name})

	shown, err := r.callOllama(ctx, http.MethodPost, "show", model)
	if err != nil {
		return 0, err
	}
	for name, value := range shown.ModelInfo {
		if shown.RemoteHost != "" && strings.HasSuffix(name, ".context_length") {
			window, _ := strconv.Atoi(string(value)) // a cloud model gets the whole of its own
			return window, nil
		}
	}
	// Generating with no prompt loads the model, and only a loaded model has a window.
	if _, err := r.callOllama(ctx, http.MethodPost, "generate", model); err != nil {
		return 0, err
	}
	running, err := r.callOllama(ctx, http.MethodGet, "ps", nil)
	for _, loaded := range running.Models {
		if strings.EqualFold(loaded.Name, r.name) || strings.EqualFold(loaded.Name, r.name+":latest") {
			return loaded.ContextLength, nil
		}
	}
	return 0, err
}

func (r *Route) callOllama(ctx context.Context, method, name string, body []byte) (answer ollamaAnswer, err error) {
	root := *r.server.base
	root.Path = strings.TrimSuffix(root.Path, "v1")
	response, err := r.gateway.do(ctx, r.server, method, root.JoinPath("api", name), body)
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	_ = json.NewDecoder(io.LimitReader(response.Body, wire.MaxEvent)).Decode(&answer) // what it lacks stays unknown
	return answer, nil
}
