package campaign

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/tools/halterbin"
)

const diskSize = 16 << 20

// mountSmallDisk covers a folder with a tmpfs that only this goroutine, and the processes that it starts, can see.
func mountSmallDisk(t *testing.T, dir string) {
	runtime.LockOSThread() // for good, so that the thread and its namespace end with the test
	if err := syscall.Unshare(syscall.CLONE_NEWNS); err != nil {
		t.Skip("a mount namespace needs root: ", err)
	}
	require.NoError(t, syscall.Mount("", "/", "", syscall.MS_REC|syscall.MS_PRIVATE, ""))
	require.NoError(t, syscall.Mount("tmpfs", dir, "tmpfs", 0, fmt.Sprint("mode=0700,size=", diskSize)))
	t.Cleanup(func() { require.NoError(t, syscall.Unmount(dir, syscall.MNT_DETACH)) })
}

// fillUp is a blow that leaves no room on the disk until the process has ended.
func fillUp(filler *os.File) blow {
	return func(p *halterbin.Process) bool {
		_, _ = filler.WriteAt(make([]byte, diskSize), 0) // as much as fits
		<-p.Done
		const waiting = 3
		status := p.Kill().Status
		return filler.Truncate(0) == nil && status != 0 && status != waiting
	}
}

func TestAFullDiskLosesNothingAndRepeatsNothing(t *testing.T) {
	needJail(t)
	halterbin.Path(t)
	onEachStore(t, func(t *testing.T, store string) {
		blows := sized(3, 100)
		c := newCampaign(blows, nil)
		c.spreads = true
		for number, played := uint64(0), true; !c.over() && played; number++ {
			played = false
			t.Run(fmt.Sprint("story", number), func(t *testing.T) {
				u := newUser(t, store)
				mountSmallDisk(t, u.Home)
				filler, err := os.Create(filepath.Join(u.Home, "filler"))
				require.NoError(t, err)
				defer filler.Close()
				c.blow, played = fillUp(filler), number < uint64(10*blows)
				newStory(t, u, c, number).mustBeFaultless()
			})
		}
		t.Logf("%d commands failed on a full disk, seed %d%s", blows-c.left, *seed, c)
	})
}
