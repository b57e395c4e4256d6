// Package acp serves the Agent Client Protocol, by which editors drive an agent.
// It is a thin client of package halter: a session is a thread, and a prompt is a run.
package acp

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"strings"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	halter "github.com/halter-run/halter/app"
)

// Host is a runtime that is configured for one folder.
type Host interface {
	// Current returns the runtime, which Remember replaces.
	Current() *halter.Runtime
	// Remember saves a grant, and puts it in force.
	Remember(halter.Grant) error
	Close() error
}

// Config is what Serve needs of the command.
type Config struct {
	Version string
	// Open opens a host for a folder, or for none if dir is empty, with the client's MCP servers added.
	Open func(dir string, servers []halter.MCPServer) (Host, error)
	// Request is that of every run, but for the thread, the task and the workspace's folder.
	Request halter.Request
	Log     *slog.Logger
}

type agent struct {
	Config
	// client is set before the first message is read.
	client *sdk.AgentSideConnection

	mu       sync.Mutex
	sessions map[sdk.SessionId]*session
}

// Serve speaks to one client until it leaves or ctx ends. The runs under way are then left resumable.
func Serve(ctx context.Context, config Config, in io.Reader, out io.Writer) error {
	a := &agent{Config: config, sessions: map[sdk.SessionId]*session{}}
	messages, deliver := io.Pipe()
	a.client = sdk.NewAgentSideConnection(a, out, messages)
	a.client.SetLogger(config.Log)
	left := make(chan error, 1)
	go func() {
		_, err := io.Copy(deliver, in)
		left <- err
	}()
	var err error
	select {
	case err = <-left:
	case <-ctx.Done():
	case <-a.client.Done():
		err = errors.New("the client's messages cannot be read: each is one line, of at most 10 MiB")
	}
	// The connection stays open, since closing it would look to a prompt like a cancellation.
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, s := range a.sessions {
		err = errors.Join(err, s.suspend())
	}
	return err
}

func (a *agent) Initialize(context.Context, sdk.InitializeRequest) (sdk.InitializeResponse, error) {
	return sdk.InitializeResponse{
		ProtocolVersion: sdk.ProtocolVersionNumber,
		AgentInfo:       &sdk.Implementation{Name: "halter", Title: new("Halter"), Version: a.Version},
		AgentCapabilities: sdk.AgentCapabilities{
			LoadSession:        true,
			PromptCapabilities: sdk.PromptCapabilities{Image: true, EmbeddedContext: true},
			McpCapabilities:    sdk.McpCapabilities{Http: true},
			SessionCapabilities: sdk.SessionCapabilities{
				List: &sdk.SessionListCapabilities{}, Resume: &sdk.SessionResumeCapabilities{}, Close: &sdk.SessionCloseCapabilities{},
			},
		},
	}, nil
}

func (a *agent) NewSession(_ context.Context, p sdk.NewSessionRequest) (sdk.NewSessionResponse, error) {
	id := sdk.SessionId(strings.ToLower(rand.Text()[:12]))
	s, err := a.open(id, p.Cwd, p.McpServers)
	if err == nil {
		a.keep(s)
	}
	return sdk.NewSessionResponse{SessionId: id}, wireError(err)
}

func (a *agent) LoadSession(_ context.Context, p sdk.LoadSessionRequest) (sdk.LoadSessionResponse, error) {
	return sdk.LoadSessionResponse{}, wireError(a.load(p.SessionId, p.Cwd, p.McpServers, true))
}

func (a *agent) ResumeSession(_ context.Context, p sdk.ResumeSessionRequest) (sdk.ResumeSessionResponse, error) {
	return sdk.ResumeSessionResponse{}, wireError(a.load(p.SessionId, p.Cwd, p.McpServers, false))
}

func (a *agent) open(id sdk.SessionId, dir string, offered []sdk.McpServer) (*session, error) {
	if !filepath.IsAbs(dir) {
		return nil, invalidf("cwd must be an absolute path, not %q", dir)
	}
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, invalidf("cwd: %v", err)
	}
	servers, err := mcpServers(offered)
	if err != nil {
		return nil, err
	}
	host, err := a.Open(resolved, servers)
	if err != nil {
		return nil, err
	}
	s := &session{id: id, dir: resolved, agent: a, host: host}
	s.life, s.end = context.WithCancelCause(context.Background())
	return s, nil
}

func (a *agent) load(id sdk.SessionId, dir string, servers []sdk.McpServer, replay bool) error {
	s, err := a.open(id, dir, servers)
	if err != nil {
		return err
	}
	if err := s.load(replay); err != nil {
		return errors.Join(err, s.suspend())
	}
	a.keep(s)
	return nil
}

// keep puts a session in the place of any earlier one of its id.
func (a *agent) keep(s *session) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if earlier := a.sessions[s.id]; earlier != nil {
		_ = earlier.suspend() // its thread is in the journal, where s finds it
	}
	a.sessions[s.id] = s
}

func (a *agent) session(id sdk.SessionId) (*session, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if s := a.sessions[id]; s != nil {
		return s, nil
	}
	return nil, fmt.Errorf("session %q is not open, so create or load it first: %w", id, halter.ErrNotFound)
}

func (a *agent) Prompt(ctx context.Context, p sdk.PromptRequest) (response sdk.PromptResponse, err error) {
	s, err := a.session(p.SessionId)
	if err == nil {
		response.StopReason, err = s.prompt(ctx, p.Prompt)
	}
	return response, wireError(err)
}

// Cancel has nothing to add: the connection ends the prompt's context.
func (a *agent) Cancel(context.Context, sdk.CancelNotification) error { return nil }

func (a *agent) CloseSession(_ context.Context, p sdk.CloseSessionRequest) (sdk.CloseSessionResponse, error) {
	s, err := a.session(p.SessionId)
	if err == nil {
		a.mu.Lock()
		delete(a.sessions, s.id)
		a.mu.Unlock()
		s.end(context.Canceled)
		err = s.suspend()
	}
	return sdk.CloseSessionResponse{}, wireError(err)
}

// The protocol's other methods, none of which Initialize offers.

func (a *agent) Authenticate(context.Context, sdk.AuthenticateRequest) (r sdk.AuthenticateResponse, _ error) {
	return r, sdk.NewMethodNotFound(sdk.AgentMethodAuthenticate)
}

func (a *agent) Logout(context.Context, sdk.LogoutRequest) (r sdk.LogoutResponse, _ error) {
	return r, sdk.NewMethodNotFound(sdk.AgentMethodLogout)
}

func (a *agent) DeleteSession(context.Context, sdk.DeleteSessionRequest) (r sdk.DeleteSessionResponse, _ error) {
	return r, sdk.NewMethodNotFound(sdk.AgentMethodSessionDelete)
}

func (a *agent) SetSessionConfigOption(context.Context, sdk.SetSessionConfigOptionRequest) (r sdk.SetSessionConfigOptionResponse, _ error) {
	return r, sdk.NewMethodNotFound(sdk.AgentMethodSessionSetConfigOption)
}

func (a *agent) SetSessionMode(context.Context, sdk.SetSessionModeRequest) (r sdk.SetSessionModeResponse, _ error) {
	return r, sdk.NewMethodNotFound(sdk.AgentMethodSessionSetMode)
}
