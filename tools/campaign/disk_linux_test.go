package campaign

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
	"github.com/halter-run/halter/tools/halterbin"
)

const diskSize = 16 << 20

func needMounts(t *testing.T) {
	needJail(t)
	probe := exec.Command("true")
	probe.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
	if err := probe.Run(); err != nil {
		t.Skip("a mount namespace needs root: ", err)
	}
}

// mountSmallDisk covers a folder with a tmpfs that only this goroutine, and the
// processes that it starts, can see. It returns a nameless file to fill it with.
func mountSmallDisk(t *testing.T, dir string) (filler *os.File) {
	runtime.LockOSThread() // for good, so that the thread and its namespace end with the test
	require.NoError(t, syscall.Unshare(syscall.CLONE_NEWNS))
	require.NoError(t, syscall.Mount("", "/", "", syscall.MS_REC|syscall.MS_PRIVATE, ""))
	require.NoError(t, syscall.Mount("tmpfs", dir, "tmpfs", 0, fmt.Sprint("mode=0755,size=", diskSize)))
	t.Cleanup(func() { require.NoError(t, syscall.Unmount(dir, syscall.MNT_DETACH)) })
	filler, err := os.CreateTemp(dir, "")
	require.NoError(t, err)
	t.Cleanup(func() { filler.Close() })
	require.NoError(t, os.Remove(filler.Name()))
	return filler
}

func fill(filler *os.File) {
	_, _ = filler.WriteAt(make([]byte, diskSize), 0) // as much as fits
}

// fillUp is a blow that leaves no room on the disk until the process has ended.
func fillUp(filler *os.File) blow {
	return func(p *halterbin.Process) bool {
		fill(filler)
		<-p.Done
		const waiting = 3
		status := p.Kill().Status
		return filler.Truncate(0) == nil && status != 0 && status != waiting
	}
}

func TestAFullDiskLosesNothingAndRepeatsNothing(t *testing.T) {
	needMounts(t)
	onEachStore(t, func(t *testing.T, store store) {
		c := newCampaign(sized(3, 100), nil)
		c.spreads, c.hinders = true, true
		c.wage(t, func(t *testing.T, number uint64) {
			u, _ := store.newUser(t)
			c.blow = fillUp(mountSmallDisk(t, u.Home))
			newStory(t, u, c, number).mustBeFaultless()
		})
	})
}

func TestARunWithNoRoomForItsStageWaitsThoughItsJournalHasRoom(t *testing.T) {
	needMounts(t)
	u := halterbin.New(t)
	stages := filepath.Join(u.HalterHome, "stages")
	require.NoError(t, os.MkdirAll(stages, 0o700))
	filler := mountSmallDisk(t, stages)
	s := newStory(t, u, newCampaign(0, nil), 0, commands, rewriting)
	fill(filler)

	s.step()
	require.Equal(t, halter.Queued, s.run.Status)
	assert.Contains(t, s.diary[0], "no space left")
	assert.Equal(t, 1, s.run.Usage.ModelCalls, "the model is not told to do without its tools")
	require.NoError(t, filler.Truncate(0))
	s.mustBeFaultless()
}

func TestAnApplyThatRunsOutOfRoomIsTakenBack(t *testing.T) {
	needMounts(t)
	u := halterbin.New(t)
	workspace := filepath.Join(u.Home, "story0")
	require.NoError(t, os.Mkdir(workspace, 0o700))
	filler := mountSmallDisk(t, workspace)
	s := newStory(t, u, newCampaign(0, nil), 0, commands, rewriting)
	fill(filler)
	size, err := filler.Seek(0, io.SeekEnd)
	require.NoError(t, err)
	require.NoError(t, filler.Truncate(size-int64(files/2*os.Getpagesize()))) // room for half of the new files

	s.step()
	require.Equal(t, halter.Failed, s.run.Status)
	assert.Contains(t, s.run.Error.Message, "no space left")
	s.expectWorkspace("after the failure", s.before)
	require.NoError(t, filler.Truncate(0))
	s.insist("apply")
	s.audit()
	s.verifyJournal()
	assert.Empty(t, s.faults)
}
