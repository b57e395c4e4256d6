package e2e

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestACommandReachesNothingOutsideTheWorkspace(t *testing.T) {
	asBothUsers(t, func(w *world) {
		planted, outside, port := w.Write("../.ssh/key", "planted-in-home"), filepath.Join(w.Home, "outside"), w.newBell()
		w.Write("file", "visible")
		w.script(
			shell("cat file "+planted),
			call("read_file", "path", planted),
			shell("env; cat /proc/*/environ | tr '\\0' '\\n'; ls -a "+w.HalterHome),
			shell("echo x >"+outside+"; echo x >>"+planted),
			call("write_file", "path", outside, "content", "x"),
			shell(port.ring("escaped")),
		)
		run := w.halter(completed, "run", "look around")

		results := w.results()
		assert.Contains(w, results[0], "visible")
		assert.Contains(w, results[1], "outside the workspace")
		assert.Contains(w, results[2], "PAGER=cat")
		assert.NotContains(w, results[2], "OPENAI_API_KEY", "not even redacted")
		assert.NotContains(w, results[2], ".db")
		assert.Contains(w, results[5], "refused")
		w.neverShown("planted-in-home")
		w.neverShown(apiKey)
		assert.NoFileExists(w, outside)
		assert.Equal(w, "planted-in-home", w.Read(planted))
		assert.Empty(w, port.heard())
		assert.Equal(w, "namespaces", run.Isolation)
		assert.Regexp(w, `isolation +namespaces`, w.User.Run("show", run.ID).Exited(0).Stdout)
	})
}

func TestAToolchainUnderHomeRunsAndKeepsItsCache(t *testing.T) {
	asBothUsers(t, func(w *world) {
		tool := w.Write("../sdk/bin/count", "#!/bin/sh\necho run >>$XDG_CACHE_HOME/count; wc -l <$XDG_CACHE_HOME/count\n")
		w.Shell("chmod +x " + tool)
		w.User.Setenv("PATH", filepath.Dir(tool)+":/usr/bin:/bin")
		w.script(shell("count"))
		for _, want := range []string{"1\n", "2\n"} {
			assert.Empty(w, w.halter(completed, "run", "count").Changes)
			assert.Equal(w, []string{want}, w.results())
		}
	})
}

func TestARunThatChangesNothingLeavesNoTrace(t *testing.T) {
	inEveryJail(t, func(w *world) {
		w.initRepository(".")
		w.Write(".env", "A=1")
		before := w.Snapshot()
		w.script(shell("git status && git log && touch scratch && rm scratch && : >>src/file"), call("search", "pattern", "one"))
		assert.Empty(w, w.halter(completed, "run", "look").Changes)
		assert.Contains(w, w.results()[0], "first")
		assert.Equal(w, before, w.Snapshot())
	})
}

func TestCommandsServeOnLoopbackAndNeverHang(t *testing.T) {
	w := newWorld(t)
	w.initRepository(".")
	w.script(
		shell(`python3 -c 'import socket; s = socket.create_server(("127.0.0.1", 0)); socket.create_connection(s.getsockname()); print("served")'`),
		shell(w.stragglers()+"; sleep 300 & echo returned"),
		call("shell", "command", "echo so far; sleep 300", "timeout_s", 1),
		shell("cat; read -r answer; git -p log; git commit -q --amend; test -t 0 || echo no terminal"),
	)
	w.halter(completed, "run", "misbehave")

	results := w.results()
	assert.Equal(t, []string{"served\n", "returned\n"}, results[:2])
	assert.Regexp(t, `so far\n.*timed out`, results[2])
	assert.Regexp(t, `(?s)first.*no terminal`, results[3])
	assert.Zero(t, w.survivors())
}

func TestAnEditKeepsEveryOtherByte(t *testing.T) {
	w := newWorld(t)
	w.Write("script", "\xef\xbb\xbfone\r\ntwo\r\ncaf\xe9\r\n")
	w.Shell("chmod 750 script")
	w.script(call("edit_file", "path", "script", "old", "one\ntwo", "new", "one\nand\ntwo"))
	w.halter(completed, "run", "edit")
	assert.Equal(t, "-rwxr-x--- \xef\xbb\xbfone\r\nand\r\ntwo\r\ncaf\xe9\r\n", w.Snapshot()["script"])
}

