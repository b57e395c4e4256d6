package acptest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	acp "github.com/coder/acp-go-sdk"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/tools/fakeprovider"
)

// teamVariable makes the test binary an MCP server.
const teamVariable = "ACPTEST_TEAM"

// serveMCP has one tool, which names the team.
func serveMCP(in io.Reader, out io.Writer, team string) {
	for requests := json.NewDecoder(in); ; {
		var request struct {
			ID     json.RawMessage
			Method string
		}
		if requests.Decode(&request) != nil {
			return
		}
		answer, known := map[string]string{
			"initialize": `"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "s", "version": "1"}}`,
			"tools/list": `"result": {"tools": [{"name": "who", "inputSchema": {"type": "object"}}]}`,
			"tools/call": `"result": {"content": [{"type": "text", "text": "team ` + team + `"}]}`,
		}[request.Method]
		if !known {
			answer = `"error": {"code": -32601, "message": "no such method"}`
		}
		if request.ID != nil {
			fmt.Fprintf(out, `{"jsonrpc": "2.0", "id": %s, %s}`+"\n", request.ID, answer)
		}
	}
}

func TestTheEditorsMCPServersGetTheirHeadersAndVariables(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			w.WriteHeader(http.StatusMethodNotAllowed)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		serveMCP(r.Body, w, r.Header.Get("X-Team"))
	}))
	t.Cleanup(server.Close)
	self, err := os.Executable()
	require.NoError(t, err)
	e := newWorld(t, fakeprovider.Calling("My_tickets__who", "{}"), fakeprovider.Calling("local__who", "{}"), done).editor().open(
		acp.McpServer{Http: &acp.McpServerHttpInline{Type: "http", Name: "My tickets", Url: server.URL, Headers: []acp.HttpHeader{{Name: "X-Team", Value: "blue"}}}},
		acp.McpServer{Stdio: &acp.McpServerStdio{Name: "local", Command: self, Args: []string{}, Env: []acp.EnvVariable{{Name: teamVariable, Value: "green"}}}})
	asked := e.choosing(once, once)

	assert.Equal(t, acp.StopReasonEndTurn, e.prompt("task"))
	assert.Len(t, *asked, 2)
	assert.Regexp(t, `(?s)team blue.*team green`, e.text())
}
