package turn

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/journal"
)

const oldThread contracts.ThreadID = "old"

// withAppliedRuns returns a kernel whose one thread has two runs that are over.
func withAppliedRuns(t *testing.T) (k *Kernel, first contracts.RunID) {
	dir := t.TempDir()
	store, err := journal.Open(dir)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, store.Close()) })
	a := journal.Admission{
		Spec: event.Spec{Thread: oldThread, Workspace: &event.Workspace{Dir: t.TempDir()}},
		Task: contracts.TextMessage(contracts.RoleUser, "Go."),
	}
	for range 2 {
		first = a.After
		a.After, err = store.Admit(a)
		require.NoError(t, err)
		lease, err := store.Claim(a.After, "worker", time.Hour, nil)
		require.NoError(t, err)
		ended := &event.Ended{Status: event.Completed}
		ended.Fate = event.Applied
		log := store.Log(lease)
		log.Append(event.Event{Ended: ended})
		require.NoError(t, log.Commit())
	}
	return New(store, Config{StateDir: dir, CacheDir: t.TempDir()}), first
}

func touch(t *testing.T, dir, name string) string {
	file := filepath.Join(dir, name)
	require.NoError(t, os.MkdirAll(dir, 0o700))
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	return file
}

func TestAThreadWithAnUndoThatWasCutOffIsKept(t *testing.T) {
	k, run := withAppliedRuns(t)
	record := touch(t, k.undoDir(run), "undoing")

	pruned, err := k.Prune(time.Now())
	require.NoError(t, err)
	require.Len(t, pruned.Kept, 1)
	assert.Contains(t, pruned.Kept[0].Reason, "half undone")
	assert.ErrorContains(t, k.DeleteThread(oldThread), "half undone")
	assert.FileExists(t, record)
}

func TestTheNextPruneFinishesADeletionThatWasCutOff(t *testing.T) {
	k, run := withAppliedRuns(t)
	old := touch(t, k.stageDir(oldThread), "old")
	touch(t, k.undoDir(run), "saved")
	_, err := k.store.DeleteThreads([]contracts.ThreadID{oldThread}, time.Time{}, k.checkPrunable, k.moveToTrash)
	require.NoError(t, err)
	assert.NoFileExists(t, old, "the name is free from here on")

	fresh := touch(t, k.stageDir(oldThread), "fresh")
	_, err = k.Prune(time.Now())
	require.NoError(t, err)
	left, err := filepath.Glob(filepath.Join(k.config.StateDir, "*/*/*"))
	require.NoError(t, err)
	assert.Equal(t, []string{fresh}, left, "a new thread of that name keeps its stage")
}
