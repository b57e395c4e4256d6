package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/halter-run/halter/kernel/jail"
	"github.com/halter-run/halter/kernel/stage"
)

const (
	// ordinaryUser is whom the tests run as for a second time when they were started by root.
	ordinaryUser = 54321
	// roleVariable tells a copy of the test binary what it is for.
	roleVariable = "SANDBOX_TEST_ROLE"
)

func TestMain(m *testing.M) {
	jail.Main()
	switch os.Getenv(roleVariable) {
	case "greeter":
		fmt.Print("hello from our own binary")
		os.Exit(0)
	case "host":
		playHost()
	}
	os.Exit(m.Run())
}

// fixture is a user's machine in a temporary folder.
type fixture struct {
	*testing.T
	Config
	root, home string
}

func newFixture(t *testing.T, isolation Isolation) *fixture {
	root := realPath(t.TempDir())
	f := &fixture{T: t, root: root, home: filepath.Join(root, "home"), Config: configIn(root, isolation)}
	require.NoError(t, os.MkdirAll(f.Workspace, 0o755))
	require.NoError(t, os.Chmod(f.home, 0o700))
	t.Cleanup(func() {
		if st, err := stage.Open(f.StageDir, f.Workspace, stage.Options{}); err == nil {
			require.NoError(t, st.Discard()) // An overlay leaves folders that RemoveAll cannot open.
		}
	})
	return f
}

func configIn(root string, isolation Isolation) Config {
	home := filepath.Join(root, "home")
	state := filepath.Join(home, ".local", "state", "halter")
	return Config{
		Workspace: filepath.Join(home, "my: project, 2"),
		StageDir:  filepath.Join(state, "stage"),
		CacheDir:  filepath.Join(state, "cache"),
		State:     []string{state},
		Isolation: isolation,
		Environ:   []string{"HOME=" + home, "PATH=" + systemPath, "OPENAI_API_KEY=sk-planted"},
	}
}

// inTiers runs test in each of the tiers that this machine offers.
func inTiers(t *testing.T, test func(*fixture), tiers ...Isolation) {
	for _, tier := range tiers {
		t.Run(string(tier), func(t *testing.T) { test(fixtureIn(t, tier)) })
	}
}

func fixtureIn(t *testing.T, tier Isolation) *fixture {
	_, err := Probe(t.Context(), tier)
	if err != nil && strings.Contains(err.Error(), jail.ErrUnavailable.Error()) {
		t.Skip(err)
	}
	require.NoError(t, err)
	return newFixture(t, tier)
}

func confined(t *testing.T, test func(*fixture))  { inTiers(t, test, Namespaces, Landlock) }
func everyTier(t *testing.T, test func(*fixture)) { inTiers(t, test, Namespaces, Landlock, None) }

func (f *fixture) open() *Sandbox {
	box := New(f.Config)
	f.Cleanup(func() { require.NoError(f, box.Close()) })
	return box
}

// write makes a file, relative to the workspace, and returns its path.
func (f *fixture) write(name, content string) string {
	path := filepath.Join(f.Workspace, name)
	require.NoError(f, os.MkdirAll(filepath.Dir(path), 0o755))
	mode := os.FileMode(0o644)
	if strings.HasPrefix(content, "#!") {
		mode = 0o755
	}
	require.NoError(f, os.WriteFile(path, []byte(content), mode))
	return path
}

// onHost runs a script in the workspace, outside the sandbox.
func (f *fixture) onHost(script string) string {
	command := exec.Command("bash", "-ec", script)
	command.Dir, command.Env = f.Workspace, f.Environ
	output, err := command.CombinedOutput()
	require.NoError(f, err, "%s", output)
	return string(output)
}

func (f *fixture) exec(box *Sandbox, script string) Result {
	f.Helper()
	result, err := box.Exec(f.Context(), Command{Script: script})
	require.NoError(f, err)
	return result
}

func (f *fixture) passes(box *Sandbox, script string) string {
	f.Helper()
	result := f.exec(box, "set -e\n"+script)
	require.Zero(f, result.ExitCode, "%s\n%s", script, result.Output)
	return result.Output
}

func (f *fixture) fails(box *Sandbox, script string) string {
	f.Helper()
	result := f.exec(box, script)
	require.NotZero(f, result.ExitCode, "%s\n%s", script, result.Output)
	require.NotContains(f, result.Output, "command not found")
	return result.Output
}

