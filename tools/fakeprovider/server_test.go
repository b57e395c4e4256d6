package fakeprovider_test

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/loop/loop-host/gateway"
	"github.com/halter-run/halter/tools/fakeprovider"
)

const (
	user   = `{"role":"user","content":"say \"role\":\"assistant\""}`
	call   = `{"role":"assistant","tool_calls":[{"id":"a","function":{"name":"shell","arguments":"{}"}}]}`
	result = `{"role":"tool","tool_call_id":"a","content":"ok"}`
)

func start(t testing.TB, config fakeprovider.Config) *fakeprovider.Server {
	server := fakeprovider.Start(config)
	t.Cleanup(server.Close)
	return server
}

func post(ctx context.Context, t *testing.T, server *fakeprovider.Server, fields string, messages ...string) *http.Response {
	body := `{` + fields + `"messages":[` + strings.Join(messages, ",") + `]}`
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, server.URL+"/chat/completions", strings.NewReader(body))
	require.NoError(t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	t.Cleanup(func() { response.Body.Close() })
	return response
}

func conversation(t testing.TB, server *fakeprovider.Server, key, model string) *gateway.Conversation {
	g := gateway.New(gateway.Config{Providers: map[string]gateway.Provider{"fake": {BaseURL: server.URL, APIKey: key}}})
	route, err := g.Route("fake/" + model)
	require.NoError(t, err)
	return route.Conversation()
}

func TestServesAndRecordsAConversation(t *testing.T) {
	first := fakeprovider.Calling("shell", `{"command":"ls"}`)
	first.Usage = fakeprovider.Usage{Input: 10, Cached: 4, Output: 2}
	server := start(t, fakeprovider.Config{Reply: fakeprovider.ByTurn(first, fakeprovider.Text("done"))})
	c := conversation(t, server, "", "m")
	request := gateway.Request{
		Tools:    []contracts.ToolSpec{{Name: "shell"}},
		Messages: []*contracts.Message{contracts.TextMessage(contracts.RoleUser, "list")},
	}
	response, err := c.Send(t.Context(), request, gateway.Listener{})
	require.NoError(t, err)
	assert.Equal(t, contracts.Tokens{Input: 10, CacheRead: 4, Output: 2}, response.Tokens)

	answer := contracts.TextMessage(contracts.RoleTool, "a.go")
	answer.CallID = response.Message.Calls()[0].CallID
	request.Messages = append(request.Messages, response.Message, answer)
	response, err = c.Send(t.Context(), request, gateway.Listener{})
	require.NoError(t, err)
	assert.Equal(t, "done", response.Message.Text())

	second := server.Requests()[1]
	assert.Equal(t, "shell", second.Tools[0].Name)
	assert.Equal(t, []fakeprovider.Call{{ID: "call_1_1", Tool: "shell", Arguments: `{"command":"ls"}`}}, second.Messages[1].Calls)
	assert.Equal(t, fakeprovider.Message{Role: "tool", Text: "a.go", CallID: "call_1_1"}, second.Last())
}

func TestRefusesAWrongKeyOrModel(t *testing.T) {
	server := start(t, fakeprovider.Config{Key: "right", Models: []string{"m"}})
	request := gateway.Request{Messages: []*contracts.Message{contracts.TextMessage(contracts.RoleUser, "hi")}}
	_, err := conversation(t, server, "wrong", "m").Send(t.Context(), request, gateway.Listener{})
	assert.ErrorContains(t, err, "HTTP 401")
	_, err = conversation(t, server, "right", "other").Send(t.Context(), request, gateway.Listener{})
	assert.ErrorContains(t, err, "no such model")
}

func TestRefusesACallPartedFromItsResult(t *testing.T) {
	server := start(t, fakeprovider.Config{Reply: func(*fakeprovider.Request) fakeprovider.Reply { return fakeprovider.Text("ok") }})
	assert.Equal(t, http.StatusOK, post(t.Context(), t, server, "", user, call, result).StatusCode)
	for _, messages := range [][]string{{user, call}, {user, result}, {user, call, user, result}, {user, call, result, result}} {
		assert.Equal(t, http.StatusBadRequest, post(t.Context(), t, server, "", messages...).StatusCode, messages)
	}
}

func TestFastModeCountsTurnsWithoutRecording(t *testing.T) {
	server := start(t, fakeprovider.Config{Fast: true, Reply: fakeprovider.ByTurn(fakeprovider.Text("first"), fakeprovider.Text("second"))})
	body, err := io.ReadAll(post(t.Context(), t, server, "", user, call, result).Body)
	require.NoError(t, err)
	assert.Contains(t, string(body), `"message":{"role":"assistant","content":"second"}`)
	assert.Empty(t, server.Requests())
}

func TestHoldsAStreamUntilReleasedOrAbandoned(t *testing.T) {
	release := make(chan struct{})
	server := start(t, fakeprovider.Config{Reply: fakeprovider.ByTurn(fakeprovider.Reply{Text: "so far", Hold: release})})

	ctx, abandon := context.WithCancel(t.Context())
	line, err := bufio.NewReader(post(ctx, t, server, `"stream":true,`, user).Body).ReadString('\n')
	require.NoError(t, err)
	assert.Contains(t, line, "so far")
	request, err := server.Await(t.Context(), 1)
	require.NoError(t, err)
	abandon()
	<-request.Done

	response := post(t.Context(), t, server, `"stream":true,`, user)
	close(release)
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	assert.Contains(t, string(body), "[DONE]")
}
