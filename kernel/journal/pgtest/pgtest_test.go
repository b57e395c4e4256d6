package pgtest

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAServerComesBackWithItsDatabases(t *testing.T) {
	s := Start(t)
	url, err := s.NewDatabase()
	require.NoError(t, err)
	for _, stop := range []func(){s.Crash, s.Stop} {
		stop()
		require.Error(t, s.run("psql", url, "-c", "SELECT 1"))
		require.NoError(t, s.Resume())
		require.NoError(t, s.run("psql", url, "-c", "SELECT 1"))
	}
}
