package stage

import (
	"fmt"
	"maps"
	"os"
	"runtime"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWhatTheUserChangedMeanwhileIsAConflict(t *testing.T) {
	forBothKinds(t, func(t *testing.T, kind Kind) {
		for name, c := range map[string]struct{ run, user, conflict string }{
			"both edit":                      {"echo run >a", "echo you >a", "a"},
			"both create":                    {"echo run >new", "echo you >new", "new"},
			"edited and deleted":             {"echo run >a", "rm a", "a"},
			"replaced and deleted":           {"echo run >t; mv t a", "rm a", "a"},
			"deleted and edited":             {"rm a", "echo you >a", "a"},
			"edited and made executable":     {"echo run >a", "chmod +x a", "a"},
			"created in a deleted folder":    {"rm -r d", "echo you >d/new", "d/new"},
			"created in a replaced folder":   {"rm -r d; echo run >d", "echo you >d/new", "d/new"},
			"hidden in a replaced folder":    {"rm -r d; echo run >d", "echo key >d/.env", "d"},
			"folder moved from under a file": {"echo run >d/new", "mv d e", "d/new"},
			"folder became a link":           {"echo run >d/new", "mv d e; ln -s e d", "d/new"},
		} {
			t.Run(name, func(t *testing.T) {
				p := newProject(t, kind, "mkdir d; echo one >a; echo two >d/b")
				p.run("echo harmless >other; " + c.run)
				p.user(c.user)
				p.refuses(p.Apply, c.conflict)
				p.reopen()
				p.run("true") // another run does not make it forget
				p.refuses(p.Apply, c.conflict)
			})
		}
	})
}

func TestWhatOnlyTheUserChangedIsLeftAlone(t *testing.T) {
	forBothKinds(t, func(t *testing.T, kind Kind) {
		p := newProject(t, kind, "mkdir d; echo 1 | tee a opened gone same d/b")
		p.run("echo run >d/b; : >>opened; echo agreed >same")
		p.user("echo you | tee a opened d/new; rm gone; echo agreed >same; chmod 700 d")
		want := p.snapshot()
		want["d/b"] = "-rw-r--r-- run\n"
		require.Equal(t, []string{"modified d/b"}, p.apply())
		require.Equal(t, want, p.snapshot())
	})
}

func TestRestoringAFileEndsItsConflict(t *testing.T) {
	forBothKinds(t, func(t *testing.T, kind Kind) {
		p := newProject(t, kind, "echo one | tee a rewritten")
		p.run("echo run >a; echo one >rewritten")
		require.NoError(t, p.Sync())
		p.user("echo you | tee a rewritten")
		p.refuses(p.Apply, "a")
		p.user("echo one >a")
		require.Equal(t, []string{"modified a"}, p.apply())
		require.Equal(t, "run\nyou\n", p.user("cat a rewritten"))
	})
}

func TestSymlinksNeverLeadWritesOutside(t *testing.T) {
	forBothKinds(t, func(t *testing.T, kind Kind) {
		outside := t.TempDir()
		require.NoError(t, os.WriteFile(outside+"/a", []byte("mine"), 0o644))
		untouched := snapshot(t, outside)
		p := newProject(t, kind, fmt.Sprintf("mkdir d; echo 1 >d/a; ln -s %[1]s folder; ln -s %[1]s/a file", outside))
		before := p.snapshot()
		p.run(fmt.Sprintf("rm -r d folder file; ln -s %s d; mkdir folder; echo run >folder/a; echo run >file", outside))
		require.Equal(t, []string{"modified d", "deleted d/a", "modified file", "modified folder", "added folder/a"}, p.apply())
		require.Equal(t, untouched, snapshot(t, outside))
		p.undo()
		require.Equal(t, untouched, snapshot(t, outside))
		require.Equal(t, before, p.snapshot())
	})
}

func TestSpecialFilesAndBitsStayBehind(t *testing.T) {
	forBothKinds(t, func(t *testing.T, kind Kind) {
		p := newProject(t, kind, "echo 1 >old; chmod 4755 old; mkdir d; mkfifo d/pipe")
		before := p.snapshot()
		p.run("mkfifo pipe; echo 1 >new; chmod 6755 new; echo 2 >old; rm -r d")
		require.Equal(t, []string{"added new", "modified old"}, p.apply())
		require.Equal(t, map[string]string{"new": "-rwxr-xr-x 1\n", "old": "-rwxr-xr-x 2\n", "d": before["d"], "d/pipe": before["d/pipe"]}, p.snapshot())
		p.undo()
		require.Equal(t, before, p.snapshot())
	})
}

func TestPathsThatShutTheirOwnerOutAreAppliedAndUndone(t *testing.T) {
	forBothKinds(t, func(t *testing.T, kind Kind) {
		p := newProject(t, kind, "mkdir d; echo 1 >d/a; chmod 555 d")
		before := p.snapshot()
		p.run("echo 2 >d/a; mkdir shut; echo 3 >shut/b; chmod 0 shut/b shut")
		require.Equal(t, []string{"modified d/a", "added shut/b"}, p.changes())
		p.apply()
		require.Regexp(t, "^dr-xr-xr-x.*\nd---------", p.user("ls -ld d shut"))
		p.undo()
		require.Equal(t, before, p.snapshot())
	})
}

func TestRootKeepsOwners(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can give files away")
	}
	p := newProject(t, Copy, "echo 1 | tee edited deleted; chown -R 1000:1001 .; chown 1002:1003 edited deleted")
	owner := func(name string) string {
		info, err := os.Lstat(p.workspace + "/" + name)
		require.NoError(t, err)
		return fmt.Sprint(entryOf(info).UID, entryOf(info).GID)
	}
	p.run("rm edited deleted; echo 2 >edited; mkdir d; ln -s x d/link; echo 3 >d/new")
	p.apply()
	require.Equal(t, "1002 1003", owner("edited"))
	for _, name := range []string{"d", "d/link", "d/new"} {
		require.Equal(t, "1000 1001", owner(name), name)
	}
	p.undo()
	require.Equal(t, "1002 1003", owner("deleted"))
}

