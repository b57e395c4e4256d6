package stage

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAnUnusedStageCreatesNothing(t *testing.T) {
	p := newProject(t, Copy, "echo 1 >a")
	require.Equal(t, Unused, p.Kind())
	require.Empty(t, p.changes())
	require.Empty(t, p.diff())
	require.NoError(t, p.Sync())
	require.NoDirExists(t, p.dir)
}

func TestOpenRefusesWhatCannotWork(t *testing.T) {
	p := newProject(t, Copy, "")
	p.run("echo 1 >a")
	_, err := Open(p.dir, t.TempDir(), Options{})
	require.ErrorContains(t, err, "apply or discard them first")
	_, err = Open(p.workspace+"/state", p.workspace, Options{})
	require.ErrorContains(t, err, "HALTER_HOME")
	_, err = Open(p.dir, p.workspace, Options{Hide: []string{"[a"}})
	require.ErrorContains(t, err, `"[a"`)
}

func TestARunThatChangesNothingLeavesTheTreeIdentical(t *testing.T) {
	forBothKinds(t, func(t *testing.T, kind Kind) {
		p := newProject(t, kind, "mkdir d; echo 1 >d/a; echo 2 >b; echo key >d/.env")
		listing := func() listing {
			files, err := openTree(p.workspace)
			require.NoError(t, err)
			defer files.close()
			found, err := files.scan(nil)
			require.NoError(t, err)
			return found
		}
		before := listing()
		p.run("touch d/a; echo 2 >b; echo 3 >c; rm c; mv d e; mv e d; mkfifo pipe")
		require.Empty(t, p.changes())
		require.Empty(t, p.apply())
		require.Equal(t, before, listing())
		require.NoDirExists(t, p.dir)
	})
}

func TestTheKindIsFixedUntilTheStageIsEmptied(t *testing.T) {
	requireOverlay(t)
	p := newProject(t, Overlay, "echo 1 >a")
	p.run("echo 2 >a")
	p.reopen()
	require.Equal(t, Overlay, p.Kind())
	_, err := p.Copy()
	require.ErrorContains(t, err, "apply or discard")

	require.NoError(t, p.Discard())
	require.Equal(t, "1\n", p.run("cat a"))
	p.kind = Copy // as when the mount has failed
	p.run("echo 3 >a")
	p.reopen()
	require.Equal(t, Copy, p.Kind())
	_, err = p.Overlay()
	require.ErrorContains(t, err, "is a copy")
	require.Equal(t, []string{"modified a"}, p.changes())
}

func TestAnInterruptedCopyIsMadeAgain(t *testing.T) {
	p := newProject(t, Copy, "echo 1 >a; echo 2 >b")
	require.NoError(t, os.MkdirAll(p.filesDir(Copy), 0o700))
	require.NoError(t, os.WriteFile(p.filesDir(Copy)+"/a", nil, 0o600))
	require.Empty(t, p.changes())
	require.Equal(t, "1\n2\n", p.run("cat a b"))
}

func TestAStageInUseAtARebootIsUnsynced(t *testing.T) {
	p := newProject(t, Copy, "")
	p.run("echo 1 >a")
	p.reopen()
	require.False(t, p.Unsynced())

	p.state.Boot = "an earlier boot"
	require.NoError(t, save(p.path(stateFile), p.state))
	p.reopen()
	p.run("true")
	require.True(t, p.Unsynced())

	require.NoError(t, p.Sync())
	p.reopen()
	require.Empty(t, p.state.Boot)
	require.False(t, p.Unsynced())
}

func TestOnlyAnEmptiedStageStartsFromTheUsersLatestFiles(t *testing.T) {
	forBothKinds(t, func(t *testing.T, kind Kind) {
		p := newProject(t, kind, "echo 1 >a")
		p.run("cat a")
		p.user("echo user >>a")
		p.reopen()
		p.run("echo run >>a")
		p.refuses(p.Apply, "a")

		require.NoError(t, p.Discard())
		p.run("echo run >>a")
		p.apply()
		require.Equal(t, "1\nuser\nrun\n", p.user("cat a"))
	})
}

func TestACopyKeepsTheBaselineOfTheOverlayBeforeIt(t *testing.T) {
	requireOverlay(t)
	p := newProject(t, Overlay, "echo 1 | tee a b")
	p.run("cat a")
	p.user("echo user >>a")
	p.kind = Copy
	p.run("echo run | tee a b")
	p.refuses(p.Apply, "a")
}

