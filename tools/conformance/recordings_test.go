package conformance

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// recording is one conversation with a real provider.
type recording struct {
	Name     string
	Protocol string // "openai", "responses" or "anthropic"
	Replies  []recordedReply
}

type recordedReply struct {
	Body  string
	Text  string
	Calls []struct {
		Name      string
		Arguments json.RawMessage
	} `json:"tool_calls"`
}

func (r recording) api() string { return strings.Replace(r.Protocol, "openai", "chat", 1) }

func recordings(t *testing.T) []recording {
	folder := os.Getenv("HALTER_CONFORMANCE_DATA")
	if folder == "" {
		t.Skip("HALTER_CONFORMANCE_DATA is not set")
	}
	file, err := os.Open(filepath.Join(folder, "recordings", "streams.jsonl"))
	require.NoError(t, err)
	defer file.Close()
	var all []recording
	for decoder := json.NewDecoder(file); decoder.More(); {
		var r recording
		require.NoError(t, decoder.Decode(&r))
		all = append(all, r)
	}
	require.NotEmpty(t, all)
	return all
}

// player serves a recording's replies in order, and keeps the requests.
type player struct {
	url string

	mu       sync.Mutex
	requests [][]byte
}

func play(t *testing.T, r recording) *player {
	p := &player{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.requests = append(p.requests, body); len(p.requests) > len(r.Replies) {
			http.Error(w, "the recording is over", http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, r.Replies[len(p.requests)-1].Body)
	}))
	t.Cleanup(server.Close)
	p.url = server.URL + "/v1"
	return p
}

// check compares each request with the reply before it: the calls and the
// reasoning must have gone back as they came. It returns how many pieces of
// reasoning that was.
func (p *player) check(t *testing.T, r recording) (pieces int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	require.Len(t, p.requests, len(r.Replies))
	for i, body := range p.requests[1:] {
		var request any
		require.NoError(t, json.Unmarshal(body, &request))
		sent := map[string][]any{}
		walk(request, func(name string, value any) { sent[name] = append(sent[name], value) })

		for _, call := range r.Replies[i].Calls {
			var want any
			require.NoError(t, json.Unmarshal(call.Arguments, &want))
			arguments := slices.Clone(sent["input"])
			for _, text := range sent["arguments"] {
				var parsed any
				require.NoError(t, json.Unmarshal([]byte(text.(string)), &parsed))
				arguments = append(arguments, parsed)
			}
			assert.Contains(t, sent["name"], call.Name)
			assert.Contains(t, arguments, want)
		}
		for name, values := range reasoningIn(t, r.Replies[i]) {
			for _, value := range values {
				assert.Contains(t, sent[name], value, "field %s", name)
				pieces++
			}
		}
	}
	return pieces
}

// reasoningIn finds a stream's reasoning by field name alone, sharing no code with the gateway.
func reasoningIn(t *testing.T, reply recordedReply) map[string][]string {
	found, streamed := map[string][]string{}, map[string]string{}
	for line := range strings.Lines(reply.Body) {
		data, ok := strings.CutPrefix(line, "data: {")
		if !ok {
			continue
		}
		var event map[string]any
		require.NoError(t, json.Unmarshal([]byte("{"+data), &event))
		// The Responses API encrypts an item anew each time it mentions it.
		if kind, _ := event["type"].(string); strings.HasPrefix(kind, "response.") && kind != "response.output_item.done" {
			continue
		}
		walk(event, func(name string, value any) {
			switch text, _ := value.(string); {
			case text == "":
			case name == "signature" || name == "data" || name == "encrypted_content":
				found[name] = append(found[name], text)
			case name == "reasoning" || name == "reasoning_content" || name == "thinking":
				streamed[name] += text
			case name == "text" && event["choices"] != nil: // only reasoning_details has it
				streamed[name] += text
			}
		})
	}
	for name, text := range streamed {
		found[name] = append(found[name], text)
	}
	return found
}

// walk visits every field of a JSON value.
func walk(value any, visit func(name string, value any)) {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			walk(element, visit)
		}
	case map[string]any:
		for name, field := range value {
			visit(name, field)
			walk(field, visit)
		}
	}
}