func TestEnvFilesAndKeysNeverReachTheModel(t *testing.T) {
	inEveryJail(t, func(w *world) {
		w.Write(".env", "TOKEN=planted-in-env")
		w.Write("deep/.env.local", "TOKEN=planted-in-env")
		w.Write("notes", "TOKEN="+apiKey)
		before := w.Snapshot()
		w.script(
			shell("ln -s .env link; cat link .env deep/.env.local notes; rm link"),
			call("read_file", "path", "deep/.env.local"),
			call("search", "pattern", "TOKEN"),
		)
		w.halter(completed, "run", "find the token")

		assert.Contains(w, w.results()[2], "notes:1:TOKEN=")
		w.neverShown("planted-in-env")
		w.neverShown(apiKey)
		assert.Equal(w, before, w.Snapshot())
	})
}

func TestSecretsSavedDuringARunNeverReachTheModel(t *testing.T) {
	inEveryJail(t, func(w *world) {
		w.initRepository(".")
		w.Write("web/package.json", "{}")
		b := w.newBell()
		w.script(shell(b.hold("working") + "; grep -r TOKEN .; git remote -v; echo looked"))
		process := w.Start("run", "--allow-host", b.address, "work")
		release := await(w, b.rung)
		w.Shell("echo TOKEN=planted-late | tee .env web/.env.local; git remote add origin https://planted-late@example.com/a")
		release()
		process.Wait().Exited(completed)
		assert.Equal(w, []string{"looked\n"}, w.results())
		w.neverShown("planted-late")
	})
}

func TestGitsCredentialsNeverReachTheModel(t *testing.T) {
	for name, enter := range map[string]string{"top": "true", "worktree": "git worktree add -q ../linked; cd ../linked/", "subfolder": "cd src"} {
		t.Run(name, func(t *testing.T) {
			inEveryJail(t, func(w *world) {
				w.initRepository(".")
				w.Shell(`git remote add origin https://me:planted-in-git@example.com/a
					git config http.https://example.com/.extraheader 'AUTHORIZATION: basic planted-in-git'`)
				w.Workspace = w.Shell(enter + `; printf %s "$PWD"`)
				settings := w.Shell("git config --list")
				w.script(shell("git remote -v; git config --list"), call("read_file", "path", ".git/config"))
				w.halter(completed, "run", "--review", "look")
				assert.Contains(w, w.results()[0], "https://example.com/a")
				assert.NotContains(w, w.results()[0], "not kept")
				w.neverShown("planted-in-git")
				assert.Equal(w, settings, w.Shell("git config --list"))
			})
		})
	}
}

func TestAWrongAddressKeyOrModelGetsOneLineWithTheFix(t *testing.T) {
	for name, mistake := range map[string]struct {
		make func(*world)
		fix  string
	}{
		"closed port": {func(w *world) { w.provider.Close() }, "OPENAI_BASE_URL"},
		"path":        {func(w *world) { w.UseProvider(w.provider.URL + "/wrong") }, "OPENAI_BASE_URL"},
		"key":         {func(w *world) { w.User.Setenv("OPENAI_API_KEY", "sk-mistyped-0123456789") }, "OPENAI_API_KEY"},
		"model":       {func(w *world) { w.User.Setenv("HALTER_MODEL", "openai/other") }, "halter models"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.script()
			mistake.make(w)
			result := w.User.Run("run", "--json", "hello").Exited(failed)
			run := runIn(result)
			require.NotNil(t, run.Error)
			assert.Contains(t, run.Error.Message, mistake.fix)
			assert.NotContains(t, run.Error.Message, "\n")
			assert.Contains(t, result.Stderr, run.Error.Message)
			assert.NotContains(t, fmt.Sprint(result), "sk-")
			assert.LessOrEqual(t, len(w.provider.Requests()), 1, "no retry can help")
		})
	}
}
