package stage

import (
	"cmp"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func ctime(stat *syscall.Stat_t) int64 { return stat.Ctimespec.Nano() }

func bootID() string {
	id, _ := unix.Sysctl("kern.bootsessionuuid")
	return cmp.Or(id, "unknown")
}

func syncFileSystem(*os.Root) error { return unix.Sync() }
