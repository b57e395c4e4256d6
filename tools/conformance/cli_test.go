package conformance

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The recorded tools do not exist here. Each call gets an error as its result, and the run goes on.
func TestCommandRunsRecordedConversations(t *testing.T) {
	all, binary := recordings(t), filepath.Join(t.TempDir(), "halter")
	output, err := exec.Command("go", "build", "-o", binary, "github.com/halter-run/halter/app/cmd/halter").CombinedOutput()
	require.NoError(t, err, "%s", output)

	for _, r := range all {
		t.Run(r.Name, func(t *testing.T) {
			server, home, provider := play(t, r), t.TempDir(), "openai"
			switch r.Protocol {
			case "anthropic":
				provider = "anthropic"
			case "responses":
				require.NoError(t, os.WriteFile(filepath.Join(home, "config.toml"), []byte("[providers.openai]\napi = \"responses\"\n"), 0o600))
			}
			var progress strings.Builder
			command := exec.CommandContext(t.Context(), binary, "run", "--json", "--model", provider+"/recorded", "Go on.")
			command.Dir, command.Stderr = t.TempDir(), &progress
			command.Env = []string{"HOME=" + t.TempDir(), "HALTER_HOME=" + home, strings.ToUpper(provider) + "_BASE_URL=" + server.url}
			output, err := command.Output()
			require.NoError(t, err, "%s%s", output, &progress)

			var run struct{ Status, Answer string }
			require.NoError(t, json.Unmarshal(output, &run))
			assert.Equal(t, "completed", run.Status)
			assert.Equal(t, strings.TrimSpace(r.Replies[len(r.Replies)-1].Text), strings.TrimSpace(run.Answer))
			server.check(t, r)
		})
	}
}
