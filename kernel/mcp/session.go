package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/halter-run/halter/kernel/secret"
)

// session is one connection, and one life of a server's process.
type session struct {
	peer *sdk.ClientSession
	// life ends when the connection does, from either side.
	life context.Context
	// wanted ends when Halter gives the session up, and takes the calls under way with it.
	wanted  context.Context
	abandon context.CancelFunc
	// close may be called again, and returns when the process is gone.
	close func()
	// lastWords tells how the process ended, after close.
	lastWords func() string
}

// open starts the server, greets it and lists its tools.
func (c *Client) open(ctx context.Context) (*session, error) {
	if c.life.Err() != nil {
		return nil, fmt.Errorf("the MCP server %s has been shut down", c.server.Name)
	}
	life, end := context.WithCancel(context.Background())
	link, err := c.link(life)
	if err != nil {
		end()
		return nil, fmt.Errorf("the MCP server %s cannot start: %w", c.server.Name, err)
	}
	s := &session{life: life, lastWords: link.lastWords}
	s.wanted, s.abandon = context.WithCancel(c.life)
	greeted := make(chan *sdk.ClientSession, 1)
	s.close = sync.OnceFunc(func() {
		link.stop()
		select {
		case peer := <-greeted:
			peer.Close()
		default:
		}
		end()
	})

	listed, err := within(ctx, s, c.server.Timeout, func(ctx context.Context) ([]listing, error) {
		// No roots, sampling or elicitation: a server gets nothing from Halter but calls, each sent once.
		client := sdk.NewClient(&sdk.Implementation{Name: "halter", Version: "1"}, &sdk.ClientOptions{
			Capabilities:   &sdk.ClientCapabilities{},
			MultiRoundTrip: &sdk.MultiRoundTripOptions{Disabled: true},
		})
		peer, err := client.Connect(ctx, link.transport, nil)
		if err != nil {
			return nil, err
		}
		s.peer = peer
		greeted <- peer
		go func() {
			_ = peer.Wait() // calls report the cause
			s.close()
		}()
		return list(ctx, peer)
	})
	if err != nil {
		return nil, s.fail(fmt.Errorf("the MCP server %s did not connect: %w", c.server.Name, err))
	}
	c.remember(listed)
	return s, nil
}

// fail ends the session and adds what the server said to the error.
func (s *session) fail(err error) error {
	s.shutDown()
	return fmt.Errorf("%w%s", err, s.lastWords())
}

func (s *session) shutDown() {
	s.abandon()
	s.close()
}

// within bounds a request even where the SDK cannot: in a write to a server that has stopped reading.
func within[T any](ctx context.Context, s *session, limit time.Duration, request func(context.Context) (T, error)) (T, error) {
	ctx, interrupt := context.WithCancelCause(ctx)
	defer interrupt(nil)
	defer context.AfterFunc(s.wanted, func() { interrupt(errors.New("it was shut down")) })()
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("no answer within its timeout of %v", limit))
	defer cancel()
	var answer, none T
	done := make(chan error, 1)
	go func() {
		var err error
		answer, err = request(ctx)
		done <- err
	}()
	select {
	case err := <-done:
		if err == nil || ctx.Err() == nil {
			return answer, err
		}
	case <-ctx.Done():
	}
	return none, context.Cause(ctx)
}

// isServersAnswer tells an error that a working server sent from a broken
// connection, which the SDK reports with codes of its own.
func isServersAnswer(err error) bool {
	const firstSDKCode, lastSDKCode = -32005, -32003
	answer, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && (answer.Code < firstSDKCode || answer.Code > lastSDKCode)
}

// link is the way to a server.
type link struct {
	transport sdk.Transport
	stop      func()
	lastWords func() string
}

func (c *Client) link(life context.Context) (link, error) {
	silent := func() string { return "" }
	switch {
	case (c.server.URL == "") == (len(c.server.Command) == 0):
		return link{}, errors.New("it needs either a command or a url")
	case c.server.URL != "":
		endpoint, err := url.Parse(c.server.URL)
		secrets := slices.Clone(c.options.Secrets)
		for name, value := range c.server.Headers {
			secrets = append(secrets, secret.Secret{Name: "in the header " + name, Header: name, Value: value})
		}
		client := &http.Client{Transport: &authorizer{endpoint, secrets}}
		return link{&sdk.StreamableClientTransport{Endpoint: c.server.URL, HTTPClient: client, DisableStandaloneSSE: true}, func() {}, silent}, err
	case !c.server.Sandbox:
		return c.startProcess()
	case c.options.StartSandboxed == nil:
		return link{}, errors.New("it is to run in the sandbox, and a run without a workspace has none")
	}
	stdin, stdout, stop, err := c.options.StartSandboxed(life, c.server.Command, c.ownVariables())
	lastWords := silent
	if output, ok := stdout.(interface{ Stderr() string }); ok {
		lastWords = func() string {
			stderr := newTail(c.options.Secrets)
			_, _ = io.WriteString(stderr, output.Stderr())
			return stderr.finish()
		}
	}
	return link{&sdk.IOTransport{Reader: stdout, Writer: stdin}, stop, lastWords}, err
}

// authorizer sends a server's HTTP requests, with its secrets and to its own host alone.
type authorizer struct {
	endpoint *url.URL
	secrets  []secret.Secret
}

func (a *authorizer) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Host != a.endpoint.Host {
		return nil, errors.New("the server redirects to this other host; if you trust it, make it the server's url")
	}
	req = req.Clone(req.Context())
	for _, s := range a.secrets {
		if !s.Inject(req) {
			return nil, fmt.Errorf("the secret %s is not sent in clear text; use an https url", s.Name)
		}
	}
	return http.DefaultTransport.RoundTrip(req)
}
