package zioconformance

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/loop/zio"
)

// published returns a function exactly as the design notes print it. They lie in
// the folder background, beside the conformance data.
func published(t *testing.T, name string) string {
	t.Helper()
	pages, err := filepath.Glob(filepath.Join(conformanceData(t), "../background/*.txt"))
	require.NoError(t, err)
	for _, page := range pages {
		text, definition := read(t, page), ""
		start := strings.Index(text, "(defn "+name+" ")
		if start < 0 {
			continue
		}
		for line := range strings.Lines(text[start:]) {
			definition += line
			if _, err := zio.Parse(zio.Source{Text: definition}); err == nil {
				return definition
			}
		}
	}
	t.Skipf("no page in the background folder defines %s", name)
	return ""
}

func TestPublishedLoopRunsUnchanged(t *testing.T) {
	library := "(defn source-of [reply] (:source reply))\n" + published(t, "agent-run") + published(t, "feedback-of")
	in := zio.New(zio.Config{Load: func(path string) (zio.Source, error) {
		assert.Equal(t, "libs/loom/agent.zio", path)
		return zio.Source{File: path, Text: library}, nil
	}})
	var feedback []string
	in.Bind("harness-complete", 2, func(call zio.HostCall) (zio.Value, error) {
		data, err := in.ToJSON(call.Args[1])
		require.NoError(t, err)
		if feedback = append(feedback, string(data)); len(feedback) == 1 {
			return in.FromJSON([]byte(`{"source": "(println (twice 21))"}`))
		}
		return in.FromJSON([]byte(`{"source": "(println (* 2 21))"}`))
	})
	in.Bind("harness-execute-zio", 1, func(call zio.HostCall) (zio.Value, error) {
		text, _ := zio.AsString(call.Args[0])
		return in.FromJSON([]byte(zio.RunFramed(zio.Config{}, zio.Source{File: "candidate.zio", Text: text}, "").Line()))
	})
	_, err := in.Eval(zio.Source{File: "main.zio", Text: published(t, "agent-entry")})
	require.NoError(t, err)
	result, err := in.Eval(zio.Source{Text: `((juxt :status :turns (comp :output :execution)) (agent-entry "twice 21" {:max_turns 3}))`})
	require.NoError(t, err)
	data, err := in.ToJSON(result)
	require.NoError(t, err)
	assert.JSONEq(t, `["candidate", 2, "42\n"]`, string(data))
	assert.Contains(t, feedback[1], "twice is not defined")
}
