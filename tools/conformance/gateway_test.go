package conformance

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/loop/loop-host/gateway"
)

func routeTo(t *testing.T, api, url string) *gateway.Route {
	g := gateway.New(gateway.Config{Providers: map[string]gateway.Provider{"test": {API: api, BaseURL: url}}})
	t.Cleanup(g.Close)
	route, err := g.Route("test/model")
	require.NoError(t, err)
	return route
}

func ask(task string) gateway.Request {
	return gateway.Request{Messages: []*contracts.Message{contracts.TextMessage(contracts.RoleUser, task)}}
}

func TestGatewayReadsRecordedConversations(t *testing.T) {
	all, pieces := recordings(t), 0
	for _, r := range all {
		t.Run(r.Name, func(t *testing.T) {
			server := play(t, r)
			conversation, request := routeTo(t, r.api(), server.url).Conversation(), ask("Go on.")
			for _, want := range r.Replies {
				var streamed strings.Builder
				response, err := conversation.Send(t.Context(), request, gateway.Listener{
					Text:     func(delta string) { streamed.WriteString(delta) },
					Retrying: func(reason string, _ time.Duration) { t.Fatal(reason) },
				})
				require.NoError(t, err)
				assert.Equal(t, want.Text, response.Message.Text())
				assert.Equal(t, want.Text, streamed.String())

				calls := response.Message.Calls()
				require.Len(t, calls, len(want.Calls))
				request.Messages = append(request.Messages, response.Message)
				for i, call := range calls {
					assert.Equal(t, want.Calls[i].Name, call.Tool)
					assert.JSONEq(t, string(want.Calls[i].Arguments), call.Text)
					result := contracts.TextMessage(contracts.RoleTool, "ok")
					result.CallID = call.CallID
					request.Messages = append(request.Messages, result)
				}
			}
			pieces += server.check(t, r)
		})
	}
	t.Logf("%d conversations; %d pieces of reasoning went back unchanged", len(all), pieces)
}
