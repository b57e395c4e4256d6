package gateway_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/loop/loop-host/gateway"
)

func scripted(t *testing.T, content string) (*gateway.Route, error) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("replies.jsonl", []byte(content), 0o600))
	return gateway.New(gateway.Config{}).Route("script/replies.jsonl")
}

func TestAScriptGivesTheLineThatTheOrdinalNames(t *testing.T) {
	route, err := scripted(t, "\ufeff"+`{"calls":[{"tool":"shell","arguments":{"command":"ls"}},{"tool":"now"}]}`+"\r\n\r\n{}\r\n"+`{"text":"Done."}`)
	require.NoError(t, err)
	path, err := filepath.Abs("replies.jsonl")
	require.NoError(t, err)
	assert.Equal(t, "script/"+path, route.ID())
	assert.Equal(t, &contracts.Prices{}, route.Prices())

	f := &fixture{t: t, conversation: route.Conversation()}
	assert.Equal(t, []contracts.Block{call("call_1_1", "shell", `{"command":"ls"}`), call("call_1_2", "now", "{}")}, f.reply().Message.Blocks)
	f.request.Ordinal = 2
	assert.Equal(t, "Done.", f.reply().Message.Text())
	assert.Equal(t, "Done.", f.shown)
	f.request.Ordinal = 1
	assert.Empty(t, f.reply().Message.Blocks)
	f.request.Ordinal = 3
	failure := f.failure()
	assert.Equal(t, contracts.ProviderRejected, failure.Kind)
	assert.Contains(t, failure.Message, "replies.jsonl ran out of replies")
}

func TestABadScriptIsNamedByFileAndLine(t *testing.T) {
	for content, want := range map[string]string{
		"{}\n\n{\"text\":":       "replies.jsonl:3: unexpected EOF",
		`{"txet":"a"}`:           `replies.jsonl:1: json: unknown field "txet"`,
		`{"calls":[{}]}`:         `replies.jsonl:1: call 1 has no "tool"`,
		`{"text":1}`:             "replies.jsonl:1: unexpected number at column 9",
		`{} {}`:                  "replies.jsonl:1: something follows the reply",
		"{\"text\":\"caf\xe9\"}": "replies.jsonl:1: this is not UTF-8",
		"\n":                     "replies.jsonl holds no replies",
	} {
		_, err := scripted(t, content)
		assert.ErrorContains(t, err, want)
	}
	_, err := gateway.New(gateway.Config{}).Route("script/missing.jsonl")
	assert.ErrorContains(t, err, "missing.jsonl: no such file")
}
