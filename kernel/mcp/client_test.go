package mcp

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/secret"
	"github.com/halter-run/halter/kernel/tool"
)

func folders(t *testing.T) Options {
	return Options{Dir: t.TempDir(), CacheDir: t.TempDir(), Secrets: []secret.Secret{
		{Name: "TOKEN", Value: "bound-value", Servers: []string{"test"}},
		{Name: "OTHER", Value: "other-value", Servers: []string{"other"}, Header: "X-Other"},
	}}
}

func client(t *testing.T, server Server, options Options) *Client {
	c := NewClient(server, options)
	t.Cleanup(c.Close)
	return c
}

func events(options Options) []string {
	log, _ := os.ReadFile(filepath.Join(options.Dir, "log"))
	return strings.Fields(string(log))
}

func echoes(t *testing.T, c *Client) {
	t.Helper()
	result, err := run(t.Context(), c, "echo")
	assert.NoError(t, err)
	assert.Equal(t, `{"n":9007199254740993}`, result.Text)
}

func TestHintsCountOnlyIfTrusted(t *testing.T) {
	server, options := child("server"), folders(t)
	for trust, want := range map[bool][]tool.Effect{false: {tool.Mutating, tool.Mutating, tool.Mutating}, true: {tool.Mutating, tool.ReadOnly, tool.Idempotent}} {
		server.TrustHints = trust
		tools, err := client(t, server, options).Tools(t.Context())
		require.NoError(t, err)
		require.Len(t, tools, 6)
		for i, name := range []string{"test__die", "test__echo", "test__env"} {
			assert.Equal(t, name, tools[i].Name)
			assert.Equal(t, want[i], tools[i].Effect)
			assert.True(t, tools[i].Asks)
		}
	}
}

func TestAKnownServerStartsOnlyWhenCalledAndOnce(t *testing.T) {
	options := folders(t)
	count, err := client(t, child("server"), options).Check(t.Context())
	require.NoError(t, err)
	assert.Equal(t, 6, count)

	c := client(t, child("server"), options)
	_, err = c.Tools(t.Context())
	require.NoError(t, err)
	assert.Len(t, events(options), 1)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() { echoes(t, c) })
	}
	group.Wait()
	assert.Len(t, events(options), 2)

	_, err = client(t, child("broken"), options).Tools(t.Context())
	assert.Error(t, err, "another definition has another list")
	c.Close()
	_, err = run(t.Context(), c, "echo")
	assert.ErrorContains(t, err, "shut down")
}

func TestAServerGetsOnlyWhatIsMeantForIt(t *testing.T) {
	options := folders(t)
	options.Environ = []string{"PATH=/bin", "OPENAI_API_KEY=provider-key"}
	result, err := run(t.Context(), client(t, child("server"), options), "env")
	require.NoError(t, err)
	assert.Equal(t, "PATH=/bin ROLE=server TOKEN=bound-value", result.Text)
}

func TestADeadServerFailsTheCallAndStartsAgainForTheNext(t *testing.T) {
	options := folders(t)
	c := client(t, child("server"), options)
	_, err := run(t.Context(), c, "die")
	assert.ErrorContains(t, err, "(exit status 7)\nIts standard error ended with:\nout of luck")
	assert.NotErrorAs(t, err, new(*contracts.Failure), "it did run")
	echoes(t, c)
	assert.Equal(t, []string{"start", "die", "start"}, events(options))
}

func TestAHungServerIsReplaced(t *testing.T) {
	options := folders(t)
	c := client(t, child("server"), options)
	echoes(t, c)
	c.server.Timeout = 20 * time.Millisecond
	_, err := run(t.Context(), c, "hang")
	assert.ErrorContains(t, err, "no answer within its timeout of 20ms")
	c.server.Timeout = lifetime
	echoes(t, c)
	assert.Len(t, events(options), 2)
}

func TestAnErrorAnswerOrACancelledCallKeepsTheServer(t *testing.T) {
	options := folders(t)
	c := client(t, child("server"), options)
	_, err := run(t.Context(), c, "object")
	assert.ErrorContains(t, err, "not today")
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	_, err = run(ctx, c, "hang")
	assert.ErrorIs(t, err, context.DeadlineExceeded)
	echoes(t, c)
	assert.Len(t, events(options), 1)
}

func TestAServerThatCannotStartSaysWhy(t *testing.T) {
	mute, jailed := child("idle"), child("server")
	mute.Timeout, jailed.Sandbox = 20*time.Millisecond, true
	for want, server := range map[string]Server{
		"noise\nbad token [redacted]": child("broken"),
		"executable file not found":   {Command: []string{"no-such-server"}},
		"no answer within":            mute,
		"without a workspace":         jailed,
		"either a command or a url":   {},
	} {
		_, err := client(t, server, folders(t)).Check(t.Context())
		require.ErrorContains(t, err, want)
		assert.Less(t, len(err.Error()), 2*tailSize)
	}
}

