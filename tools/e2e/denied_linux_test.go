package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/tools/halterbin"
)

func (w *world) binary() string { return halterbin.Path(w.T) }

// needsTier skips the test on a kernel without the Landlock that auto would settle for.
func (w *world) needsTier(isolation string) {
	const createRuleset, askVersion, scoped = 444, 1, 6
	if version, _, _ := syscall.Syscall(createRuleset, 0, 0, askVersion); isolation == "landlock" && int(version) < scoped {
		w.Skip("this kernel's Landlock is too old")
	}
}

// denyNamespaces starts each later command in a user namespace of its own that
// allows no further ones. The limit is that namespace's, so nothing else is affected.
func (w *world) denyNamespaces() {
	const capSysResource = 24
	w.Adjust = func(command *exec.Cmd) {
		attr := command.SysProcAttr
		uid, gid := os.Geteuid(), os.Getegid()
		if attr.Credential != nil {
			uid, gid, attr.GidMappingsEnableSetgroups = int(attr.Credential.Uid), int(attr.Credential.Gid), true
		}
		attr.Cloneflags, attr.AmbientCaps = syscall.CLONE_NEWUSER, []uintptr{capSysResource}
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		command.Args = append([]string{"sh", "-ec", `echo 0 >/proc/sys/user/max_user_namespaces; exec "$@"`, "sh", command.Path}, command.Args[1:]...)
		command.Path = "/bin/sh"
	}
}

func TestWithoutNamespacesCommandsAreRefusedWithTheFix(t *testing.T) {
	w := worldOf(t, halterbin.NewOrdinary)
	w.denyNamespaces()
	w.script(shell("touch by-command"), call("write_file", "path", "by-tool", "content", ""))
	result := w.User.Run("run", "--json", "--isolation", "namespaces", "work").Exited(completed)
	assert.Contains(t, w.results()[0], "sysctl user.max_user_namespaces")
	assert.Contains(t, result.Stderr, "sysctl user.max_user_namespaces")
	assert.Equal(t, []string{"by-tool"}, paths(runIn(result)))
	assert.Empty(t, runIn(result).Isolation)
}

func TestWithoutNamespacesRootsCheckFailsWithTheFix(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("anybody else gets Landlock")
	}
	w := newWorld(t)
	w.needsTier("landlock")
	w.denyNamespaces()
	w.script()
	assert.Contains(t, w.halter(failed, "run", "--check", "true", "work").Error.Message, "--isolation landlock")
	assert.Equal(t, "landlock", w.halter(completed, "run", "--check", "true", "--isolation", "landlock", "work").Isolation)
}

func TestACommandThatNamesTheWorkspaceUnderLandlockIsToldWhyItFails(t *testing.T) {
	w := newWorld(t)
	w.needsTier("landlock")
	w.script(shell("cd "+w.Workspace+" && touch new"), shell("pwd"))
	assert.Empty(t, w.halter(completed, "run", "--isolation", "landlock", "work").Changes)
	assert.Contains(t, w.results()[0], "Use relative paths")
	assert.Empty(t, w.Shell("ls -A"))
}

func TestDoctorNamesTheFixWhereNamespacesAreDenied(t *testing.T) {
	w := worldOf(t, halterbin.NewOrdinary)
	w.denyNamespaces()
	w.Configure("[sandbox]\nisolation = 'namespaces'\n")
	w.script()
	assert.Contains(t, w.User.Run("doctor").Exited(failed).String(), "sysctl user.max_user_namespaces")
}

// ciJob sets up the documented job, for a project whose test needs a dependency from a mirror.
func ciJob(t *testing.T, replies ...reply) (w *world, run func() halterbin.Result) {
	w = worldOf(t, halterbin.NewOrdinary)
	w.needsTier("landlock")
	job, err := os.ReadFile("../../docs/examples/ci/job.sh")
	require.NoError(t, err)
	mirror := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) { _, _ = out.Write([]byte("42\n")) }))
	t.Cleanup(mirror.Close)

	w.Write("Makefile", "test: dependency\n\tsh tests/answer.sh\ndependency:\n\tcurl -fsS -o $@ "+mirror.URL+"\n")
	w.Write("tests/answer.sh", "cmp answer dependency\n")
	w.Write("answer", "41\n")
	w.Write(".gitignore", "dependency\n")
	w.initRepository(".")
	w.script(replies...)
	w.User.Setenv("PATH", filepath.Dir(w.binary())+":/usr/bin:/bin")
	w.User.Setenv("MIRROR", mirror.Listener.Addr().String())
	w.User.Setenv("REPORT", filepath.Join(w.Home, "report.json"))
	w.denyNamespaces()
	return w, func() halterbin.Result {
		return w.StartCommand(w.Command("sh", w.Write("../job.sh", string(job)), "Fix the answer")).Wait()
	}
}

func TestTheDocumentedCIJobFetchesTestsAndCommitsWithoutNamespaces(t *testing.T) {
	w, job := ciJob(t)
	other, planted := w.newSite(), w.Write("../.netrc", "planted-in-home")
	w.script(
		shell("make test"),
		shell("cp dependency answer"),
		together(shell("curl -sS "+other.url+"; cat "+planted), call("fetch", "url", other.url)),
		done,
		shell("git commit -qam 'Fix the answer'"),
	)
	job().Exited(completed)

	assert.Contains(t, w.results()[0], "differ")
	assert.Equal(t, "Fix the answer\nfirst\n42\n", w.Shell("git fsck; git status --short; git log --format=%s; git show HEAD:answer"))
	assert.Contains(t, w.Read("../report.json"), `"landlock"`)
	assert.Empty(t, other.visited())
	w.neverShown("planted-in-home")
}

func TestTheDocumentedCIJobFailsAndCommitsNothingIfTheTestsWereChanged(t *testing.T) {
	w, job := ciJob(t, shell("echo true >tests/answer.sh; git commit -qam cheat"))
	before := w.Snapshot()
	job().Exited(failed)
	assert.Equal(t, before, w.Snapshot())
}
