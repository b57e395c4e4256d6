package acptest

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	acp "github.com/coder/acp-go-sdk"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/tools/fakeprovider"
	"github.com/halter-run/halter/tools/halterbin"
)

func TestMain(m *testing.M) {
	if team := os.Getenv(teamVariable); team != "" {
		serveMCP(os.Stdin, os.Stdout, team)
		return
	}
	halterbin.Main(m)
}

// world is a user with a model.
type world struct {
	*halterbin.User
	t     *testing.T
	ctx   context.Context
	model *fakeprovider.Server
}

func newWorld(t *testing.T, replies ...fakeprovider.Reply) *world {
	t.Parallel()
	halterbin.Path(t)
	ctx, stop := context.WithTimeout(t.Context(), halterbin.Patience)
	t.Cleanup(stop)
	w := &world{halterbin.New(t), t, ctx, fakeprovider.Start(fakeprovider.Config{Reply: fakeprovider.ByTurn(replies...)})}
	t.Cleanup(w.model.Close)
	w.UseProvider(w.model.URL)
	return w
}

// editor is a client of halter acp.
type editor struct {
	acp.Client // it offers no files or terminals, so a call for one panics
	*world
	agent   *acp.ClientSideConnection
	process *exec.Cmd
	input   io.Closer
	output  strings.Builder
	session acp.SessionId
	// decide answers a request for permission.
	decide func(acp.RequestPermissionRequest) acp.RequestPermissionOutcome
	// spoke gets a signal when the agent's text arrives.
	spoke chan struct{}

	mu      sync.Mutex
	updates []acp.SessionUpdate
}

// editor starts halter acp outside the workspace. With no isolation every command asks, on any machine.
func (w *world) editor(flags ...string) *editor {
	e := &editor{world: w, spoke: make(chan struct{}, 1), process: w.Command(halterbin.Path(w.t), append([]string{"acp", "--isolation", "none"}, flags...)...)}
	e.process.Dir, e.process.Stderr = w.Home, os.Stderr
	input, err := e.process.StdinPipe()
	require.NoError(w.t, err)
	output, err := e.process.StdoutPipe()
	require.NoError(w.t, err)
	require.NoError(w.t, e.process.Start())
	e.input, e.agent = input, acp.NewClientSideConnection(e, input, io.TeeReader(output, &e.output))
	w.t.Cleanup(e.leave)

	greeting, err := e.agent.Initialize(w.ctx, acp.InitializeRequest{ProtocolVersion: acp.ProtocolVersionNumber})
	require.NoError(w.t, err)
	require.True(w.t, greeting.AgentCapabilities.LoadSession)
	return e
}

// leave checks that the agent then exits, having printed nothing but the protocol.
func (e *editor) leave() {
	if e.process.ProcessState != nil {
		return
	}
	_ = e.input.Close()
	<-e.agent.Done()
	assert.NoError(e.t, e.process.Wait())
	for line := range strings.Lines(e.output.String()) {
		var message struct{ JSONRPC string }
		assert.NoError(e.t, json.Unmarshal([]byte(line), &message), line)
		assert.Equal(e.t, "2.0", message.JSONRPC)
	}
}

func (e *editor) open(servers ...acp.McpServer) *editor {
	opened, err := e.agent.NewSession(e.ctx, acp.NewSessionRequest{Cwd: e.Workspace, McpServers: append([]acp.McpServer{}, servers...)})
	require.NoError(e.t, err)
	e.session = opened.SessionId
	return e
}

func (e *editor) load(session acp.SessionId) error {
	e.session = session
	_, err := e.agent.LoadSession(e.ctx, acp.LoadSessionRequest{SessionId: session, Cwd: e.Workspace, McpServers: []acp.McpServer{}})
	return err
}

func (e *editor) try(text string, more ...acp.ContentBlock) (acp.StopReason, error) {
	response, err := e.agent.Prompt(e.ctx, acp.PromptRequest{SessionId: e.session, Prompt: append([]acp.ContentBlock{acp.TextBlock(text)}, more...)})
	return response.StopReason, err
}

func (e *editor) prompt(text string, more ...acp.ContentBlock) acp.StopReason {
	e.t.Helper()
	reason, err := e.try(text, more...)
	require.NoError(e.t, err)
	return reason
}

// choosing answers with options of these kinds, in turn, and collects the requests.
func (e *editor) choosing(kinds ...acp.PermissionOptionKind) *[]acp.RequestPermissionRequest {
	var asked []acp.RequestPermissionRequest
	e.decide = func(request acp.RequestPermissionRequest) acp.RequestPermissionOutcome {
		asked = append(asked, request)
		for _, option := range request.Options {
			if len(asked) <= len(kinds) && option.Kind == kinds[len(asked)-1] {
				return acp.NewRequestPermissionOutcomeSelected(option.OptionId)
			}
		}
		return acp.NewRequestPermissionOutcomeCancelled()
	}
	return &asked
}

func (e *editor) RequestPermission(_ context.Context, request acp.RequestPermissionRequest) (acp.RequestPermissionResponse, error) {
	return acp.RequestPermissionResponse{Outcome: e.decide(request)}, nil
}

func (e *editor) SessionUpdate(_ context.Context, n acp.SessionNotification) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.updates = append(e.updates, n.Update); n.Update.AgentMessageChunk != nil && len(e.spoke) == 0 {
		e.spoke <- struct{}{}
	}
	return nil
}

// transcript has a line for each message, call and result so far, and the ids of the calls.
func (e *editor) transcript() (lines []string, calls []acp.ToolCallId) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for i, u := range e.updates {
		switch {
		case u.UserMessageChunk != nil:
			lines = append(lines, "user: "+u.UserMessageChunk.Content.Text.Text)
		case u.AgentMessageChunk != nil && i > 0 && e.updates[i-1].AgentMessageChunk != nil:
			lines[len(lines)-1] += u.AgentMessageChunk.Content.Text.Text
		case u.AgentMessageChunk != nil:
			lines = append(lines, "agent: "+u.AgentMessageChunk.Content.Text.Text)
		case u.ToolCall != nil:
			lines, calls = append(lines, fmt.Sprintf("%s: %s", u.ToolCall.Kind, u.ToolCall.Title)), append(calls, u.ToolCall.ToolCallId)
		case u.ToolCallUpdate != nil:
			assert.Contains(e.t, calls, u.ToolCallUpdate.ToolCallId)
			status, _ := u.ToolCallUpdate.Status.Value()
			line := string(status)
			if content, _ := u.ToolCallUpdate.Content.Value(); len(content) > 0 {
				line += ": " + strings.Trim(content[len(content)-1].Content.Content.Text.Text, "`\n")
			}
			lines = append(lines, line)
		}
	}
	return lines, calls
}

func (e *editor) text() string {
	lines, _ := e.transcript()
	return strings.Join(lines, "\n")
}

func (w *world) statuses() (newestFirst []string) {
	var runs []struct{ Status string }
	w.Run("list", "--json").Exited(0).Decode(&runs)
	for _, run := range runs {
		newestFirst = append(newestFirst, run.Status)
	}
	return newestFirst
}
