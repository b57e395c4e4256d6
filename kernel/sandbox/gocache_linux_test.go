package sandbox

import (
	"encoding/base64"
	"encoding/hex"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// seedVariable names a seeded cache, for a user whose own is empty.
const seedVariable = "SANDBOX_TEST_GO_CACHE"

// seedGoCache copies into dir the host's builds of the standard packages that any Go test needs.
// It only saves time: what is missing from a cache is compiled.
func seedGoCache(t *testing.T, dir string) {
	require.NoError(t, os.MkdirAll(dir, 0o755))
	if seed := os.Getenv(seedVariable); seed != "" {
		require.NoError(t, os.CopyFS(dir, os.DirFS(seed)))
		return
	}
	builds, _ := exec.Command("go", "list", "-export", "-deps", "-f", "{{.BuildID}}/{{.Export}}", "testing", "testing/internal/testdeps").Output()
	for build := range strings.Lines(string(builds)) {
		// A build's id starts with the start of its key in the cache.
		parts := strings.SplitN(strings.TrimSpace(build), "/", 3)
		id, err := base64.RawURLEncoding.DecodeString(parts[0])
		if err != nil || len(parts) < 3 {
			continue
		}
		cache, key := filepath.Dir(filepath.Dir(parts[2])), hex.EncodeToString(id)
		entries, _ := filepath.Glob(filepath.Join(cache, key[:2], key+"*-a"))
		for _, file := range append(entries, parts[2]) {
			content, err := os.ReadFile(file)
			require.NoError(t, err)
			copied := dir + strings.TrimPrefix(file, cache)
			require.NoError(t, os.MkdirAll(filepath.Dir(copied), 0o755))
			require.NoError(t, os.WriteFile(copied, content, 0o644))
		}
	}
}
