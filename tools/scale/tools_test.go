package scale

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
	"github.com/halter-run/halter/tools/halterbin"
)

// BenchmarkManyTools is of an MCP server with 500 tools.
func BenchmarkManyTools(b *testing.B) {
	type query struct {
		Ticket int      `json:"ticket" jsonschema:"The number of the ticket, as its page shows it"`
		Fields []string `json:"fields,omitempty" jsonschema:"The fields to return, or none for all of them"`
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "desk"}, &mcp.ServerOptions{PageSize: 100})
	for i := range scaled(b, 500) {
		tool := &mcp.Tool{Name: fmt.Sprint("queue", i), Description: fmt.Sprintf("Look up a ticket in support queue %d, with its history and its owner.", i)}
		mcp.AddTool(server, tool, func(_ context.Context, _ *mcp.CallToolRequest, q query) (*mcp.CallToolResult, any, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: fmt.Sprintf("Ticket %d is open.", q.Ticket)}}}, nil, nil
		})
	}
	listening := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	defer listening.Close()

	h := home{User: halterbin.New(b)}
	h.Configure(fmt.Sprintf("[mcp.desk]\nurl = %q\n[[grants]]\ntool = \"desk__*\"\n", listening.URL))
	calls := []fields{
		{"tool": "search_tools", "arguments": fields{"query": "ticket queue 7"}},
		{"tool": "describe_tool", "arguments": fields{"name": "desk__queue7"}},
	}
	for i := range 20 {
		calls = append(calls, fields{"tool": "desk__queue7", "arguments": fields{"ticket": i}})
	}
	answers := h.script(b, "answers")
	h.command(b, "first-answer", "Done.", "run", "--model", answers, "Answer.")
	h.command(b, "answer", "Done.", "run", "--model", answers, "Answer.")
	h.command(b, "20-calls", "Done.", "run", "--model", h.script(b, "calls", calls...), "Look.")

	var runs []halter.Run
	if h.Run("list", "--json").Decode(&runs); len(runs) > 0 && runs[0].Title == "Look." {
		require.Contains(b, h.Run("show", runs[0].ID).Stdout, "Ticket 19 is open.")
	}
}
