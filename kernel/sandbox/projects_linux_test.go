package sandbox

import (
	"archive/zip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/kernel/stage"
)

func (f *fixture) stage(box *Sandbox) *stage.Stage {
	require.NoError(f, box.Quiesce())
	st, err := box.Stage()
	require.NoError(f, err)
	return st
}

func (f *fixture) changed(box *Sandbox) (paths []string) {
	changes, err := f.stage(box).Changes()
	require.NoError(f, err)
	for _, change := range changes {
		paths = append(paths, change.Path)
	}
	return paths
}

func TestGoTestsUseTheHostsModules(t *testing.T) {
	t.Parallel()
	cache := t.TempDir() // shared by the tiers, which saves compiling twice
	seedGoCache(t, filepath.Join(cache, "commands/go-build"))
	confined(t, func(f *fixture) {
		f.needs("go")
		f.CacheDir = cache
		const versions, module = "../go/pkg/mod/cache/download/example.com/dep/@v/", "module example.com/dep\n"
		f.write(versions+"v1.0.0.mod", module)
		f.write(versions+"v1.0.0.info", `{"Version":"v1.0.0"}`)
		file, err := os.Create(filepath.Join(f.Workspace, versions, "v1.0.0.zip"))
		require.NoError(f, err)
		archive := zip.NewWriter(file)
		for name, content := range map[string]string{"go.mod": module, "dep.go": "package dep\nconst Answer = 42\n"} {
			entry, err := archive.Create("example.com/dep@v1.0.0/" + name)
			require.NoError(f, err)
			_, err = io.WriteString(entry, content)
			require.NoError(f, err)
		}
		require.NoError(f, archive.Close())
		require.NoError(f, file.Close())
		f.write("go.mod", "module app\n\ngo 1.21\n\nrequire example.com/dep v1.0.0\n")
		f.write("app_test.go", `package app
import ("testing"; "example.com/dep")
func TestAnswer(t *testing.T) { if dep.Answer != 42 { t.Fail() } }`)

		box := f.open()
		assert.Contains(f, f.passes(box, "go mod tidy; go test -vet=off"), "PASS")
		assert.Equal(f, []string{"go.sum"}, f.changed(box))
		assert.DirExists(f, filepath.Join(cache, "commands/go/pkg/mod/example.com/dep@v1.0.0"))
		assert.NoDirExists(f, filepath.Join(f.home, "go/pkg/mod/example.com"))
	})
}

func TestPythonTestsLeaveNoBytecode(t *testing.T) {
	confined(t, func(f *fixture) {
		f.needs("python3")
		f.write("calc.py", "def double(x): return 2 * x\n")
		f.write("test_calc.py", "import calc, unittest\nclass T(unittest.TestCase):\n  def test(self): self.assertEqual(4, calc.double(2))\n")
		box := f.open()
		assert.Contains(f, f.passes(box, "python3 -m unittest"), "Ran 1 test")
		assert.Empty(f, f.changed(box))
	})
}

func TestNpmTestsRun(t *testing.T) {
	confined(t, func(f *fixture) {
		f.needs("npm")
		f.write("package.json", `{"scripts": {"test": "node check.js"}}`)
		f.write("check.js", `console.log("sum", require("dep") + 1)`)
		f.write("node_modules/dep/index.js", "module.exports = 41")
		box := f.open()
		assert.Contains(f, f.passes(box, "npm test"), "sum 42")
		assert.Empty(f, f.changed(box))
	})
}

func TestToolchainsUnderHomeWorkWithoutTheirNeighbours(t *testing.T) {
	confined(t, func(f *fixture) {
		f.Workspace = filepath.Join(f.home, "project") // PATH cannot hold a colon.
		reads := func(program, data string) string {
			return f.write("../"+program, fmt.Sprintf("#!/bin/sh\ncat %q\n", f.write("../"+data, filepath.Base(program)+" ")))
		}
		for _, program := range []string{
			reads(".pyenv/shims/snake", ".pyenv/versions/3/lib/data"),
			reads(".nvm/versions/node/v22/bin/knot", ".nvm/versions/node/v22/lib/node_modules/data"),
			reads(".cargo/bin/crab", ".rustup/toolchains/data"),
			reads("sdk/go/bin/gopher", "sdk/go/pkg/tool/data"),
			reads(".local/bin/local", ".local/lib/data"),
		} {
			f.prependPath(filepath.Dir(program))
		}
		linked := reads(".local/share/pipx/venvs/linked/bin/linked", ".local/share/pipx/venvs/linked/pyvenv.cfg")
		require.NoError(f, os.Symlink(linked, filepath.Join(f.home, ".local/bin/linked")))
		f.prependPath(filepath.Dir(f.write(".venv/bin/own", "#!/bin/sh\necho own\n")))
		f.prependPath(f.home)
		var secrets string
		for _, name := range []string{".cargo/credentials.toml", ".nvm/versions/node/v22/etc/npmrc", ".local/share/keyrings/login", ".npmrc"} {
			secrets += " " + f.write("../"+name, "planted")
		}
		f.onHost("chmod -R go= ~")

		box := f.open()
		assert.Equal(f, "snake knot crab gopher local linked own\n", f.passes(box, "snake; knot; crab; gopher; env local; linked; own"))
		assert.NotContains(f, f.fails(box, "cat"+secrets), "planted")
		f.fails(box, "touch "+f.home+"/.cargo/bin/new")
	})
}

