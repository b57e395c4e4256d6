package sandbox

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestAWorkspaceIsAFolderThatDoesNotHoldHome(t *testing.T) {
	root := realPath(t.TempDir())
	home := filepath.Join(root, "home")
	project := filepath.Join(home, "project")
	require.NoError(t, os.MkdirAll(project, 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(root, "file"), nil, 0o644))
	require.NoError(t, os.Symlink("home", filepath.Join(root, "link")))
	t.Setenv("HOME", home)
	t.Chdir(root)

	resolved, err := CheckWorkspace("link/project")
	require.NoError(t, err)
	assert.Equal(t, project, resolved)
	for dir, want := range map[string]string{
		"missing": "does not exist", "file": "not a folder", "file/below": "not a directory",
		"home": "home folder", "link": "home folder", ".": "home folder", "/": "home folder",
	} {
		_, err := CheckWorkspace(dir)
		assert.ErrorContains(t, err, want)
		assert.ErrorContains(t, err, "--dir")
	}
}

func TestAnUnusedSandboxLeavesNothingOnDisk(t *testing.T) {
	state := filepath.Join(t.TempDir(), "state")
	box := New(Config{Workspace: t.TempDir(), StageDir: filepath.Join(state, "stage"), CacheDir: filepath.Join(state, "cache")})
	require.NoError(t, box.Quiesce())
	require.NoError(t, box.Close())
	assert.NoDirExists(t, state)
}

func TestAnUnknownIsolationListsTheKnownOnes(t *testing.T) {
	_, err := Probe(t.Context(), "docker")
	assert.ErrorContains(t, err, "auto, namespaces, landlock or none")
}

func TestTheFixFitsWhatDeniesNamespaces(t *testing.T) {
	for _, c := range []struct{ path, value, want string }{
		{"/proc/sys/user/max_user_namespaces", "0", "sysctl user.max_user_namespaces"},
		{"/proc/sys/kernel/unprivileged_userns_clone", "0", "unprivileged_userns_clone=1"},
		{"/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1", "apparmor_parser"},
		{"/proc/self/status", "Seccomp:\t2", "seccomp=unconfined"},
	} {
		assert.Contains(t, namespacesFix(func(path string) string { return map[string]string{c.path: c.value}[path] }), c.want)
	}
}

func TestKeptOutputDoesNotDependOnHowItArrives(t *testing.T) {
	stream := make([]byte, 0, 5*keptAtEachEnd)
	for i := 0; len(stream) < 4*keptAtEachEnd; i++ {
		stream = fmt.Appendln(stream, i)
	}
	rapid.Check(t, func(t *rapid.T) {
		whole := stream[:rapid.IntRange(0, 4).Draw(t, "MiB")*(keptAtEachEnd-1)+rapid.IntRange(0, 4).Draw(t, "bytes")]
		split := rapid.IntRange(0, len(whole)).Draw(t, "split")
		var kept headAndTail
		for _, part := range [][]byte{whole[:split], whole[split:]} {
			_, err := kept.ReadFrom(bytes.NewReader(part))
			require.NoError(t, err)
		}
		want := string(whole)
		if dropped := len(whole) - 2*keptAtEachEnd; dropped > 0 {
			want = fmt.Sprintf("%s\n[%d bytes of output dropped]\n%s", whole[:keptAtEachEnd], dropped, whole[keptAtEachEnd+dropped:])
		}
		require.True(t, want == kept.String())
	})
}
