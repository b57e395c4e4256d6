package stage

import (
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	repository = "git init -q -b main; echo 1 >a; git add a; git commit -qm first\n"
	commit     = "echo 2 >a; git commit -qam second\n"
	// refreshIndex makes git rewrite its index with the same meaning.
	refreshIndex = "touch -t 200101010000 a; git status >/dev/null\n"
)

func TestGitIsLeftAloneUnlessARefMoved(t *testing.T) {
	forBothKinds(t, func(t *testing.T, kind Kind) {
		p := newProject(t, kind, repository)
		before := snapshot(t, p.workspace+"/.git")
		p.run(refreshIndex + "git diff")
		require.Empty(t, p.changes())
		p.run("echo 2 >b; git add b; git config core.pager mine")
		require.Equal(t, []string{"added b"}, p.apply())
		require.Equal(t, before, snapshot(t, p.workspace+"/.git"))
	})
}

func TestACommitIsOneChangeAndBringsNoHooksOrConfiguration(t *testing.T) {
	forBothKinds(t, func(t *testing.T, kind Kind) {
		p := newProject(t, kind, repository)
		before := p.snapshot()
		p.run(commit + `git branch hooks; git gc -q; git config core.pager mine; cd .git; mkdir -p hooks info rebase-merge
			echo mine | tee hooks/pre-commit commondir info/attributes objects/info/alternates rebase-merge/git-rebase-todo index.lock
			ln -s /tmp refs/link`)
		require.Contains(t, p.diff(), "# modified git repository .git\ndiff --git a/a b/a\n")
		require.Equal(t, []string{"modified .git", "modified a"}, p.apply())
		for name, content := range p.snapshot() {
			if content != before[name] {
				require.NotContains(t, content, "mine", name)
			}
		}
		require.NotContains(t, p.snapshot(), ".git/refs/link")
		require.Equal(t, "second\nfirst\n", p.user("git log --format=%s hooks --; git status --short; git fsck"))
	})
}

func TestANewRepositoryGetsAPlainConfiguration(t *testing.T) {
	forBothKinds(t, func(t *testing.T, kind Kind) {
		p := newProject(t, kind, "")
		p.run("git init -q empty; git init -q --object-format=sha256; echo 1 >a; git add a; git commit -qm first; git config alias.x mine")
		require.Equal(t, []string{"added .git", "added a", "added empty/.git"}, p.apply())
		require.Equal(t, "first\n", p.user("git log --format=%s; git -C empty status --short"))
		require.NotContains(t, p.user("cat .git/config"), "mine")
		require.NoDirExists(t, p.workspace+"/.git/hooks")
		p.undo()
		require.Empty(t, p.snapshot())
	})
}

func TestNoOtherFolderBecomesAConfiguredRepository(t *testing.T) {
	forBothKinds(t, func(t *testing.T, kind Kind) {
		p := newProject(t, kind, "mkdir plain; echo 1 >plain/config")
		p.run(`git init -q --bare bare; git init -q --separate-git-dir store linked; mkdir alias; ln -s ../store alias/.git
			cp bare/HEAD plain/HEAD; mkdir -p upper/.GIT; echo 1 >upper/.GIT/config; mkdir app; echo 1 >app/config`)
		p.apply()
		for _, name := range []string{"bare/config", "bare/hooks", "store/config", "linked/.git", "alias/.git", "plain/HEAD", "upper/.GIT"} {
			require.NotContains(t, p.snapshot(), name)
		}
		require.FileExists(t, p.workspace+"/app/config")
	})
}

func TestNestedRepositoriesAndSubmodules(t *testing.T) {
	forBothKinds(t, func(t *testing.T, kind Kind) {
		p := newProject(t, kind, repository+"mkdir nested; (cd nested;"+repository+"); git -c protocol.file.allow=always submodule -q add ./nested sub")
		before := p.snapshot()
		p.run("rm -rf nested; cd sub; git config core.pager mine;" + commit)
		require.Equal(t, []string{"modified .git", "deleted nested/.git", "deleted nested/a", "modified sub/a"}, p.apply())
		require.Equal(t, "second\nfirst\n", p.user("cd sub; git log --format=%s; git status --short"))
		require.Equal(t, before[".git/modules/sub/config"], p.snapshot()[".git/modules/sub/config"])
		require.NoDirExists(t, p.workspace+"/nested")
		p.undo()
		require.Subset(t, p.snapshot(), before)
	})
}

