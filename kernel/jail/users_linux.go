package jail

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// nobody is who a root caller's commands run as: root is exempt from the limit
// on processes, and owns the system's secrets. Files that commands need are
// lent to nobody through mounts that map their owner.
const nobody = 65534

func callerIsRoot() bool { return os.Geteuid() == 0 }

// executable stays valid if the binary is replaced on disk.
func executable() string { return "/proc/self/exe" }

func startInit(init *exec.Cmd, tier Tier) error {
	if tier != Namespaces {
		return init.Start()
	}
	attr := init.SysProcAttr
	attr.Cloneflags = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET | unix.CLONE_NEWIPC
	attr.AmbientCaps = []uintptr{
		unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_NET_BIND_SERVICE, unix.CAP_SETUID, unix.CAP_SETGID,
		// An overlay copies files up with the rights of whoever mounted it.
		unix.CAP_CHOWN, unix.CAP_DAC_OVERRIDE, unix.CAP_DAC_READ_SEARCH, unix.CAP_FOWNER, unix.CAP_FSETID,
	}
	user := owner{os.Geteuid(), os.Getegid()}
	if callerIsRoot() {
		user = owner{nobody, nobody}
		attr.GidMappingsEnableSetgroups = true
	}
	mapIDs(attr, user, user)
	if err := init.Start(); err != nil {
		return fmt.Errorf("%w: create them: %w", ErrUnavailable, errors.Unwrap(err))
	}
	return nil
}

type owner struct{ uid, gid int }

func ownerOf(path string) (owner, error) {
	var stat unix.Stat_t
	err := unix.Stat(path, &stat)
	return owner{int(stat.Uid), int(stat.Gid)}, err
}

func mapIDs(attr *syscall.SysProcAttr, inside, outside owner) {
	attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: inside.uid, HostID: outside.uid, Size: 1}}
	attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: inside.gid, HostID: outside.gid, Size: 1}}
}

// becomeNobody is for the init of a root caller, who is not mapped in the
// init's namespace and so appears there as nobody already.
func becomeNobody() error {
	if os.Geteuid() != nobody {
		return nil
	}
	// Only a root caller's init may, and need, do this.
	if err := unix.Setgroups(nil); errors.Is(err, unix.EPERM) {
		return nil
	} else if err != nil {
		return err
	}
	return errors.Join(syscall.Setresgid(nobody, nobody, nobody), syscall.Setresuid(nobody, nobody, nobody))
}

// actAsCommands makes this goroutine reach files as the user of a namespaces jail.
func actAsCommands() (restore func()) {
	if !callerIsRoot() {
		return func() {}
	}
	runtime.LockOSThread()
	gid, _ := unix.SetfsgidRetGid(nobody)
	uid, _ := unix.SetfsuidRetUid(nobody)
	return func() {
		_ = unix.Setfsuid(uid)
		_ = unix.Setfsgid(gid)
		runtime.UnlockOSThread()
	}
}

// mappings holds, for the life of the process, a user namespace for each owner that has been mapped.
var mappings struct {
	sync.Mutex
	byOwner map[owner]*os.File
}
