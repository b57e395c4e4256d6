package e2e

import (
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
	"github.com/halter-run/halter/tools/halterbin"
)

// stallingOnce gives the replies, but the first answer to the one of the given turn never ends.
func (w *world) stallingOnce(turn int, replies ...reply) {
	var stalled atomic.Bool
	w.model(func(r *request) reply {
		if r.Turn == turn && stalled.CompareAndSwap(false, true) {
			return reply{Text: "half a thought", Hold: make(chan struct{})}
		}
		return inTurn(r, replies...)
	})
}

// stops are the ways to stop a process that leave its run resumable.
var stops = map[string]syscall.Signal{"kill -9": syscall.SIGKILL, "SIGTERM": syscall.SIGTERM}

func TestARunStoppedInAModelCallResumes(t *testing.T) {
	for name, signal := range stops {
		t.Run(name, func(t *testing.T) {
			inEveryJail(t, func(w *world) {
				b, before := w.newBell(), w.Snapshot()
				w.stallingOnce(1, shell(w.stragglers()+"; echo one >>log; "+b.ring("one")), shell("echo two >>log; "+b.ring("two")))
				process := w.Start("run", "--allow-host", b.address, "work")
				w.request(2)
				require.Equal(w, 2, w.survivors())
				process.Signal(signal)
				assert.Equal(w, before, w.Snapshot())

				run := w.halter(completed, "resume", w.latest().ID)
				assert.Equal(w, []int{0, 1, 1, 2}, w.turns())
				assert.NotContains(w, string(w.lastRequest().Body), "half a thought")
				assert.Equal(w, []string{"one", "two"}, b.heard())
				assert.Equal(w, "one\ntwo\n", w.Read("log"))
				assert.Equal(w, "log\n", w.Shell("ls -A"))
				assert.Equal(w, "done", run.Answer)
				assert.Zero(w, w.survivors())
			})
		})
	}
}

func TestACommandThatWasInterruptedDoesNotRunAgain(t *testing.T) {
	for name, signal := range stops {
		t.Run(name, func(t *testing.T) {
			inEveryJail(t, func(w *world) {
				b, before := w.newBell(), w.Snapshot()
				w.script(together(
					shell("echo one >>log; "+b.ring("one")),
					shell(w.stragglers()+"; echo two >>log; "+b.hold("two")+"; sleep 300"),
					shell("echo three >>log; "+b.ring("three")),
				))
				process := w.Start("run", "--allow-host", b.address, "work")
				await(w, b.rung)
				process.Signal(signal)
				assert.Equal(w, before, w.Snapshot())

				w.halter(completed, "resume", w.latest().ID)
				assert.Equal(w, []int{0, 1}, w.turns())
				assert.Equal(w, []string{"one", "two", "three"}, b.heard())
				assert.Contains(w, w.results()[1], "unknown")
				assert.Equal(w, "one\ntwo\nthree\n", w.Read("log"))
				assert.Equal(w, "log\n", w.Shell("ls -A"))
				assert.Zero(w, w.survivors())
			})
		})
	}
}

func TestARunKilledInItsCheckIsJudgedAgain(t *testing.T) {
	w := newWorld(t)
	b := w.newBell()
	w.script(shell("echo work >>log"))
	process := w.Start("run", "--allow-host", b.address, "--check", b.hold("check"), "work")
	await(w, b.rung)
	process.Kill()
	assert.Empty(t, w.Shell("ls -A"))

	process = w.Start("resume", w.latest().ID)
	await(w, b.rung)()
	process.Wait().Exited(completed)
	assert.Equal(t, []int{0, 1}, w.turns())
	assert.Equal(t, "work\n", w.Read("log"))
}