func TestLikelySecretsThatAppearLaterStayHidden(t *testing.T) {
	forBothKinds(t, func(t *testing.T, kind Kind) {
		p := newProject(t, kind, "mkdir -p apps/web api old; touch apps/web/package.json api/.env.ci.example old/.env.prod", "/keys", "*.pem")
		// The standard input holds the command up while the user writes.
		const script = "echo ready; read -r _; grep -r secret . || true"
		var cmd *exec.Cmd
		if kind == Overlay {
			cmd = p.inOverlay(script)
		} else {
			p.run("true")
			cmd = shell(p.filesDir(Copy), script)
		}
		in, err := cmd.StdinPipe()
		require.NoError(t, err)
		out, err := cmd.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, cmd.Start())
		_, err = io.ReadFull(out, make([]byte, len("ready\n")))
		require.NoError(t, err)
		p.user("mkdir keys; echo secret | tee .env .env.production apps/web/.env.local api/.env api/.env.ci old/.env keys/a")
		fmt.Fprintln(in)
		seen, err := io.ReadAll(out)
		require.NoError(t, errors.Join(err, cmd.Wait()))
		require.Empty(t, string(seen))

		p.run("rm -r apps; mkdir api/.env.local; touch api/.env.local/python")
		require.Equal(t, []string{"added api/.env.local/python", "deleted apps/web/package.json"}, p.apply())
	})
}

func TestHiddenPaths(t *testing.T) {
	p := newProject(t, Copy, `git init -q; mkdir -p keys venv/.env/bin nested
		echo 1 | tee .env.test keys/public >/dev/null; git add .
		cd nested; git init -q; echo 1 >.env; git add .env`, "keys/", "*.pem", "/top", "deep/**/x")
	for name, hidden := range map[string]bool{
		".env": true, ".env.local": true, "a/b/.env.production": true, ".ENV": true, "./.env": true,
		".env.example": false, ".env.local.sample": false, ".envrc": false, "x.env": false, ".": false,
		".env.test": false, "nested/.env": false, "nested/.env.local": true,
		"venv/.env": false, "venv/.env/bin": false,
		"keys": false, "keys/public": false, "keys/private": true, "a/keys/b/c": true,
		"a/b.pem": true, "top": true, "top/a": true, "a/top": false, "deep/a/b/x": true, "a/deep/x": false,
	} {
		require.Equal(t, hidden, p.Hidden(name), name)
	}
}

func TestHiddenFilesAreNeitherSeenNorTouched(t *testing.T) {
	forBothKinds(t, func(t *testing.T, kind Kind) {
		p := newProject(t, kind, `mkdir -p app/deep gone private; chmod 750 app; echo 1 >gone/a; echo visible >.env.example
			echo secret | tee .env app/deep/.env.local gone/.env private/key >/dev/null`, "private")
		before := p.snapshot()
		require.Equal(t, "visible\n", p.run("find . -type f ! -name a -exec cat {} +"))
		require.Contains(t, p.run("ls -ld app"), "drwxr-x---")
		p.run("rm -r gone; echo mine >.env; echo mine >app/.env; mkdir private; echo mine >private/key")
		p.settings = Options{} // what was hidden stays so
		p.reopen()
		require.Equal(t, []string{"deleted gone/a"}, p.apply())
		delete(before, "gone/a")
		require.Equal(t, before, p.snapshot())
	})
}

func TestAGlobAddedLaterHidesFromTheNextRun(t *testing.T) {
	forBothKinds(t, func(t *testing.T, kind Kind) {
		p := newProject(t, kind, "echo secret >key")
		p.run("echo 1 >a")
		p.settings.Hide = []string{"key"}
		p.reopen()
		require.Equal(t, "a\n", p.run("ls"))
		require.Equal(t, []string{"added a"}, p.apply())
	})
}

func TestDiffShowsEveryKindOfChange(t *testing.T) {
	forBothKinds(t, func(t *testing.T, kind Kind) {
		p := newProject(t, kind, `printf '\0a' >binary; echo moved >from; ln -s a link; echo 1 >script; printf 'a\nb\n' >text; mkdir was`)
		p.run(`printf '\0b' >binary; mv from to; ln -sf b link; chmod +x script; printf 'a\nc' >text; rmdir was; mkdir empty
			dd if=/dev/null of=huge bs=1 seek=20000000 2>/dev/null`)
		require.Equal(t, `# added folder empty, mode 755
# deleted folder was
diff --git a/binary b/binary
Binary files a/binary and b/binary differ
diff --git a/huge b/huge
new file mode 100644
Files /dev/null and b/huge are too large to show (0 and 20000000 bytes)
diff --git a/link b/link
--- a/link
+++ b/link
@@ -1 +1 @@
-a
\ No newline at end of file
+b
\ No newline at end of file
diff --git a/script b/script
old mode 100644
new mode 100755
diff --git a/text b/text
--- a/text
+++ b/text
@@ -1,2 +1,2 @@
 a
-b
+c
\ No newline at end of file
diff --git a/from b/to
similarity index 100%
rename from from
rename to to
`, p.diff())
	})
}
