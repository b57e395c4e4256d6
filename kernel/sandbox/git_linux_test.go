package sandbox

import (
	"cmp"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (f *fixture) initRepository(dir string) {
	f.needs("git")
	f.write("../.gitconfig", "[user]\nname = \"A \\\"B\\\" C\"\nemail = abc@example.com\n[github]\ntoken = planted\n")
	f.write(filepath.Join(dir, "src/file"), "one\n")
	f.onHost("cd " + dir + "; git init -q; git add .; git commit -qm first")
}

const commitAndShow = "echo two >>src/file; git diff | grep -q '^+two'; git commit -qam second; git log -1 --format='%an %ae'"

func TestGitCommitsAsTheUser(t *testing.T) {
	everyTier(t, func(f *fixture) {
		f.initRepository(".")
		box := f.open()
		assert.Equal(f, "A \"B\" C abc@example.com\n", f.passes(box, commitAndShow))
		assert.NotContains(f, f.passes(box, "git config --list"), "planted")
		assert.Equal(f, "first\n", f.onHost("git log --format=%s"))
	})
}

func TestGitCommitsInAWorktree(t *testing.T) {
	everyTier(t, func(f *fixture) {
		f.initRepository("../main")
		f.onHost(`git -C ../main worktree add -q -b topic "$PWD"`)
		box := f.open()
		assert.Equal(f, "A \"B\" C abc@example.com\n", f.passes(box, commitAndShow))
		assert.Contains(f, strings.Join(box.Losses("", 0), ""), "commits")
		f.exec(box, `git config core.pager planted; touch "$(git rev-parse --git-common-dir)/hooks/pre-commit"`)
		require.NoError(f, box.Quiesce())
		assert.Equal(f, "second\nfirst\n", f.passes(box, "git log --format=%s"))
		assert.Equal(f, "first\n", f.onHost("git log --format=%s"))
		assert.NotContains(f, f.onHost("git config --local --list"), "planted")
		assert.NoFileExists(f, filepath.Join(f.home, "main/.git/hooks/pre-commit"))
		assert.Equal(f, []string{"src/file"}, f.changed(box))
	})
}

func TestGitCommitsInASubmodule(t *testing.T) {
	everyTier(t, func(f *fixture) {
		f.initRepository("../library")
		f.onHost("git init -q; git -c protocol.file.allow=always submodule -q add ~/library")
		f.Workspace = filepath.Join(f.Workspace, "library")
		box := f.open()
		f.passes(box, commitAndShow)
		assert.Equal(f, "first\n", f.onHost("git log --format=%s"))
		assert.Equal(f, []string{"src/file"}, f.changed(box))
	})
}

func TestGitWorksInASubfolder(t *testing.T) {
	for name, prepare := range map[string]string{"of a repository": "true", "of a worktree": "git worktree add -q ../linked; cd ../linked"} {
		t.Run(name, func(t *testing.T) {
			everyTier(t, func(f *fixture) {
				f.write("../top/.gitignore", "*.log\n")
				f.write("../top/deep/part/src/file", "one\n")
				f.initRepository("../top")
				f.Workspace = strings.TrimSpace(f.onHost("cd ../top; "+prepare+"; echo planted >src/file; pwd")) + "/deep/part"
				box := f.open()
				assert.Equal(f, "?? new\nfirst\n", f.passes(box, "touch new build.log; git status --short; git log --format=%s"))
				assert.Empty(f, box.Losses("", 0))
				f.passes(box, commitAndShow)
				assert.Contains(f, strings.Join(box.Losses("", 0), ""), "commits")
				assert.Empty(f, box.Losses("", 0))

				require.NoError(f, box.Close())
				box = f.open()
				assert.Equal(f, "deep/part/src/file\n", f.passes(box, "git diff --name-only HEAD~"))
				assert.NotContains(f, f.exec(box, "cat ../../src/file").Output, "planted")
				assert.Equal(f, " M ../../src/file\nfirst\n", f.onHost("git status --short; git log --format=%s"))
				assert.Equal(f, []string{"build.log", "new", "src/file"}, f.changed(box))
			})
		})
	}
}

func TestARepositoryAboveTheWorkspaceIsShownOnlyIfItIsTheProjects(t *testing.T) {
	for name, prepare := range map[string]func(*fixture){
		"the home folder": func(f *fixture) { f.write("file", ""); f.initRepository("..") },
		"tracking nothing there": func(f *fixture) {
			f.initRepository(".")
			f.Workspace = filepath.Dir(f.write("untracked/file", ""))
		},
		"hidden": func(f *fixture) {
			f.initRepository(".")
			f.Hide, f.Workspace = []string{f.Workspace + "/.git"}, f.Workspace+"/src"
		},
	} {
		t.Run(name, func(t *testing.T) {
			confined(t, func(f *fixture) {
				prepare(f)
				assert.Contains(f, f.fails(f.open(), "git log"), "not a git repository")
			})
		})
	}
}

func TestWhatNoApplyCarriesOverIsPointedOutOnce(t *testing.T) {
	everyTier(t, func(f *fixture) {
		f.initRepository(".")
		f.Hide = []string{"*.pem"}
		box := f.open()
		losses := func(script string) string {
			f.passes(box, script)
			return strings.Join(box.Losses(script, 0), "")
		}
		assert.Empty(f, losses(commitAndShow+"; touch .env.example; git init -q nested"))
		assert.Contains(f, losses("touch src/.env key.pem"), "key.pem, src/.env")
		assert.Empty(f, losses("ls"))
		assert.Contains(f, losses("git remote add origin elsewhere; echo true >.git/hooks/pre-push"), "to .git/config, .git/hooks/pre-push stays")
		assert.Empty(f, losses("mkdir many; touch many/{1..300}"))
		assert.Contains(f, losses("touch many/.env"), "many/.env", "also in a large stage")
	})
}

func TestAGitFileCannotNameJustAnyFolder(t *testing.T) {
	confined(t, func(f *fixture) {
		f.initRepository("../other")
		f.write(".git", "gitdir: ../other/.git\n")
		f.fails(f.open(), "cat "+f.home+"/other/.git/HEAD")
	})
}

func TestALinkInTheGitFolderLeadsNowhere(t *testing.T) {
	for _, name := range []string{"shallow", "hooks", "objects"} {
		confined(t, func(f *fixture) {
			f.initRepository(".")
			f.write("../private/file", "planted")
			target := map[string]string{"shallow": "/private/file"}[name]
			f.onHost("cp -r .git/objects/. ../private; rm -rf .git/" + name + "; ln -s " + f.home + cmp.Or(target, "/private") + " .git/" + name)
			f.Workspace += "/src"
			assert.NotContains(f, f.exec(f.open(), "cat ../.git/shallow ../.git/hooks/file /run/halter/objects/file "+f.home+"/private/file").Output, "planted")
		})
	}
}
