package conformance

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/halter-run/halter/tools/halterbin"
)

func TestMain(m *testing.M) { halterbin.Main(m) }

// The recorded tools do not exist here. Each call gets an error as its result, and the run goes on.
func TestCommandRunsRecordedConversations(t *testing.T) {
	for _, r := range recordings(t) {
		t.Run(r.Name, func(t *testing.T) {
			t.Parallel()
			server, user, provider := play(t, r), halterbin.New(t), "openai"
			switch r.Protocol {
			case "anthropic":
				provider = "anthropic"
			case "responses":
				user.Configure("[providers.openai]\napi = \"responses\"\n")
			}
			user.Setenv(strings.ToUpper(provider)+"_BASE_URL", server.url)

			var run struct{ Status, Answer string }
			user.Run("run", "--json", "--model", provider+"/recorded", "Go on.").Exited(0).Decode(&run)
			assert.Equal(t, "completed", run.Status)
			assert.Equal(t, strings.TrimSpace(r.Replies[len(r.Replies)-1].Text), strings.TrimSpace(run.Answer))
			server.check(t, r)
		})
	}
}
