// Package mcp offers the tools of Model Context Protocol servers as ordinary
// tools. A server is started when a call needs it, and again after it fails.
package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/secret"
	"github.com/halter-run/halter/kernel/tool"
)

const defaultTimeout = 2 * time.Minute

// Server defines an MCP server. It has either a Command or a URL.
type Server struct {
	Name    string
	Command []string
	URL     string
	Env     map[string]string
	// Headers go with each request to URL, over HTTPS or loopback only.
	Headers map[string]string
	// Sandbox runs the command in the jail.
	Sandbox bool
	// TrustHints takes the server's word that a tool is read-only or idempotent.
	TrustHints bool
	// Timeout bounds starting the server, and each call. Zero means two minutes.
	Timeout time.Duration
}

// Options are what a client takes from its host.
type Options struct {
	// Dir is where an unsandboxed command runs.
	Dir string
	// Environ is the host's environment, of which an unsandboxed command gets a harmless few.
	Environ []string
	// Secrets may be all there are. The server gets those that are bound to it.
	Secrets []secret.Secret
	// CacheDir keeps tool lists between runs. If it is empty, listing tools starts the server.
	CacheDir string
	// StartSandboxed runs a command in the jail, adding env to the jail's own
	// variables. The context lasts until after stop is called. If stdout has a
	// method Stderr() string, errors quote what that returns after stop.
	StartSandboxed func(ctx context.Context, argv, env []string) (stdin io.WriteCloser, stdout io.ReadCloser, stop func(), err error)
}

// Client talks to one server. It is safe for concurrent use.
type Client struct {
	server  Server
	options Options
	life    context.Context
	end     context.CancelFunc
	// current holds the session, or nil; taking it out locks it. Unlike a mutex,
	// it lets a cancelled call stop waiting for another call's start-up.
	current chan *session
	listed  atomic.Pointer[[]listing]
}

// NewClient starts nothing.
func NewClient(server Server, options Options) *Client {
	if server.Timeout <= 0 {
		server.Timeout = defaultTimeout
	}
	options.Secrets = slices.DeleteFunc(slices.Clone(options.Secrets), func(s secret.Secret) bool {
		return !slices.Contains(s.Servers, server.Name)
	})
	c := &Client{server: server, options: options, current: make(chan *session, 1)}
	c.life, c.end = context.WithCancel(context.Background())
	c.current <- nil
	return c
}

// Tools returns the server's tools, named NAME__TOOL and sorted. It connects
// only if no earlier connection has left the list in the cache.
func (c *Client) Tools(ctx context.Context) ([]tool.Tool, error) {
	if c.listed.Load() == nil && !c.readCache() {
		if _, err := c.connect(ctx); err != nil {
			return nil, err
		}
	}
	var tools []tool.Tool
	for _, l := range *c.listed.Load() {
		tools = append(tools, tool.Tool{
			ToolSpec: contracts.ToolSpec{Name: c.server.Name + "__" + l.Name, Description: l.Description, Schema: l.Schema},
			Effect:   l.effect(c.server.TrustHints),
			Asks:     true,
			Run: func(ctx context.Context, call tool.Call) (tool.Result, error) {
				return c.call(ctx, l.Name, call.Arguments)
			},
		})
	}
	return tools, nil
}

// Check makes a connection of its own, refreshes the cache and counts the tools.
func (c *Client) Check(ctx context.Context) (tools int, err error) {
	s, err := c.open(ctx)
	if err != nil {
		return 0, err
	}
	s.shutDown()
	return len(*c.listed.Load()), nil
}

// Close stops the server and fails the calls that are under way, and any later ones.
func (c *Client) Close() {
	c.end()
	if s := <-c.current; s != nil {
		s.shutDown()
	}
	c.current <- nil
}

// connect returns a live session, starting the server if there is none.
func (c *Client) connect(ctx context.Context) (s *session, err error) {
	select {
	case s = <-c.current:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if s != nil && s.life.Err() != nil {
		s.shutDown()
		s = nil
	}
	if s == nil {
		s, err = c.open(ctx)
	}
	c.current <- s
	return s, err
}

// call sends a request once, whatever becomes of it.
func (c *Client) call(ctx context.Context, name string, arguments json.RawMessage) (tool.Result, error) {
	s, err := c.connect(ctx)
	if ctx.Err() != nil {
		return tool.Result{}, context.Cause(ctx)
	}
	if err != nil {
		return tool.Result{}, contracts.Failf(contracts.CapabilityDenied, "%v", err)
	}
	answer, err := within(ctx, s, c.server.Timeout, func(ctx context.Context) (*sdk.CallToolResult, error) {
		return s.peer.CallTool(ctx, &sdk.CallToolParams{Name: name, Arguments: arguments})
	})
	switch {
	case err == nil:
		return resultOf(answer)
	case ctx.Err() != nil:
		return tool.Result{}, context.Cause(ctx)
	case isServersAnswer(err):
		return tool.Result{}, fmt.Errorf("the MCP server %s answered with an error: %w", c.server.Name, err)
	}
	return tool.Result{}, s.fail(fmt.Errorf("the MCP server %s was lost during the call, which may or may not have taken effect: %w", c.server.Name, err))
}
