package apitest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
	"github.com/halter-run/halter/contracts"
	fake "github.com/halter-run/halter/tools/fakeprovider"
)

func shell(command string) fake.Reply {
	return fake.Calling("shell", fmt.Sprintf(`{"command":%q}`, command))
}

func writing(path, content string) fake.Reply {
	return fake.Calling("write_file", fmt.Sprintf(`{"path":%q,"content":%q}`, path, content))
}

func in(workspace halter.Workspace) halter.Request {
	return halter.Request{Tools: everyTool, Workspace: &workspace}
}

func (w *world) needsJail(run halter.Run) {
	if first := w.history(run, halter.EventCallEnded)[0]; first.Status == "refused" {
		w.t.Skip("this host has no jail: ", first.Text)
	}
}

func TestTheJailWorksFromAProgramThatImportsHalter(t *testing.T) {
	outside := folder(t, map[string]string{"private": "not for the agent"})
	w := newWorld(t, fake.ByTurn(shell("echo made > made.txt; cat "+outside+"/private"), done))
	dir := t.TempDir()
	run := w.run(in(halter.Workspace{Dir: dir, Check: "test -s made.txt"}))
	w.needsJail(run)

	assert.Equal(t, []halter.Change{{Path: "made.txt", Kind: contracts.Added}}, w.is(halter.Completed, run).Changes)
	assert.FileExists(t, filepath.Join(dir, "made.txt"))
	assert.NotEmpty(t, run.Isolation)
	assert.NotContains(t, w.request(2).Last().Text, "not for the agent")
}

func TestACheckThatNeverPassesLeavesTheFilesUntouched(t *testing.T) {
	w := newWorld(t, inOrder(shell("touch made.txt"), done))
	dir := t.TempDir()
	run := w.run(in(halter.Workspace{Dir: dir, Check: "echo 2 tests fail; false"}))
	w.needsJail(run)

	w.failed(contracts.CheckFailed, run)
	assert.Contains(t, w.request(3).Last().Text, "\n2 tests fail")
	assert.NoFileExists(t, filepath.Join(dir, "made.txt"))
	assert.Equal(t, "staged", run.Stage)
}

func TestAProtectedPathBindsTheNextRunOfTheThreadToo(t *testing.T) {
	w := newWorld(t, inOrder(writing("tests/a.txt", "gutted"), done))
	dir := folder(t, map[string]string{"tests/a.txt": "strict"})
	run := w.run(in(halter.Workspace{Dir: dir, Protect: []string{"tests"}}))
	w.failed(contracts.ProtectedPath, run)

	next := in(halter.Workspace{Dir: dir})
	next.Thread = run.Thread
	assert.False(t, w.run(next).Applied)
}

func TestReviewedChangesAreDiffedAppliedAndUndone(t *testing.T) {
	w := newWorld(t, fake.ByTurn(writing("a.txt", "new\n"), done))
	dir := t.TempDir()
	run := w.completes(in(halter.Workspace{Dir: dir, Review: true}))
	var diff strings.Builder
	require.NoError(t, w.Diff(run.ID, &diff))
	assert.Contains(t, diff.String(), "+new")
	assert.NoFileExists(t, filepath.Join(dir, "a.txt"))

	assert.True(t, w.must(w.Apply(run.ID)).Applied)
	assert.FileExists(t, filepath.Join(dir, "a.txt"))
	assert.Equal(t, "undone", w.must(w.Undo(run.ID)).Stage)
	assert.NoFileExists(t, filepath.Join(dir, "a.txt"))
}

func TestTheSystemPromptIsSeededOnceAndThenTheUsers(t *testing.T) {
	w := newWorld(t, always(done), configured(t, nil))
	path := filepath.Join(w.options.ConfigDir, "SYSTEM.md")
	seeded, err := os.ReadFile(path)
	require.NoError(t, err)
	w.completes(halter.Request{})
	assert.Equal(t, strings.TrimSpace(string(seeded)), w.request(1).Messages[0].Text)

	require.NoError(t, os.WriteFile(path, []byte("\ufeffYou are terse.\r\nVery.\r\n"), 0o600))
	w.restart()
	w.completes(halter.Request{})
	assert.Equal(t, "You are terse.\nVery.", w.request(2).Messages[0].Text)
}

func TestInstructionsAndSkillsReachTheModel(t *testing.T) {
	w := newWorld(t, fake.ByTurn(
		fake.Calling("skill", `{"name":"release"}`), fake.Calling("skill", `{"name":"release","file":"steps.txt"}`),
		fake.Calling("skill", `{"name":"release","file":"../../../AGENTS.md"}`), done,
	), configured(t, map[string]string{"AGENTS.md": "Use tabs.", "skills/release/SKILL.md": "---\ndescription: The user's.\n---\n"}))
	run := w.completes(halter.Request{Workspace: &halter.Workspace{Dir: folder(t, map[string]string{
		"AGENTS.md":                        "Run {{.Base}} make.",
		".agents/skills/release/SKILL.md":  "---\nname: release\ndescription: Cut a release.\n---\nTag it first.",
		".agents/skills/release/steps.txt": "Then push.",
		".agents/skills/broken/SKILL.md":   "No front matter.",
	})}})

	system := w.request(1).Messages[0].Text
	assert.Contains(t, system, "Use tabs.\n\nRun {{.Base}} make.")
	assert.Contains(t, system, "- release: Cut a release.")
	assert.NotContains(t, system, "Tag it first.")
	assert.Contains(t, w.request(2).Last().Text, "Tag it first.")
	assert.Equal(t, "Then push.", w.request(3).Last().Text)
	assert.Equal(t, []string{"completed", "completed", "failed"}, w.outcomes(run))
}

func TestInstructionsShowNoMoreThanReadFileWould(t *testing.T) {
	outside := folder(t, map[string]string{"private": "not for the agent"})
	w := newWorld(t, always(done))
	for target, shown := range map[string]bool{filepath.Join(outside, "private"): false, ".env": false, "CLAUDE.md": true} {
		dir := folder(t, map[string]string{".env": "not for the agent", "CLAUDE.md": "for the agent"})
		require.NoError(t, os.Symlink(target, filepath.Join(dir, "AGENTS.md")))
		w.completes(halter.Request{Workspace: &halter.Workspace{Dir: dir}})
		assert.Equal(t, shown, strings.Contains(w.lastRequest().Messages[0].Text, "for the agent"), target)
	}
}
