package conformance

import (
	"bufio"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/loop/loop-host/gateway"
)

const llamaWindow = 1024

// startLlama serves a model of random weights, and returns its base address.
func startLlama(t *testing.T) string {
	if _, err := exec.LookPath("llama-server"); err != nil {
		t.Skip("llama-server is not on PATH")
	}
	model := filepath.Join(t.TempDir(), "tiny.gguf")
	output, err := exec.Command("go", "run", "./cmd/tinygguf", model).CombinedOutput()
	require.NoError(t, err, "%s", output)

	server := exec.CommandContext(t.Context(), "llama-server", "--model", model, "--offline", "--host", "127.0.0.1", "--port", "0",
		"--ctx-size", strconv.Itoa(llamaWindow), "--parallel", "1", "--threads", "1", "--temp", "0", "--chat-template", "chatml")
	log, err := server.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() }) // the test's context has killed it

	var address string
	var seen strings.Builder
	listening := regexp.MustCompile(`listening on (http://\S+)`)
	for lines := bufio.NewScanner(io.TeeReader(log, &seen)); address == "" && lines.Scan(); {
		if match := listening.FindStringSubmatch(lines.Text()); match != nil {
			address = match[1]
		}
	}
	require.NotEmpty(t, address, seen.String())
	go func() { _, _ = io.Copy(io.Discard, log) }()
	require.Eventually(t, func() bool {
		response, err := http.Get(address + "/health")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	}, time.Minute, 20*time.Millisecond)
	return address + "/v1"
}

func TestLlamaServer(t *testing.T) {
	route := routeTo(t, "chat", startLlama(t))

	t.Run("streams up to the output limit", func(t *testing.T) {
		request := ask("Say something.")
		request.MaxOutput = 20
		var deltas []string
		response, err := route.Conversation().Send(t.Context(), request, gateway.Listener{Text: func(d string) { deltas = append(deltas, d) }})
		require.NoError(t, err)
		assert.Greater(t, len(deltas), 1)
		assert.Equal(t, strings.Join(deltas, ""), response.Message.Text())
		assert.True(t, response.Truncated)
		assert.Equal(t, 20, response.Tokens.Output)
	})

	t.Run("takes tools and a history of calls, and caches its prefix", func(t *testing.T) {
		request := ask("List the files.")
		request.MaxOutput, request.System = 5, "Be brief."
		request.Tools = []contracts.ToolSpec{{Name: "files.list", Schema: []byte(`{}`)}}
		request.Messages = append(request.Messages,
			&contracts.Message{Role: contracts.RoleAssistant, Blocks: []contracts.Block{
				{Kind: contracts.BlockCall, CallID: "a", Tool: "files.list", Text: `{"cut`},
			}},
			&contracts.Message{Role: contracts.RoleTool, CallID: "a"})
		conversation := route.Conversation()
		first, err := conversation.Send(t.Context(), request, gateway.Listener{})
		require.NoError(t, err)
		request.Messages = append(request.Messages, first.Message, contracts.TextMessage(contracts.RoleUser, "Again."))
		second, err := conversation.Send(t.Context(), request, gateway.Listener{})
		require.NoError(t, err)
		assert.GreaterOrEqual(t, second.Tokens.CacheRead, first.Tokens.Input-1)
	})

	t.Run("an overflow teaches the window", func(t *testing.T) {
		_, err := route.Conversation().Send(t.Context(), ask(strings.Repeat("word ", llamaWindow)), gateway.Listener{})
		var failure *gateway.Error
		require.ErrorAs(t, err, &failure)
		assert.Equal(t, contracts.ContextOverflow, failure.Kind, failure.Message)
		limits, err := route.Limits(t.Context())
		require.NoError(t, err)
		assert.Equal(t, llamaWindow, limits.Window)
	})
}
