package replaytest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
	fake "github.com/halter-run/halter/tools/fakeprovider"
)

func (w *world) prune(age time.Duration) halter.Pruned {
	pruned, err := w.Prune(age)
	require.NoError(w.t, err)
	return pruned
}

func TestPruneKeepsWhatAWaitingForkRestsOn(t *testing.T) {
	w := newWorld(t, fake.ByTurn(calling("refund", "rent"), done, done))
	source := w.reaches(halter.Completed)(w.Approve(w.run(halter.Waiting, halter.Request{}).Gates[0].ID))
	fork := w.reaches(halter.Waiting)(w.Fork(source.ID, halter.ForkRequest{Step: 5}))
	w.run(halter.Completed, halter.Request{Thread: source.Thread}) // which makes the source's thread the newer

	pruned := w.prune(0)
	assert.Empty(t, pruned.Deleted)
	require.Len(t, pruned.Kept, 2)
	assert.Contains(t, pruned.Kept[0].Reason, "needed by the fork")
	assert.Contains(t, pruned.Kept[1].Reason, "is waiting")

	w.reaches(halter.Completed)(w.Approve(fork.Gates[0].ID))
	pruned = w.prune(0)
	assert.Len(t, pruned.Deleted, 2)
	assert.Empty(t, pruned.Kept)
}

func TestAgeGoesByAThreadsLastActivity(t *testing.T) {
	w := newWorld(t, fake.ByTurn(calling("refund", "rent"), done))
	run := w.run(halter.Waiting, halter.Request{})
	const age = time.Second
	time.Sleep(age + 10*time.Millisecond)
	require.Len(t, w.prune(age).Kept, 1)
	began := time.Now()
	w.reaches(halter.Completed)(w.Approve(run.Gates[0].ID))
	assert.Empty(t, w.prune(time.Since(began)+age/2).Deleted)
}

func TestPruneGivesTheSpaceBack(t *testing.T) {
	w := newWorld(t, fake.ByTurn(fake.Text(strings.Repeat("A long answer. ", 200_000))))
	w.run(halter.Completed, halter.Request{})
	size := func() (total int64) {
		files, _ := filepath.Glob(filepath.Join(w.options.Home, "journal.db*"))
		for _, file := range files {
			info, err := os.Stat(file)
			require.NoError(t, err)
			total += info.Size()
		}
		return total
	}
	require.Greater(t, size(), int64(3_000_000))
	assert.Len(t, w.prune(0).Deleted, 1)
	assert.Less(t, size(), int64(300_000))
}

func TestTheCommandPrunesAllButStagedChanges(t *testing.T) {
	u, _ := user(t, writing)
	staged := started(u, "--review")
	started(u, "--check", "true")
	left := func(pattern string) []string {
		paths, _ := filepath.Glob(filepath.Join(u.HalterHome, pattern))
		return paths
	}
	assert.Contains(t, u.Run("prune").Exited(0).Stdout, "deleted 0 runs in 0 threads, and 0 build caches")
	require.Len(t, left("cache/workspaces/*"), 1)
	require.Len(t, left("undo/*"), 1)

	assert.Regexp(t, "deleted 1 run in 1 thread, and 1 build cache\nkept: run "+staged.ID+" has changes staged", u.Run("prune", "--older-than", "0d").Exited(0).Stdout)
	assert.Empty(t, left("cache/*/*"))
	assert.Empty(t, left("undo/*"))
	written := filepath.Join(u.Workspace, "a.txt")
	require.NoError(t, os.Remove(written), "pruning leaves the user's files alone")
	assert.Contains(t, u.Run("diff", staged.ID).Exited(0).Stdout, "a.txt")
	for _, age := range []string{"", "30", "-1d", "-1h", "d", "999999999d"} {
		u.Run("prune", "--older-than="+age).Exited(2)
	}
}