func TestAnotherUsersFolderStopsAnApplyBeforeItWrites(t *testing.T) {
	if os.Geteuid() != 0 || runtime.GOOS != "linux" {
		t.Skip("acting as two users takes root on Linux")
	}
	p := newProject(t, Copy, "echo 1 >a; chown -R 65534 .; mkdir theirs")
	before := p.snapshot()
	p.run("rm a; echo 1 >theirs/b")
	p.output(shell(p.top, "chown 65534 .; chown -R 65534 stage"))
	apply := child("apply", p.dir, p.workspace, p.undoDir)
	apply.Path = "/proc/self/exe" // the binary's folder is root's own
	apply.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	out, _ := apply.CombinedOutput()
	require.Contains(t, string(out), `nothing was written, because "theirs/b" cannot be`)
	require.Equal(t, before, p.snapshot())
}

func TestApplyingAgainReturnsTheSameListAndSparesTheNextRun(t *testing.T) {
	p := newProject(t, Copy, "")
	p.run("echo 1 >a")
	first := p.apply()
	p.run("echo 2 >b")
	require.Equal(t, first, p.apply())
	require.Equal(t, []string{"added b"}, p.changes())

	require.Equal(t, []string{"deleted a"}, p.undo())
	require.Equal(t, first, p.apply())
	require.Equal(t, "a\n", p.user("ls"))
}

func TestUndoRefusesWhenAFileHasChangedSince(t *testing.T) {
	p := newProject(t, Copy, "echo 1 | tee a b c")
	p.run("echo 2 | tee a b new; rm c")
	p.apply()
	p.user("echo 3 | tee a c; chmod +x new")
	p.refuses(Undo, "a", "c", "new")
}

func TestUndoLeavesAFolderThatHasGainedFiles(t *testing.T) {
	p := newProject(t, Copy, "")
	p.run("mkdir d; echo 1 >d/a")
	p.apply()
	p.user("echo 2 >d/mine")
	p.undo()
	require.Equal(t, "mine\n", p.user("ls d"))
}

func TestUndoNeedsAnApplyAndItsSavedFiles(t *testing.T) {
	p := newProject(t, Copy, "echo 1 >a")
	_, err := Undo(p.undoDir)
	require.ErrorIs(t, err, ErrNothingToUndo)
	p.run("echo 2 | tee a b")
	p.apply()
	p.undo()
	_, err = Undo(p.undoDir)
	require.ErrorIs(t, err, ErrNothingToUndo)

	p.apply()
	after := p.snapshot()
	require.NoError(t, os.Truncate(p.undoDir+"/"+contentFile, 1))
	_, err = Undo(p.undoDir)
	require.ErrorContains(t, err, "missing or cut short")
	require.Equal(t, after, p.snapshot())
}

// killWhen runs an apply or an undo in a child, and kills it on an event. It
// reports whether the child was still running.
func (p *project) killWhen(role string, happened func() bool) bool {
	cmd := child(role, p.dir, p.workspace, p.undoDir)
	cmd.Stderr = os.Stderr
	require.NoError(p.t, cmd.Start())
	exited := make(chan bool, 1)
	go func() { exited <- cmd.Wait() != nil }()
	for len(exited) == 0 && !happened() {
		runtime.Gosched()
	}
	_ = cmd.Process.Signal(syscall.SIGKILL) // it may have finished
	killed := <-exited
	require.LessOrEqual(p.t, cmd.ProcessState.ExitCode(), 0)
	return killed
}

