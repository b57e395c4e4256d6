package archtests

import (
	"io/fs"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/archtests/page"
	"github.com/halter-run/halter/archtests/rules"
	"github.com/halter-run/halter/archtests/tree"
)

func repository(t *testing.T) string {
	t.Helper()
	root, err := tree.AboveTest()
	require.NoError(t, err)
	return root
}

func TestArchitecture(t *testing.T) {
	findings, err := rules.Check(repository(t))
	require.NoError(t, err)
	for _, finding := range findings {
		t.Fail()
		_, _ = t.Output().Write([]byte(finding.String() + "\n"))
	}
}

func TestLayersPageIsFresh(t *testing.T) {
	repo, err := tree.Read(repository(t))
	require.NoError(t, err)
	want, err := page.Render(repo)
	require.NoError(t, err)
	got, err := fs.ReadFile(repo.FS, page.File)
	require.NoError(t, err, "run make layers")
	assert.True(t, string(want) == string(got), "%s is stale: run make layers", page.File)
}