func TestTheHostsCratesAndJarsAreReadable(t *testing.T) {
	f := fixtureIn(t, Namespaces)
	f.write("../.cargo/registry/crate", "crate ")
	f.write("../.m2/repository/jar", "jar")
	secrets := f.write("../.cargo/credentials.toml", "planted") + " " + f.write("../.m2/settings.xml", "planted")
	box := f.open()
	assert.Equal(t, "crate jar", f.passes(box, "touch $CARGO_HOME/.package-cache; cat $CARGO_HOME/registry/crate ${MAVEN_OPTS##*tail=}/jar"))
	assert.NotContains(t, f.fails(box, "cat "+secrets), "planted")
}

func TestCachesOutliveTheJail(t *testing.T) {
	everyTier(t, func(f *fixture) {
		box := f.open()
		f.passes(box, "echo kept >$XDG_CACHE_HOME/entry; touch ~/scratch $TMPDIR/scratch")
		require.NoError(f, box.Close())
		assert.Equal(f, "kept\n", f.passes(f.open(), "cat $XDG_CACHE_HOME/entry; test ! -e $TMPDIR/scratch"))
	})
}

func TestTheStageIsAnOverlayAtTheWorkspacesPath(t *testing.T) {
	f := fixtureIn(t, Namespaces)
	f.needs("python3")
	f.write("old/file", "")
	f.write("doomed/file", "")
	box := f.open()
	assert.Equal(t, f.Workspace+"\n", f.passes(box, "rm -rf doomed; pwd"))
	const rename = `python3 -c 'import os; os.rename("old", "new")'`
	assert.Contains(t, f.exec(box, rename).Hint, "mv DIR DIR.tmp && mv DIR.tmp DIR")
	f.passes(box, "mv old old.tmp && mv old.tmp old; "+rename)
	assert.Equal(t, stage.Overlay, f.stage(box).Kind())
	assert.Equal(t, "new\n", f.passes(box, "ls"))
}

func TestRootWorksInAnybodysWorkspace(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can give files away")
	}
	for name, owners := range map[string]string{"one owner": "chown -R 1234:1235 .", "several": "chown -R 1234:1235 .; chown -R 77:78 src"} {
		t.Run(name, func(t *testing.T) {
			confined(t, func(f *fixture) {
				f.initRepository(".")
				f.write("src/.env", "planted")
				f.onHost("chmod -R go= .; " + owners)
				box := f.open()
				require.NoError(f, box.WithFiles(f.Context(), func(root *os.Root) error { return root.WriteFile("src/new", nil, 0o600) }))
				assert.Equal(f, "A \"B\" C abc@example.com\n", f.passes(box, "echo x >src/new; "+commitAndShow))
				assert.Equal(f, []string{"src/file", "src/new"},
					slices.DeleteFunc(f.changed(box), func(path string) bool { return strings.HasPrefix(path, ".git") }))
				assert.Equal(f, f.Isolation == Namespaces && name == "one owner", f.stage(box).Kind() == stage.Overlay)
			})
		})
	}
}

func TestAWorkspaceMayLieBehindAFolderThatCommandsCannotEnter(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can give files away")
	}
	f := fixtureIn(t, Namespaces)
	f.Read, f.Workspace = []string{f.root + "/shown"}, f.root+"/shown/closed/project"
	f.write("../secret", "planted")
	f.write("file", "content")
	f.onHost("chown 1234 ..; chmod 700 ..")
	assert.Equal(t, "project\ncontent", f.passes(f.open(), `ls ..; cat "$PWD/file"`))
}

// An overlay's upper folder cannot lie on an overlay, which a container's own files are.
func TestAnOverlayThatCannotBeMountedGivesWayToACopy(t *testing.T) {
	if !onAnOverlay(t) {
		return
	}
	f := fixtureIn(t, Namespaces)
	f.write("file", "one\n")
	box := f.open()
	require.NoError(t, box.WithFiles(t.Context(), func(root *os.Root) error { return root.WriteFile("new", nil, 0o600) }))
	assert.Equal(t, f.Workspace+"\n", f.passes(box, "echo two | tee -a file new >$XDG_CACHE_HOME/entry; pwd"))
	assert.Equal(t, stage.Copy, f.stage(box).Kind())
	assert.Equal(t, []string{"file", "new"}, f.changed(box))
}