func exists(name string) func() bool {
	return func() bool {
		_, err := os.Lstat(name)
		return err == nil
	}
}

const (
	manyFiles = `mkdir kept old shut; echo 1 >swap; echo 1 >shut/a; chmod 555 shut
		i=100; while [ $i -lt 160 ]; do echo before >kept/$i; echo before >old/$i; i=$((i+1)); done`
	manyChanges = `rm -r old swap; mkdir new swap; echo 2 >swap/a; echo 2 >shut/a; dd if=/dev/zero of=large bs=65536 count=64 2>/dev/null
		i=100; while [ $i -lt 160 ]; do echo after >kept/$i; echo after >new/$i; i=$((i+1)); done`
)

func TestAKilledApplyIsFinishedByTheNext(t *testing.T) {
	forBothKinds(t, func(t *testing.T, kind Kind) {
		after := newProject(t, kind, manyFiles+"\n"+manyChanges).snapshot()
		interrupted := 0
		for _, event := range []string{"undo/content", "undo/applying", "workspace/new", "workspace/" + temporaryName("large"), "workspace/new/130", "undo/applied"} {
			p := newProject(t, kind, manyFiles)
			before := p.snapshot()
			p.run(manyChanges)
			changes := p.changes()
			p.killWhen("apply", exists(p.top+"/"+event))
			if Applying(p.undoDir) {
				interrupted++
			}
			p.reopen()
			require.Equal(t, changes, p.apply(), event)
			require.Equal(t, after, p.snapshot(), event)
			require.NoDirExists(t, p.dir)

			if p.killWhen("undo", exists(p.workspace+"/old/110")) && !exists(p.undoDir+"/undone")() {
				p.undo()
			}
			require.Equal(t, before, p.snapshot(), event)
		}
		require.Positive(t, interrupted, "no kill came in the middle of an apply")
	})
}

// halfApplied returns a project whose apply was killed while it wrote, and how it was before.
func halfApplied(t *testing.T) (*project, map[string]string) {
	for range 20 {
		p := newProject(t, Copy, manyFiles)
		before := p.snapshot()
		p.run(manyChanges)
		if p.killWhen("apply", exists(p.workspace+"/new")); Applying(p.undoDir) {
			return p, before
		}
	}
	require.FailNow(t, "no kill came in the middle of an apply")
	return nil, nil
}

func TestAKilledApplyCanBeUndone(t *testing.T) {
	p, before := halfApplied(t)
	p.undo()
	require.Equal(t, before, p.snapshot())
	require.False(t, Applying(p.undoDir))

	p.run("echo 1 >later")
	p.apply()
	require.Equal(t, []string{"added later"}, p.changes())
}

func TestTakingBackAKilledApplyMakesNoConflict(t *testing.T) {
	p, before := halfApplied(t)
	p.undo()
	// An undo that is killed just before its end leaves this.
	require.NoError(t, os.Rename(p.undoDir+"/"+string(undone), p.undoDir+"/"+string(undoing)))
	require.True(t, Applying(p.undoDir))
	p.undo()
	require.Equal(t, before, p.snapshot())

	require.NoError(t, RemoveAll(p.undoDir))
	require.Equal(t, p.changes(), p.apply())
}

func TestAKilledApplySparesWhatTheUserWroteAfterwards(t *testing.T) {
	p, _ := halfApplied(t)
	p.user("echo you >kept/159")
	_, err := p.Apply(p.undoDir)
	require.Equal(t, &ConflictError{Paths: []string{"kept/159"}}, err)
	require.Equal(t, "you\n", p.user("cat kept/159; mv kept/159 mine"))
	p.apply()
	require.Equal(t, "after\n", p.user("cat kept/159"))
}

func TestALargeFileThatWasOnlyAddedToIsSavedOnce(t *testing.T) {
	const size = 2_000_000
	for script, versions := range map[string]int64{
		"echo more >>big": 1, "chmod 600 big": 1, "truncate -s -1 big": 2, "truncate -s -1 big; echo more >>big": 2,
	} {
		setup := fmt.Sprintf("echo 1 >a; seq 400000 | head -c %d >big; echo 1 >c", size)
		p, direct := newProject(t, Copy, setup), newProject(t, Copy, setup)
		before := p.snapshot()
		script += "; echo 2 >a; echo 2 >c"
		p.run(script)
		direct.user(script)
		p.apply()
		require.True(t, maps.Equal(direct.snapshot(), p.snapshot()), script)
		saved, err := os.Stat(p.undoDir + "/" + contentFile)
		require.NoError(t, err)
		require.Equal(t, versions, saved.Size()/size, script)
		p.undo()
		require.True(t, maps.Equal(before, p.snapshot()), script)
	}
}
