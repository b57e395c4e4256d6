package conformance

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
	fake "github.com/halter-run/halter/tools/fakeprovider"
)

// The data has no solutions, so both models are scripted: they complete each
// prompt with a table of its cases, and one of them gets the last case wrong.
// That tests the suite's way through real runs, Python and the scorer.
func TestHumanEvalRunsAsASuite(t *testing.T) {
	folder := os.Getenv("HALTER_CONFORMANCE_DATA")
	if folder == "" {
		t.Skip("HALTER_CONFORMANCE_DATA is not set")
	}
	file := filepath.Join(folder, "tasks", "humaneval.jsonl")
	data, err := os.ReadFile(file)
	require.NoError(t, err)
	programs := map[string]string{} // by prompt
	for line := range strings.Lines(string(data)) {
		var task struct {
			Prompt string
			Cases  json.RawMessage
		}
		require.NoError(t, json.Unmarshal([]byte(line), &task))
		programs[strings.TrimSpace(task.Prompt)] = fmt.Sprintf("import json\nCASES = json.loads(%q)\n%s\n    return CASES.pop(0)['want']\n", task.Cases, task.Prompt)
	}
	model := fake.Start(fake.Config{Reply: func(r *fake.Request) fake.Reply {
		prompt, _, _ := strings.Cut(r.Last().Text, "\n\nAnswer with a whole program")
		program := programs[prompt]
		if r.Model == "careless" {
			program += "CASES[-1]['want'] = [CASES[-1]['want']]\n"
		}
		return fake.Text("````python\n" + program + "````")
	}})
	defer model.Close()
	rt, err := halter.Open(halter.Options{Home: t.TempDir(), Providers: map[string]halter.Provider{"fake": {API: "chat", BaseURL: model.URL}}})
	require.NoError(t, err)
	defer rt.Close()

	report, err := rt.CompareLoops(t.Context(),
		halter.Contender{Loop: "revise", Model: "fake/careless"}, halter.Contender{Loop: "revise", Model: "fake/careful"}, halter.Experiment{Suite: file})
	require.NoError(t, err)
	t.Logf("%d training tasks and %d in the holdout", report.Training.Tasks, report.Holdout.Tasks)
	for _, c := range report.Cases {
		assert.Equal(t, "won", c.Outcome, "%s: %s", c.Task, c.Why)
	}
	assert.Equal(t, len(programs), report.Training.Won+report.Holdout.Won)
	assert.Equal(t, len(programs), report.Training.Incumbent.FalseClaims+report.Holdout.Incumbent.FalseClaims)
}