// needs puts the host's own program on the fixture's PATH.
func (f *fixture) needs(program string) {
	path, err := exec.LookPath(program)
	if err != nil {
		f.Skip(err)
	}
	if !exists("/usr/bin/" + program) {
		f.prependPath(filepath.Dir(path))
	}
}

func (f *fixture) prependPath(dir string) {
	f.Environ = append(f.Environ, "PATH="+dir+":"+lookup(f.Environ, "PATH"))
}

// rerun runs tests again in a child, as the ordinary user if this is root.
func rerun(t *testing.T, adjust func(*exec.Cmd), args ...string) string {
	dir, err := os.MkdirTemp("", "sandbox-")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(dir)) })
	binary, err := os.ReadFile("/proc/self/exe")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "test"), binary, 0o755))

	child := exec.Command(filepath.Join(dir, "test"), append(args, "-test.v")...)
	child.Dir, child.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "TMPDIR=" + dir}
	child.SysProcAttr = &syscall.SysProcAttr{}
	if os.Geteuid() == 0 {
		require.NoError(t, os.Chown(dir, ordinaryUser, ordinaryUser))
		child.SysProcAttr.Credential = &syscall.Credential{Uid: ordinaryUser, Gid: ordinaryUser}
	}
	adjust(child)
	output, err := child.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return string(output)
}

func TestEverythingHoldsForAnOrdinaryUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("the other tests already ran as one")
	}
	t.Parallel()
	output := rerun(t, func(child *exec.Cmd) {
		seed := filepath.Join(child.Dir, "seed")
		seedGoCache(t, seed)
		child.Env = append(child.Env, seedVariable+"="+seed)
	})
	require.Contains(t, output, "--- PASS: TestHomeAndKeysAreOutOfSight")
	t.Log(slices.DeleteFunc(strings.SplitAfter(output, "\n"), func(line string) bool { return !strings.Contains(line, "--- SKIP") }))
}

// withoutNamespaces reruns the calling test in a user namespace of its own that
// allows no further ones. It reports whether this is that second run.
func withoutNamespaces(t *testing.T) bool {
	if os.Getenv(roleVariable) == "denied" {
		require.Len(t, strings.Fields(readSetting("/proc/self/uid_map")), 3)
		require.Equal(t, "1", strings.Fields(readSetting("/proc/self/uid_map"))[2], "the setting must be this namespace's own")
		require.NoError(t, os.WriteFile("/proc/sys/user/max_user_namespaces", []byte("0"), 0))
		return true
	}
	fixtureIn(t, Namespaces)
	output := rerun(t, func(child *exec.Cmd) {
		attr := child.SysProcAttr
		uid, gid := os.Geteuid(), os.Getegid()
		if attr.Credential != nil {
			uid, gid, attr.GidMappingsEnableSetgroups = ordinaryUser, ordinaryUser, true
		}
		attr.Cloneflags, attr.AmbientCaps = unix.CLONE_NEWUSER, []uintptr{unix.CAP_SYS_RESOURCE}
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		child.Env = append(child.Env, roleVariable+"=denied")
	}, "-test.run=^"+t.Name()+"$")
	if strings.Contains(output, "--- SKIP") {
		t.Skip(output)
	}
	require.Contains(t, output, "--- PASS: "+t.Name())
	return false
}

// onAnOverlay reruns the calling test in a mount namespace of its own, with
// its temporary folders on an overlay. It reports whether this is that second run.
func onAnOverlay(t *testing.T) bool {
	if os.Getenv(roleVariable) == "overlaid" {
		for _, dir := range []string{"lower", "upper", "work", "merged"} {
			require.NoError(t, os.Mkdir(dir, 0o755))
		}
		require.NoError(t, unix.Mount("overlay", "merged", "overlay", 0, "lowerdir=lower,upperdir=upper,workdir=work"))
		t.Setenv("TMPDIR", realPath("merged"))
		return true
	}
	if fixtureIn(t, Namespaces); os.Geteuid() != 0 {
		t.Skip("it needs root")
	}
	output := rerun(t, func(child *exec.Cmd) {
		child.SysProcAttr = &syscall.SysProcAttr{Unshareflags: unix.CLONE_NEWNS}
		child.Env = append(child.Env, roleVariable+"=overlaid")
	}, "-test.run=^"+t.Name()+"$")
	require.Contains(t, output, "--- PASS: "+t.Name())
	return false
}
