package agentloop_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/contracts"
	agentloop "github.com/halter-run/halter/loop/agent-loop"
	"github.com/halter-run/halter/loop/agent-loop/looptest"
)

// completes ends a transcript with an accepted answer.
const completes = `
	model -> text
	claim
	exit completed`

// play holds a built-in family to a transcript, in a run of 200 turns with two fallbacks.
func play(t *testing.T, id, transcript string) contracts.Exit {
	t.Helper()
	family, err := agentloop.Builtin().Family(id)
	require.NoError(t, err)
	exit, err := looptest.Play(transcript, contracts.RunInfo{MaxTurns: 200, Fallbacks: 2}, func(host contracts.Host) contracts.Exit {
		return agentloop.Execute(family, host)
	})
	require.NoError(t, err)
	return exit
}

// work returns one turn for each word: a call of that name, or NAME=RESULT.
func work(words string) string {
	var b strings.Builder
	for word := range strings.FieldsSeq(words) {
		name, result, _ := strings.Cut(word, "=")
		b.WriteString("\nmodel -> call=" + name + "\ninvoke " + name + " parallel -> " + result + "\n")
	}
	return b.String()
}
