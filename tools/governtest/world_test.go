package governtest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
	"github.com/halter-run/halter/kernel/sandbox"
	fake "github.com/halter-run/halter/tools/fakeprovider"
	"github.com/halter-run/halter/tools/halterbin"
)

func TestMain(m *testing.M) { halterbin.Main(m) }

func needsJail(t *testing.T) {
	if _, err := sandbox.Probe(t.Context(), sandbox.Auto); err != nil {
		t.Skip(err)
	}
}

// terse is the incumbent, and frank the same loop with the whole outcome as its feedback.
func terse(t *testing.T) string {
	source, err := os.ReadFile("testdata/terse.zio")
	require.NoError(t, err)
	return string(source)
}

func frank(t *testing.T) string { return retelling.ReplaceAllString(terse(t), "outcome") }

// loopOf returns a loop with the incumbent's budget.
func loopOf(body string) string {
	return "(def default-max-turns 3)\n(defn agent-entry [task budget]\n" + body + ")"
}

// smallSuite is as little of the sample as can qualify frank: two tasks to train
// on, of which the first must pass, and seven in the holdout that the pupil slips on.
func smallSuite() string {
	var text strings.Builder
	for i, line := range strings.SplitAfter(halter.SampleSuite(), "\n") {
		if i < 2 || i >= 10 && i < 19 && i%4 != 0 {
			text.WriteString(line)
		}
	}
	return text.String()
}

// world is a runtime with a model of its own, and the loop "mine".
type world struct {
	*halter.Runtime
	t         *testing.T
	model     *fake.Server
	home, dir string
	x         halter.Experiment
}

func newWorld(t *testing.T, incumbent string, reply func(*fake.Request) fake.Reply) *world {
	needsJail(t)
	t.Parallel()
	w := &world{t: t, home: t.TempDir(), dir: t.TempDir(), model: fake.Start(fake.Config{Reply: reply})}
	t.Cleanup(w.model.Close)
	var err error
	w.Runtime, err = halter.Open(halter.Options{
		Home: w.home, Environ: []string{"PATH=/usr/bin:/bin"}, Model: "fake/pupil",
		Providers: map[string]halter.Provider{"fake": {API: "chat", BaseURL: w.model.URL}},
		// A cent for a hundred tokens out, and nothing for those in.
		Models: map[string]halter.ModelConfig{"fake/priced": {MaxOutput: 100, Prices: &halter.Prices{Output: 100}}},
	})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, w.Close()) })
	w.x.Suite = w.write("suite.jsonl", smallSuite())
	_, err = w.InitLoop(halter.Registration{From: w.write("mine.zio", incumbent), By: "owner"})
	require.NoError(t, err)
	return w
}

func (w *world) write(name, text string) string {
	path := filepath.Join(w.dir, name)
	require.NoError(w.t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(w.t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

func (w *world) offer(source string) (*halter.Proposal, error) {
	return w.Propose(halter.Offer{Loop: "mine", Sources: map[string]string{"mine.zio": source}, By: "author"})
}

func (w *world) propose(source string) string {
	p, err := w.offer(source)
	require.NoError(w.t, err)
	return p.ID
}

func (w *world) evaluate(id string) halter.Evaluation {
	report, err := w.EvaluateProposal(w.t.Context(), id, w.x)
	require.NoError(w.t, err)
	return report
}

func (w *world) approve(id string) error {
	_, err := w.ApproveProposal(halter.LoopApproval{Proposal: id, By: "owner"})
	return err
}

// turnedDown evaluates a loop that must fail just these gates, and so its approval.
func (w *world) turnedDown(source string, gates ...string) halter.Evaluation {
	w.t.Helper()
	id := w.propose(source)
	report := w.evaluate(id)
	var failed []string
	for _, gate := range report.Objections() {
		failed = append(failed, gate.Name)
	}
	require.Equal(w.t, gates, failed, "%+v", report.Gates)
	require.ErrorContains(w.t, w.approve(id), fmt.Sprintf("failed the %s gate", gates[0]))
	return report
}

func (w *world) calls() int { return len(w.model.Requests()) }

func (w *world) trials() []halter.Run {
	runs, err := w.List(halter.ListOptions{Scope: new(halter.TrialScope)})
	require.NoError(w.t, err)
	return runs
}
