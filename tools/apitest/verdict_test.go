package apitest

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
	"github.com/halter-run/halter/contracts"
	fake "github.com/halter-run/halter/tools/fakeprovider"
)

func TestTheCheckDoesNotSeeTheCachesThatCommandsWrote(t *testing.T) {
	needJail(t)
	w := newWorld(t, inOrder(shell(`touch "$XDG_CACHE_HOME/patched"`), done))
	run := w.run(in(halter.Workspace{Dir: t.TempDir(), Check: `test -e "$XDG_CACHE_HOME/patched"`}))
	assert.Equal(t, []string{"completed"}, w.outcomes(run))
	w.failed(contracts.CheckFailed, run)
}

func TestProtectHoldsBesideAFileCalledHEADAndThroughALink(t *testing.T) {
	needJail(t)
	for glob, command := range map[string]string{
		"test_*.py":    "touch HEAD; echo pass >config/test_a.py",
		"hooks/**":     "touch HEAD; rm -r config; mkdir hooks; echo pass >hooks/new.py",
		"tests/**":     "echo pass >tests/test_a.py",
		"./tests/*.py": "echo pass >config/test_a.py",
	} {
		dir := folder(t, map[string]string{"config/test_a.py": "fail"})
		require.NoError(t, os.Symlink("config", filepath.Join(dir, "tests")))
		w := newWorld(t, inOrder(shell(command), done))
		w.failed(contracts.ProtectedPath, w.run(in(halter.Workspace{Dir: dir, Protect: []string{glob}})))
	}
}

func TestAFileCalledHEADCostsItsNeighboursNothing(t *testing.T) {
	needJail(t)
	dir := folder(t, map[string]string{"config/a": "old"})
	w := newWorld(t, inOrder(shell("touch HEAD; echo new >config/a"), done))
	assert.Equal(t, []halter.Change{{Path: "config/a", Kind: contracts.Modified}}, w.completes(in(halter.Workspace{Dir: dir})).Changes)
}

func TestAProtectedGlobThatMatchesNothingIsPointedOut(t *testing.T) {
	dir := folder(t, map[string]string{"tests/a.py": "", "Makefile": ""})
	w := newWorld(t, always(stalled))
	_, err := w.Start(halter.Request{Task: "x", Workspace: &halter.Workspace{Dir: dir, Protect: []string{"tests/*.py,Makefile"}}})
	assert.ErrorContains(t, err, "once for each glob")

	run := w.start(in(halter.Workspace{Dir: dir, Protect: []string{"*.py", "tets/**"}}))
	for e, err := range w.Events(w.ctx, run.ID, 0) {
		require.NoError(t, err)
		if e.Kind == halter.EventNote {
			assert.Equal(t, `--protect "tets/**" matches no file that exists now`, e.Text)
			break
		}
	}
}

func keyed(key string) option {
	return func(o *halter.Options) { o.Environ = append(o.Environ, "OPENAI_API_KEY="+key) }
}

func TestAPlaceholderKeyIsAnOrdinaryWord(t *testing.T) {
	w := newWorld(t, inOrder(calls("pay placeholder"), done), keyed("placeholder"))
	w.completes(halter.Request{})
	assert.Equal(t, []string{"pay placeholder"}, w.ran())
}

func TestARedactedValueIsNeverWrittenBack(t *testing.T) {
	const key = "sk-live-4f9a8b7c6d"
	w := newWorld(t, inOrder(calls("pay [redacted]"), calls("look settings"), calls("refund now"), calls("pay key=[redacted]", "put "+key), done), keyed(key))
	w.behave = func(_ context.Context, u use) (string, error) {
		return map[string]string{"look": "key=" + key}[u.Tool], nil
	}
	run := w.parks(halter.Request{})
	w.restart()
	w.is(halter.Completed, w.approve(run))
	assert.Equal(t, []string{"pay [redacted]", "look settings", "refund now"}, w.ran(), "until a secret is taken out, the marker is only text")
	assert.Contains(t, w.lastRequest().Last().Text, "would damage the real value")
}

func TestARunWhoseChangesCannotBeAppliedStillEnds(t *testing.T) {
	dir := t.TempDir()
	w := newWorld(t, inOrder(writing("a.txt", "new"), calls("pay out"), done))
	w.behave = func(context.Context, use) (string, error) { return "", os.Rename(dir, dir+"-moved") }
	run := w.run(in(halter.Workspace{Dir: dir}))
	w.failed(contracts.HostError, run)
	assert.ErrorContains(t, w.Resume(run.ID, halter.Limits{MaxTurns: 9}), "has ended")

	require.NoError(t, os.Rename(dir+"-moved", dir))
	assert.True(t, w.must(w.Apply(run.ID)).Applied)
	assert.FileExists(t, filepath.Join(dir, "a.txt"))
}

func TestTheTextLoopDoesNotClaimAReplyThatWasCutOff(t *testing.T) {
	w := newWorld(t, always(fake.Reply{Text: "The answer is", FinishReason: "length"}))
	assert.Contains(t, w.failed(contracts.LoopError, w.run(halter.Request{Loop: "text"})), "cut off")
}
