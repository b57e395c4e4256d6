package gateway

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheCacheIsNamedAfterTheCatalogueInUse(t *testing.T) {
	module, err := os.ReadFile("../go.mod")
	require.NoError(t, err)
	assert.Contains(t, string(module), "charm.land/catwalk "+catalogueVersion+"\n")
}

func TestTheCatalogueIsTheSameFromItsCacheWholeOrCutShort(t *testing.T) {
	want, dir := New(Config{}).Catalogue(), filepath.Join(t.TempDir(), "models")
	g := New(Config{CacheDir: dir})
	require.Equal(t, want, g.Catalogue())
	require.Equal(t, want, g.Catalogue())

	files, err := filepath.Glob(filepath.Join(dir, "*-openai.json"))
	require.NoError(t, err)
	require.Len(t, files, 1)
	require.NoError(t, os.Truncate(files[0], 500))
	require.Equal(t, want, g.Catalogue())

	require.NoError(t, os.WriteFile(files[0], []byte(`[{"id": "gpt-kept", "context_window": 7}]`), 0o600))
	assert.Equal(t, 7, g.lookUp("openai", "gpt-kept").limits.Window, "the cache is what is read")
}
