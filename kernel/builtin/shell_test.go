package builtin

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/jail"
	"github.com/halter-run/halter/kernel/sandbox"
	"github.com/halter-run/halter/kernel/tool"
)

func TestMain(m *testing.M) {
	jail.Main()
	os.Exit(m.Run())
}

func TestShellSaysHowACommandEnded(t *testing.T) {
	workspace, err := sandbox.CheckWorkspace(t.TempDir())
	require.NoError(t, err)
	state := t.TempDir()
	box := sandbox.New(sandbox.Config{
		Workspace: workspace, StageDir: filepath.Join(state, "stage"), CacheDir: filepath.Join(state, "cache"), Isolation: sandbox.None,
	})
	defer box.Close()
	run := func(arguments string) (tool.Result, error) {
		return Shell(box).Run(t.Context(), tool.Call{Arguments: json.RawMessage(arguments)})
	}
	for arguments, want := range map[string]tool.Result{
		`{"command": "echo hello"}`:              {Text: "hello\n"},
		`{"command": "true"}`:                    {Text: "[no output]"},
		`{"command": "printf oops >&2; exit 2"}`: {Text: "oops\n[exit status 2]", Failed: true},
		`{"command": "sleep 60", "timeout_s": 0.05}`: {
			Text: "[timed out and was killed; give a larger timeout_s, or run it in the background]", Failed: true,
		},
	} {
		result, err := run(arguments)
		require.NoError(t, err)
		assert.Equal(t, want, result)
	}
	_, err = run(`{"command": "true", "timeout_s": -1}`)
	assert.ErrorAs(t, err, new(*contracts.Failure))
}

func TestOnlyAnUnconfinedShellAsks(t *testing.T) {
	assert.False(t, Shell(sandbox.New(sandbox.Config{})).Asks)
	assert.True(t, Shell(sandbox.New(sandbox.Config{Isolation: sandbox.None})).Asks)
}
