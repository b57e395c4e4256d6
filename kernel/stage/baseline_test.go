package stage

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestABaselineIsReadAsItWasWrittenOrNotAtAll(t *testing.T) {
	for _, size := range []int{1, 1000, 2001} {
		want := baseline{Workspace: listing{}, Copy: listing{"\xff": {Type: folder}}, Hidden: []string{".env"}, Indexes: map[string][]byte{".git/index": {1}}}
		for i := range size {
			want.Workspace[fmt.Sprint(i)] = entry{Type: regular, Size: int64(i % 3), Inode: uint64(i)}
		}
		file := t.TempDir() + "/baseline"
		var whole, inParts baseline
		require.NoError(t, save(file, want))
		require.NoError(t, loadWith(file, whole.decode))
		require.Equal(t, want, whole)
		require.NoError(t, saveWith(file, want.encode))
		require.NoError(t, loadWith(file, inParts.decode))
		require.Equal(t, want, inParts)

		require.NoError(t, save(file, baselineHead{InWorkspace: size}))
		require.ErrorContains(t, loadWith(file, inParts.decode), "damaged")
	}
}

func TestABaselineThatAnotherProcessReplacedIsReadAgain(t *testing.T) {
	p := newProject(t, Copy, "echo 1 >a")
	p.run("echo 2 >a")
	require.Equal(t, []string{"modified a"}, p.changes())
	first := p.Stage

	p.reopen()
	p.apply()
	p.user("echo 3 >b")
	p.run("rm b")
	p.Stage = first
	require.Equal(t, []string{"deleted b"}, p.changes())
}

func TestRemoveAllOpensShutFoldersAndFollowsNoLink(t *testing.T) {
	p := newProject(t, Copy, `mkdir kept; echo 1 >kept/a; ln -s kept link
		for i in $(seq 70); do mkdir -p gone/$i/d; touch gone/$i/d/f; ln -s ../../kept gone/$i/link; done; chmod 0 gone/1/d gone/1; chmod 500 gone/2/d gone`)
	for _, name := range []string{"gone", "link", "absent"} {
		require.NoError(t, RemoveAll(p.workspace+"/"+name))
		_, err := os.Lstat(p.workspace + "/" + name)
		require.ErrorIs(t, err, os.ErrNotExist)
	}
	require.Equal(t, "1\n", p.user("cat kept/a"))
}