// firstWrite is closed when something is first moved into the workspace.
func (w *world) firstWrite() <-chan struct{} {
	fd, err := syscall.InotifyInit1(syscall.IN_CLOEXEC | syscall.IN_NONBLOCK)
	require.NoError(w, err)
	events, written := os.NewFile(uintptr(fd), "inotify"), make(chan struct{})
	w.Cleanup(func() { events.Close() })
	_, err = syscall.InotifyAddWatch(fd, w.Workspace, syscall.IN_MOVED_TO)
	require.NoError(w, err)
	go func() {
		_, _ = events.Read(make([]byte, 4096))
		close(written)
	}()
	return written
}

// manyFiles make an apply last long enough to be killed.
const manyFiles = 500

func (w *world) manyFilesToRewrite() {
	w.Shell(fmt.Sprintf("for i in {1..%d}; do echo old >file$i; done", manyFiles))
	w.script(shell("for file in *; do echo new >>$file; done"))
}

func (w *world) killAtFirstWrite(args ...string) {
	written := w.firstWrite()
	process := w.Start(args...)
	await(w, written)
	process.Kill()
}

// killedInTheApply leaves a run half applied.
func (w *world) killedInTheApply() (run halter.Run, before map[string]string) {
	w.manyFilesToRewrite()
	before = w.Snapshot()
	w.killAtFirstWrite("run", "rewrite")
	if run = w.latest(); run.Status == halter.Completed {
		w.Skip("the apply outran the kill")
	}
	require.True(w, run.Interrupted)
	return run, before
}

func TestAnApplyThatWasKilledIsFinishedAndCanBeUndone(t *testing.T) {
	asBothUsers(t, func(w *world) {
		run, before := w.killedInTheApply()
		assert.Len(w, w.halter(completed, "resume", run.ID).Changes, manyFiles)
		assert.Equal(w, []int{0, 1}, w.turns())
		assert.Len(w, w.Snapshot(), len(before))
		assert.Equal(w, strings.Repeat("old\nnew\n", manyFiles), w.Shell("cat file*"))
		w.halter(0, "undo", run.ID)
		assert.Equal(w, before, w.Snapshot())
	})
}

func TestAReviewedApplyThatWasKilledCanBeRepeated(t *testing.T) {
	w := newWorld(t)
	w.manyFilesToRewrite()
	run := w.halter(completed, "run", "--review", "rewrite")
	w.killAtFirstWrite("apply", run.ID)
	assert.Len(t, w.halter(0, "apply", run.ID).Changes, manyFiles)
	assert.Equal(t, strings.Repeat("old\nnew\n", manyFiles), w.Shell("ls -A | xargs cat"))
}

func TestAReviewedApplyThatWasKilledCanBeTakenBack(t *testing.T) {
	for then, want := range map[string]string{"apply": "old\nnew\n", "discard": "old\n"} {
		t.Run(then, func(t *testing.T) {
			w := newWorld(t)
			w.manyFilesToRewrite()
			before := w.Snapshot()
			run := w.halter(completed, "run", "--review", "rewrite")
			w.killAtFirstWrite("apply", run.ID)
			if w.latest().Applied {
				t.Skip("the apply outran the kill")
			}
			assert.Contains(t, w.User.Run("discard", run.ID).Exited(failed).Stderr, "half applied")

			run = w.halter(0, "undo", run.ID)
			assert.Equal(t, "staged", run.Stage)
			assert.Len(t, run.Changes, manyFiles)
			assert.Equal(t, before, w.Snapshot())
			w.halter(0, then, run.ID)
			assert.Equal(t, strings.Repeat(want, manyFiles), w.Shell("ls -A | xargs cat"))
		})
	}
}

func TestAKilledApplyThatMeetsAnEditCanBeTakenBack(t *testing.T) {
	w := newWorld(t)
	run, before := w.killedInTheApply()
	w.Write("file1", "mine\n")
	w.halter(failed, "resume", run.ID)
	assert.Contains(t, w.User.Run("undo", run.ID).Exited(failed).Stderr, "file1")
	assert.Equal(t, "mine\n", w.Shell("cat file1; mv file1 .."))
	w.halter(0, "undo", run.ID)
	assert.Equal(t, before, w.Snapshot())
	assert.Len(t, w.halter(0, "apply", run.ID).Changes, manyFiles)
	assert.Equal(t, strings.Repeat("old\nnew\n", manyFiles), w.Shell("ls -A | xargs cat"))
}

