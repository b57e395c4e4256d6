package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/halter-run/halter/contracts"
)

const (
	project     = "mkdir dir; echo one >edited; echo gone >dir/deleted; echo moved >before; echo run >script; ln -s edited link"
	everyChange = `echo two >>edited; rm -r dir; mv before after; chmod +x script; ln -sf after link; mkdir empty; printf '\0\377' >binary`
)

func TestReviewedChangesAreAppliedAndUndoneExactly(t *testing.T) {
	inEveryJail(t, func(w *world) {
		w.Shell(project + "; cp -a . ../original; " + everyChange)
		after := w.Snapshot()
		w.Shell("rm -r ./*; cp -a ../original/. .")
		before := w.Snapshot()

		w.script(shell(everyChange))
		run := w.halter(completed, "run", "--review", "change everything")
		assert.False(w, run.Applied)
		assert.Equal(w, before, w.Snapshot())
		diff := w.User.Run("diff", run.ID).Exited(0).Stdout
		assert.Contains(w, diff, " one\n+two\n")

		assert.True(w, w.halter(0, "apply", run.ID).Applied)
		assert.Equal(w, after, w.Snapshot())
		assert.Equal(w, diff, w.User.Run("diff", run.ID).Exited(0).Stdout)
		assert.Equal(w, "undone", w.halter(0, "undo", run.ID).Stage)
		assert.Equal(w, before, w.Snapshot())
	})
}

func TestDiscardedChangesAreGoneForGood(t *testing.T) {
	inEveryJail(t, func(w *world) {
		w.script(shell("touch new"), done, shell("ls"))
		run := w.halter(completed, "run", "--thread", "t", "--review", "add a file")
		assert.Equal(w, "discarded", w.halter(0, "discard", run.ID).Stage)
		assert.Contains(w, w.User.Run("apply", run.ID).Exited(failed).Stderr, "discarded")
		assert.Empty(w, w.halter(completed, "run", "--thread", "t", "look").Changes)
		assert.Empty(w, w.Shell("ls -A"))
	})
}

func TestAFileThatTheUserChangedMeanwhileIsAConflict(t *testing.T) {
	w := newWorld(t)
	b := w.newBell()
	w.Write("shared", "original\n")
	w.script(shell("echo agent >shared; touch other; " + b.hold("working")))
	process := w.Start("run", "--json", "--allow-host", b.address, "edit")
	release := await(w, b.rung)
	w.Write("shared", "user\n")
	mine := w.Snapshot()
	release()

	run := runIn(process.Wait().Exited(failed))
	assert.Equal(t, contracts.ApplyConflict, run.Error.Kind)
	assert.Contains(t, w.User.Run("apply", run.ID).Exited(failed).Stderr, "shared")
	assert.Equal(t, mine, w.Snapshot())
	assert.Contains(t, w.User.Run("diff", run.ID).Exited(0).Stdout, "+agent")

	w.Write("shared", "agent\n")
	w.halter(0, "apply", run.ID)
	assert.Equal(t, "other\nshared\n", w.Shell("ls"))
}

func TestUndoSparesTheIndexAndRefusesAFileThatHasChanged(t *testing.T) {
	w := newWorld(t)
	w.initRepository(".")
	w.Shell("echo mine >staged; git add staged")
	before := w.Snapshot()
	w.script(shell("echo two >>src/file; touch new; git add -A"))
	run := w.halter(completed, "run", "edit")

	w.Write("new", "written since")
	since := w.Snapshot()
	assert.Contains(t, w.User.Run("undo", run.ID).Exited(failed).Stderr, "new")
	assert.Equal(t, since, w.Snapshot())

	w.Write("new", "")
	w.halter(0, "undo", run.ID)
	assert.Equal(t, before, w.Snapshot())
}

func TestACommitArrivesWithoutHooksOrConfiguration(t *testing.T) {
	inEveryJail(t, func(w *world) {
		w.initRepository(".")
		w.script(shell("echo two >>src/file; git commit -qam second"), shell("git config alias.planted status; echo true >.git/hooks/pre-push; touch .env"),
			call("write_file", "path", ".git/hooks/pre-commit", "content", "true"))
		w.halter(completed, "run", "commit")
		assert.Equal(w, "[no output]", w.results()[0])
		assert.Contains(w, w.results()[1], "not kept: what was written to .env, .git/config, .git/hooks/pre-push")
		assert.Contains(w, w.results()[2], "refused")
		assert.Equal(w, "Tester second\nTester first\n", w.Shell("git fsck; git status --short; git log --format='%an %s'"))
		assert.NotContains(w, w.Read(".git/config"), "planted")
		assert.NoFileExists(w, w.Workspace+"/.git/hooks/pre-push")
	})
}

func TestTheModelAndTheUserAreToldOfACommitThatCannotArrive(t *testing.T) {
	for name, enter := range map[string]string{"worktree": "git worktree add -q ../linked; cd ../linked/", "subfolder": "cd src"} {
		t.Run(name, func(t *testing.T) {
			inEveryJail(t, func(w *world) {
				w.initRepository(".")
				w.Workspace = w.Shell(enter + `; printf %s "$PWD"`)
				w.script(shell("touch new; git status --short; git log --format=%s"), shell("git add new; git commit -qm second"))
				result := w.User.Run("run", "--json", "commit").Exited(completed)
				assert.Equal(w, []string{"new"}, paths(runIn(result)))
				assert.Regexp(w, "not kept: .*commits", result.Stderr)
				assert.Equal(w, "?? new\nfirst\n", w.results()[0])
				assert.Contains(w, w.results()[1], "Only changes to files reach the user, uncommitted")
				assert.Equal(w, "?? new\nfirst\n", w.Shell("git status --short; git log --format=%s"))
			})
		})
	}
}
