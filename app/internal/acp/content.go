package acp

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	halter "github.com/halter-run/halter/app"
)

// request turns a prompt into a run's request. A resource is named where it stood in the text.
func (s *session) request(prompt []sdk.ContentBlock) (halter.Request, error) {
	r, workspace := s.agent.Request, *s.agent.Request.Workspace
	workspace.Dir = s.dir
	r.Thread, r.Workspace = string(s.id), &workspace
	var task []string
	for _, block := range prompt {
		var name string
		var data []byte
		var err error
		switch {
		case block.Text != nil:
			task = append(task, block.Text.Text)
			continue
		case block.ResourceLink != nil:
			task = append(task, s.nameOf(block.ResourceLink.Uri))
			continue
		case block.Image != nil:
			name = "[image]"
			data, err = base64.StdEncoding.DecodeString(block.Image.Data)
		case block.Resource != nil && block.Resource.Resource.TextResourceContents != nil:
			text := block.Resource.Resource.TextResourceContents
			name, data = s.nameOf(text.Uri), []byte(text.Text)
		case block.Resource != nil && block.Resource.Resource.BlobResourceContents != nil:
			blob := block.Resource.Resource.BlobResourceContents
			name = s.nameOf(blob.Uri)
			data, err = base64.StdEncoding.DecodeString(blob.Blob)
		default:
			return r, invalidf("a prompt can hold text, images and resources only")
		}
		if err != nil {
			return r, invalidf("%s: %v", name, err)
		}
		task, r.Attachments = append(task, name), append(r.Attachments, halter.Attachment{Name: name, Data: data})
	}
	r.Task = strings.Join(task, " ")
	return r, nil
}

// nameOf gives a file of the workspace as tools take it, with any #L10:20 after it, and another address as it is.
func (s *session) nameOf(uri string) string {
	address, err := url.Parse(uri)
	if err != nil || address.Scheme != "file" {
		return uri
	}
	path, _ := filepath.EvalSymlinks(address.Path) // a buffer may not be saved yet
	if path, err = filepath.Rel(s.dir, cmp.Or(path, address.Path)); err != nil || !filepath.IsLocal(path) {
		return uri
	}
	return strings.TrimSuffix(path+"#"+address.Fragment, "#")
}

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
