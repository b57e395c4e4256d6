package acp

import (
	"fmt"
	"regexp"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	halter "github.com/halter-run/halter/app"
)

// mcpServers spells each name as the start of a tool's name can be spelled.
func mcpServers(offered []sdk.McpServer) (servers []halter.MCPServer, err error) {
	unfit := regexp.MustCompile(`[^A-Za-z0-9-]+`)
	taken := map[string]bool{}
	for i, offer := range offered {
		var server halter.MCPServer
		switch {
		case offer.Stdio != nil:
			server = halter.MCPServer{Name: offer.Stdio.Name, Command: append([]string{offer.Stdio.Command}, offer.Stdio.Args...), Env: map[string]string{}}
			for _, variable := range offer.Stdio.Env {
				server.Env[variable.Name] = variable.Value
			}
		case offer.Http != nil:
			server = halter.MCPServer{Name: offer.Http.Name, URL: offer.Http.Url, Headers: map[string]string{}}
			for _, header := range offer.Http.Headers {
				server.Headers[header.Name] = header.Value
			}
		default:
			return nil, invalidf("MCP server %d uses neither stdio nor HTTP, which are the transports that Halter has", i+1)
		}
		if server.Name = strings.Trim(unfit.ReplaceAllString(server.Name, "_"), "_"); server.Name == "" || taken[server.Name] {
			server.Name += fmt.Sprint("mcp", i+1)
		}
		taken[server.Name], servers = true, append(servers, server)
	}
	return servers, nil
}