func TestNothingOutlivesAKilledHost(t *testing.T) {
	host := exec.Command(child("host").Command[0])
	host.Env, host.Dir = []string{"ROLE=host"}, t.TempDir()
	pipe := filepath.Join(host.Dir, "alive")
	require.NoError(t, syscall.Mkfifo(pipe, 0o600))
	require.NoError(t, host.Start())
	alive, err := os.Open(pipe)
	require.NoError(t, err)
	defer alive.Close()
	_, err = alive.Read(make([]byte, 1))
	require.NoError(t, err)

	require.NoError(t, host.Process.Kill())
	require.Error(t, host.Wait())
	_ = alive.SetReadDeadline(time.Now().Add(lifetime / 3))
	_, err = io.ReadAll(alive)
	assert.NoError(t, err, "the server's child still holds the pipe")
}

func TestASandboxedServerIsStartedByTheHost(t *testing.T) {
	options, stopped := folders(t), false
	options.Environ = []string{"HOME=/home/user"}
	options.StartSandboxed = func(ctx context.Context, argv, env []string) (io.WriteCloser, io.ReadCloser, func(), error) {
		assert.Equal(t, []string{"ROLE=server", "TOKEN=bound-value"}, env)
		server := exec.CommandContext(ctx, argv[0])
		server.Env, server.Dir = env, options.Dir
		stdin, _ := server.StdinPipe()
		stdout, _ := server.StdoutPipe()
		return stdin, stdout, func() { stdin.Close(); _ = server.Wait(); stopped = true }, server.Start()
	}
	server := child("server")
	server.Sandbox = true
	c := client(t, server, options)
	echoes(t, c)
	c.Close()
	assert.True(t, stopped)
}

func TestAnHTTPServerGetsItsSecretAndMayRestart(t *testing.T) {
	var handler atomic.Pointer[sdk.StreamableHTTPHandler]
	restart := func() {
		handler.Store(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return testServer() }, nil))
	}
	restart()
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		assert.Equal(t, "Bearer bound-value", req.Header.Get("Authorization"))
		assert.Empty(t, req.Header.Get("X-Other"))
		handler.Load().ServeHTTP(w, req)
	}))
	t.Cleanup(web.Close)
	c := client(t, Server{Name: "test", URL: web.URL}, folders(t))
	echoes(t, c)
	restart()
	_, err := run(t.Context(), c, "echo")
	assert.ErrorContains(t, err, "session not found")
	echoes(t, c)
}

func TestAnHTTPServerCannotRedirectElsewhere(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer other.Close()
	web := httptest.NewServer(http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	defer web.Close()
	_, err := client(t, Server{Name: "test", URL: web.URL}, folders(t)).Check(t.Context())
	assert.ErrorContains(t, err, "redirects to this other host")
}

func TestEveryKindOfContentIsShownOrNamed(t *testing.T) {
	result, err := resultOf(&sdk.CallToolResult{IsError: true, StructuredContent: map[string]any{"n": 1.0}, Content: []sdk.Content{
		&sdk.TextContent{Text: "words"},
		&sdk.ImageContent{MIMEType: "image/png", Data: []byte("png")},
		&sdk.AudioContent{MIMEType: "audio/wav", Data: []byte("wav")},
		&sdk.ResourceLink{URI: "x:link", Name: "name"},
		&sdk.EmbeddedResource{Resource: &sdk.ResourceContents{URI: "x:text", Text: "inside"}},
		&sdk.EmbeddedResource{Resource: &sdk.ResourceContents{URI: "x:blob", MIMEType: "text/plain", Blob: []byte("bytes")}},
	}})
	require.NoError(t, err)
	assert.Equal(t, tool.Result{
		Text:   "words\n[3 bytes of \"audio/wav\", not shown]\n[link x:link] name\n[resource x:text]\ninside\n[resource x:blob]\nbytes\n{\"n\":1}",
		Images: []contracts.Block{{Kind: contracts.BlockImage, MediaType: "image/png", Text: "cG5n"}},
		Failed: true,
	}, result)
}

func TestStructuredContentIsNotSaidTwice(t *testing.T) {
	for text, structured := range map[string]map[string]any{`{"b": 2, "a": [1]}`: {"a": []any{1.0}, "b": 2.0}, "words": {"content": "words"}} {
		answer := say(text)
		answer.StructuredContent = structured
		result, err := resultOf(answer)
		require.NoError(t, err)
		assert.Equal(t, text, result.Text)
	}
}