func TestTheUsersGitStatusIsNoConflictButTheirWorkIs(t *testing.T) {
	forBothKinds(t, func(t *testing.T, kind Kind) {
		for _, work := range []string{"echo 1 >c; git add c", "git commit -q --allow-empty -m mine"} {
			p := newProject(t, kind, repository)
			p.run(commit)
			p.user(work)
			p.refuses(p.Apply, ".git")
		}
		p := newProject(t, kind, repository)
		p.run("echo 1 >b; git add b; git commit -qm second")
		p.user(refreshIndex)
		require.Equal(t, []string{"modified .git", "added b"}, p.apply())
	})
}

func TestUndoKeepsGitsIndexAndObjectsSound(t *testing.T) {
	p := newProject(t, Copy, repository+"echo 1 >staged; git add staged")
	p.run(commit)
	p.apply()
	p.user("git branch keep; echo 1 >c; git add c")
	p.refuses(Undo, ".git")

	p.user("git rm -qf c;" + refreshIndex)
	p.undo()
	require.Equal(t, "A  staged\nfirst\nsecond\nfirst\n", p.user("git status --short; git log --format=%s; git log --format=%s keep; git fsck --no-dangling"))
}

func TestAskingGitWhatIsTrackedRunsNothingOfTheWorkspace(t *testing.T) {
	p := newProject(t, Copy, repository+`echo 1 >.env; git add .env; git config core.fsmonitor "touch $PWD/ran; false"`)
	require.False(t, p.Hidden(".env"))
	require.NoFileExists(t, p.workspace+"/ran")
	p.user("git ls-files")
	require.FileExists(t, p.workspace+"/ran", "plain git does run it")
}

func TestACommitCannotMakeGitTrackAHiddenFile(t *testing.T) {
	forBothKinds(t, func(t *testing.T, kind Kind) {
		for _, setup := range []string{"", repository} {
			p := newProject(t, kind, setup+"mkdir app; echo secret >app/.env")
			p.run("git init -q; echo stand-in >app/.env; echo 1 >b; git add -A; git commit -qm second")
			p.refuses(p.Apply, "app/.env")
			p.run("git rm -q app/.env; git commit -q --amend -m second")
			require.Equal(t, "added b", p.apply()[1])
			require.True(t, p.Hidden("app/.env"))
		}
	})
}

func TestCredentialsLeaveAGitConfiguration(t *testing.T) {
	for config, want := range map[string]string{
		"\turl = https://me:p@ss@example.com/a@b\n":             "\turl = https://example.com/a@b\n",
		"[url \"HTTPS://token@example.com/\"]\n":                "[url \"HTTPS://example.com/\"]\n",
		"[http]\n\textraHeader = AUTHORIZATION: \\\n basic x\n": "[http]\n\n",
		"[credential] helper=\"!echo password=x\"\r\n[a]\r\n":   "[credential]\n[a]\r\n",
		"# oauth-token = x\n\tproxy = me:x@example.com\n":       "\n\n",
		"url = ssh://git@example.com/a\nemail = a@example.com":  "url = ssh://git@example.com/a\nemail = a@example.com",
	} {
		require.Equal(t, want, string(WithoutCredentials([]byte(config))))
	}
}

func TestCommandsSeeNoCredentialsOfAnyRepository(t *testing.T) {
	forBothKinds(t, func(t *testing.T, kind Kind) {
		p := newProject(t, kind, `git init -q; git remote add origin https://me:planted@example.com/a; git init -q deep/nested
			mkdir -p .git/modules/m; cp .git/config .git/modules/m; git -C deep/nested config http.extraheader planted`)
		config := p.user("cat .git/config")
		require.Equal(t, "https://example.com/a\n", p.run("! grep -r planted .; git remote get-url origin; git commit -q --allow-empty -m first"))
		lost, _ := p.LeftOut()
		require.Empty(t, lost)
		require.Equal(t, []string{"modified .git"}, p.apply())
		require.Equal(t, config, p.user("cat .git/config"))
	})
}