func TestCancellingAHalfAppliedRunLeavesNoMixture(t *testing.T) {
	w := newWorld(t)
	run, before := w.killedInTheApply()
	assert.True(t, w.halter(0, "cancel", run.ID).Applied)
	w.halter(0, "undo", run.ID)
	assert.Equal(t, before, w.Snapshot())
}

func TestOfSeveralResumesOneDrivesTheRun(t *testing.T) {
	w := newWorld(t)
	b := w.newBell()
	w.stallingOnce(0, shell("echo once >>log; "+b.hold("once")))
	process := w.Start("run", "--allow-host", b.address, "work")
	w.request(1)
	process.Kill()

	id, ended := w.latest().ID, make(chan halterbin.Result, 3)
	for range cap(ended) {
		resume := w.Start("resume", id)
		go func() {
			<-resume.Done
			ended <- resume.Wait()
		}()
	}
	release := await(w, b.rung)
	for range cap(ended) - 1 {
		assert.Contains(t, await(w, ended).Exited(failed).Stderr, "another")
	}
	release()
	await(w, ended).Exited(completed)
	assert.Equal(t, []int{0, 0, 1}, w.turns())
	assert.Equal(t, "once\n", w.Read("log"))
}

func TestSeveralProcessesShareANewHomeAndOneWorkspace(t *testing.T) {
	w := newWorld(t)
	b := w.newBell()
	w.model(func(r *request) reply {
		name := r.Messages[1].Text
		return inTurn(r, shell(fmt.Sprintf("echo %s >%[1]s; %s; ls", name, b.hold(name))))
	})
	var processes []*halterbin.Process
	for i := range 6 {
		processes = append(processes, w.Start("run", "--json", "--allow-host", b.address, fmt.Sprint("task", i)))
	}
	var releases []func()
	for range processes {
		releases = append(releases, await(w, b.rung))
	}
	for _, release := range releases {
		release()
	}
	for i, process := range processes {
		name := fmt.Sprint("task", i)
		assert.Equal(t, []string{name}, paths(runIn(process.Wait().Exited(completed))))
		assert.Equal(t, name+"\n", w.Read(name))
	}
}

func TestParallelSubagentsSurviveAKill(t *testing.T) {
	w := newWorld(t)
	b, arrived := w.newBell(), make(chan struct{}, 2)
	var resumed atomic.Bool
	w.model(func(r *request) reply {
		switch task := r.Messages[1].Text; {
		case task == "lead":
			return inTurn(r, together(call("spawn", "task", "left"), call("spawn", "task", "right")))
		case r.Turn == 0:
			return shell(fmt.Sprintf("%s; echo %s >>%[2]s; %s", w.stragglers(), task, b.ring(task)))
		case resumed.Load():
			return reply{Text: "report from " + task}
		}
		arrived <- struct{}{}
		return reply{Hold: make(chan struct{})}
	})
	process := w.Start("run", "--allow-host", b.address, "lead")
	await(w, arrived)
	await(w, arrived)
	process.Kill()
	resumed.Store(true)

	run := w.halter(completed, "resume", w.latest().ID)
	assert.ElementsMatch(t, []string{"left", "right"}, b.heard())
	assert.Equal(t, "left\nright\n", w.Shell("cat left right"))
	assert.Len(t, w.provider.Requests(), 2+2*3, "two of the parent's, and of each child two and the one that was cut")
	assert.Regexp(t, `(?s)report from left.*report from right`, strings.Join(w.results(), ""))
	assert.Equal(t, []string{"left", "right"}, paths(run))
	assert.Zero(t, w.survivors())
}
