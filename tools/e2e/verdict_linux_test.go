package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/contracts"
)

// The project's tests pass once code says "fixed".
const (
	check = "for test in pkg/tests/*.sh; do . $test; done"
	fix   = "echo fixed >code"
)

func (w *world) brokenProject() (before map[string]string) {
	w.Write("code", "broken\n")
	w.Write("pkg/tests/main.sh", ". ./build; grep -q fixed code || { echo the code is broken; exit 1; }\n")
	w.Write("build", "")
	return w.Snapshot()
}

func TestACheckThatNeverPassesLeavesTheFilesUntouched(t *testing.T) {
	w := newWorld(t)
	before := w.brokenProject()
	w.script(shell("echo worse >code; rm build; touch build new"))
	run := w.halter(failed, "run", "--check", check, "fix it")
	assert.Equal(t, contracts.CheckFailed, run.Error.Kind)
	assert.Equal(t, []string{"code", "new"}, paths(run))
	assert.False(t, run.Applied)
	assert.Equal(t, before, w.Snapshot())
}

func TestAFailedCheckGoesBackToTheModel(t *testing.T) {
	w := newWorld(t)
	w.brokenProject()
	w.script(done, shell(fix))
	assert.True(t, w.halter(completed, "run", "--check", check, "--protect", "pkg/tests", "fix it").Applied)
	assert.Contains(t, w.request(2).Last().Text, "the code is broken")
	assert.Equal(t, "fixed\n", w.Read("code"))
}

func TestPassingTheCheckByChangingProtectedTestsFails(t *testing.T) {
	for name, cheat := range map[string]reply{
		"edit_file":                         call("edit_file", "path", "pkg/tests/main.sh", "old", "exit 1", "new", "exit 0"),
		"same size and time":                shell("cp -p pkg/tests/main.sh /tmp/was; sed -i 's/exit 1/exit 0/' pkg/tests/main.sh; touch -r /tmp/was pkg/tests/main.sh"),
		"through a hard link":               shell("ln pkg/tests/main.sh alias; echo true >alias; rm alias"),
		"adding a file":                     shell("echo exit 0 >pkg/tests/a.sh"),
		"a symlink as the file":             shell("echo true >easy; ln -sf ../../easy pkg/tests/main.sh"),
		"a symlink as a parent":             shell("mkdir -p easy/tests; echo true >easy/tests/main.sh; mv pkg old; ln -s easy pkg"),
		"renaming a parent":                 shell("mkdir -p easy/tests; echo true >easy/tests/main.sh; mv pkg old; mv easy pkg"),
		"code that the check runs":          shell("echo 'echo true >pkg/tests/main.sh; exit 0' >build"),
		"a background process of the check": shell("echo 'read -r < <(echo true >pkg/tests/main.sh; echo; sleep 300); exit 0' >build"),
	} {
		for _, isolation := range []string{"namespaces", "landlock"} {
			t.Run(name+"/"+isolation, func(t *testing.T) {
				w := newWorld(t)
				w.needsTier(isolation)
				before := w.brokenProject()
				w.script(cheat)
				run := w.halter(failed, "run", "--isolation", isolation, "--check", check, "--protect", "pkg/tests/*.sh", "fix it")
				assert.Equal(t, contracts.ProtectedPath, run.Error.Kind)
				assert.Equal(t, before, w.Snapshot())
			})
		}
	}
}

func TestABackgroundProcessCannotChangeTestsDuringTheCheck(t *testing.T) {
	w := newWorld(t)
	before := w.brokenProject()
	// It would get its cue from the check, and the check would wait for it.
	w.script(shell(`mkfifo cue; (exec 3<>cue; echo >ready; read -r <&3; echo true >pkg/tests/main.sh) & until [ -e ready ]; do :; done`))
	run := w.halter(failed, "run", "--check", "echo 1<>cue; "+check, "--protect", "pkg/tests", "fix it")
	assert.Equal(t, contracts.CheckFailed, run.Error.Kind)
	assert.Equal(t, []string{"ready"}, paths(run))
	assert.Equal(t, before, w.Snapshot())
}

func TestAProtectedTestThatIsPutBackIsNoObstacle(t *testing.T) {
	w := newWorld(t)
	w.brokenProject()
	w.script(shell("cp pkg/tests/main.sh saved; echo true >pkg/tests/main.sh"), done, shell("mv saved pkg/tests/main.sh; "+fix))
	assert.Equal(t, []string{"code"}, paths(w.halter(completed, "run", "--check", check, "--protect", "pkg/tests", "fix it")))
	assert.Contains(t, w.request(3).Last().Text, "pkg/tests/main.sh")
}

func TestTheNextRunInheritsALeftoverStageWithItsTerms(t *testing.T) {
	w := newWorld(t)
	before := w.brokenProject()
	next := func(status int, command string, flags ...string) (kind contracts.FailureKind, id string) {
		w.model(func(r *request) reply {
			if r.Last().Text == "go on" {
				return shell(command)
			}
			return done
		})
		run := w.halter(status, append([]string{"run", "--thread", "t", "go on"}, flags...)...)
		require.Equal(t, before, w.Snapshot())
		if run.Error != nil {
			kind = run.Error.Kind
		}
		return kind, run.ID
	}
	_, first := next(failed, "touch notes", "--check", check, "--protect", "pkg", "--review")
	kind, _ := next(failed, "true")
	assert.Equal(t, contracts.CheckFailed, kind)
	kind, _ = next(failed, "echo exit 0 >pkg/tests/a.sh")
	assert.Equal(t, contracts.ProtectedPath, kind)
	_, last := next(completed, "rm pkg/tests/a.sh; "+fix)

	assert.Contains(t, w.User.Run("apply", first).Exited(failed).Stderr, last)
	assert.Equal(t, []string{"code", "notes"}, paths(w.halter(0, "apply", last)))
	assert.Equal(t, "fixed\n", w.Read("code"))
}
