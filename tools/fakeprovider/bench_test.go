package fakeprovider_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/loop/loop-host/gateway"
	"github.com/halter-run/halter/tools/fakeprovider"
)

// BenchmarkTurns sets the gateway beside the least that net/http can do for the
// same run: append each message to a buffer, post it, and parse nothing.
func BenchmarkTurns(b *testing.B) {
	server := start(b, fakeprovider.Config{Fast: true, Reply: func(*fakeprovider.Request) fakeprovider.Reply {
		return fakeprovider.Calling("lookup", `{"key":"k"}`)
	}})
	output := strings.Repeat("0123456789abcde\n", 64)
	for _, turns := range []int{20, 200} {
		for _, client := range []struct {
			name string
			run  func(*testing.B, *fakeprovider.Server, int, string)
		}{{"bare", bareRuns}, {"gateway", gatewayRuns}} {
			b.Run(fmt.Sprintf("%d/%s", turns, client.name), func(b *testing.B) {
				client.run(b, server, turns, output)
				b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*turns), "µs/turn")
			})
		}
	}
}

func bareRuns(b *testing.B, server *fakeprovider.Server, turns int, output string) {
	for b.Loop() {
		body := []byte(`{"model":"m","stream":true,"messages":[` + user)
		for range turns {
			response, err := http.Post(server.URL+"/chat/completions", "application/json", bytes.NewReader(append(body, "]}"...)))
			require.NoError(b, err)
			_, err = io.Copy(io.Discard, response.Body)
			require.NoError(b, err)
			response.Body.Close()
			text, _ := json.Marshal(output)
			body = fmt.Appendf(body, `,%s,{"role":"tool","tool_call_id":"a","content":%s}`, call, text)
		}
	}
}

func gatewayRuns(b *testing.B, server *fakeprovider.Server, turns int, output string) {
	route, err := gateway.New(gateway.Config{Providers: map[string]gateway.Provider{"fake": {BaseURL: server.URL}}}).Route("fake/m")
	require.NoError(b, err)
	for b.Loop() {
		c := route.Conversation()
		request := gateway.Request{Messages: []*contracts.Message{contracts.TextMessage(contracts.RoleUser, "go")}}
		for range turns {
			response, err := c.Send(b.Context(), request, gateway.Listener{})
			require.NoError(b, err)
			result := contracts.TextMessage(contracts.RoleTool, output)
			result.CallID = response.Message.Blocks[0].CallID
			request.Messages = append(request.Messages, response.Message, result)
		}
	}
}
