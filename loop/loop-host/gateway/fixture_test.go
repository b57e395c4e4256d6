package gateway_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/loop/loop-host/gateway"
)

const key = "sk-test-0123456789"

// fixture is a conversation with a server that gives a list of answers, and then repeats the last.
type fixture struct {
	t            *testing.T
	gateway      *gateway.Gateway
	route        *gateway.Route
	conversation *gateway.Conversation
	request      gateway.Request

	shown   string // what a person would see, after retractions
	retries []time.Duration

	mu       sync.Mutex
	bodies   []string
	requests []*http.Request
}

// apis are the protocols, each of which is also the name of a provider in a fixture.
var apis = []string{"chat", "responses", "anthropic"}

func start(t *testing.T, model string, answers ...http.HandlerFunc) *fixture {
	return startWith(t, model, gateway.Model{}, answers...)
}

func startWith(t *testing.T, model string, config gateway.Model, answers ...http.HandlerFunc) *fixture {
	f := &fixture{t: t, request: gateway.Request{Messages: []*contracts.Message{user("hi")}}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		f.mu.Lock()
		answer := answers[min(len(f.bodies), len(answers)-1)]
		f.bodies, f.requests = append(f.bodies, string(body)), append(f.requests, r)
		f.mu.Unlock()
		answer(w, r)
	}))
	t.Cleanup(server.Close)

	name, _, _ := strings.Cut(model, "/")
	provider := gateway.Provider{BaseURL: server.URL + "/v1", APIKey: key}
	if name == "responses" {
		provider.API = name
	}
	f.gateway = gateway.New(gateway.Config{
		Providers: map[string]gateway.Provider{name: provider},
		Models:    map[string]gateway.Model{model: config},
	})
	f.gateway.Hurry(time.Minute)
	var err error
	f.route, err = f.gateway.Route(model)
	require.NoError(t, err)
	f.conversation = f.route.Conversation()
	return f
}

func (f *fixture) send() (gateway.Response, error) {
	f.shown = ""
	return f.conversation.Send(f.t.Context(), f.request, gateway.Listener{
		Text:     func(delta string) { f.shown += delta },
		Retract:  func() { f.shown = "" },
		Retrying: func(_ string, wait time.Duration) { f.retries = append(f.retries, wait) },
	})
}

func (f *fixture) reply() gateway.Response {
	f.t.Helper()
	response, err := f.send()
	require.NoError(f.t, err)
	return response
}

func (f *fixture) failure() *gateway.Error {
	f.t.Helper()
	_, err := f.send()
	var failure *gateway.Error
	require.ErrorAs(f.t, err, &failure)
	return failure
}

// turn gets a reply, and adds it and its results to the transcript as a resumed run would have them.
func (f *fixture) turn() *contracts.Message {
	f.t.Helper()
	recorded, err := json.Marshal(f.reply().Message)
	require.NoError(f.t, err)
	var reply *contracts.Message
	require.NoError(f.t, json.Unmarshal(recorded, &reply))
	f.add(reply)
	for i, call := range reply.Calls() {
		f.add(result(call.CallID, fmt.Sprint("result ", i+1)))
	}
	return reply
}

func (f *fixture) add(messages ...*contracts.Message) {
	f.request.Messages = append(f.request.Messages, messages...)
}

func (f *fixture) count() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.bodies)
}

// sent returns the JSON at a path of names and indexes in the last request, or "" if there is none.
func (f *fixture) sent(path ...any) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	value := json.RawMessage(f.bodies[len(f.bodies)-1])
	for _, step := range path {
		if name, ok := step.(string); ok {
			var fields map[string]json.RawMessage
			require.NoError(f.t, json.Unmarshal(value, &fields))
			value = fields[name]
		} else {
			var list []json.RawMessage
			require.NoError(f.t, json.Unmarshal(value, &list))
			value = list[step.(int)]
		}
	}
	return string(value)
}

func user(text string) *contracts.Message { return contracts.TextMessage(contracts.RoleUser, text) }

func result(id, text string) *contracts.Message {
	message := contracts.TextMessage(contracts.RoleTool, text)
	message.CallID = id
	return message
}

func assistant(origin string, blocks ...contracts.Block) *contracts.Message {
	return &contracts.Message{Role: contracts.RoleAssistant, Origin: origin, Blocks: blocks}
}

func call(id, tool, arguments string) contracts.Block {
	return contracts.Block{Kind: contracts.BlockCall, CallID: id, Tool: tool, Text: arguments}
}

// respond answers with a status, a body and pairs of header names and values.
func respond(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(header); i += 2 {
			w.Header().Set(header[i], header[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func events(data ...string) http.HandlerFunc {
	return respond(http.StatusOK, "data: "+strings.Join(data, "\n\ndata: ")+"\n\n")
}

// stall sends an answer, and then neither says more nor hangs up.
func stall(answer http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		answer(w, r)
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}
}

// Events of Chat Completions.
const done = "[DONE]"

func delta(fields string) string { return `{"choices":[{"delta":{` + fields + `}}]}` }
func text(s string) string       { return delta(`"content":"` + s + `"`) }
func fragment(s string) string   { return delta(`"tool_calls":[{` + s + `}]`) }
func finish(why string) string   { return `{"choices":[{"delta":{},"finish_reason":"` + why + `"}]}` }

// ok says "ok" in the protocol that was asked for.
func ok(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/v1/chat/completions":
		events(text("ok"), finish("stop"), done)(w, r)
	case "/v1/responses":
		events(`{"type":"response.output_text.delta","delta":"ok"}`, `{"type":"response.completed"}`)(w, r)
	case "/v1/messages":
		events(`{"type":"content_block_start","content_block":{"type":"text","text":"ok"}}`, `{"type":"message_stop"}`)(w, r)
	default:
		http.NotFound(w, r)
	}
}
