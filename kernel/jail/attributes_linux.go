package jail

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// guardAttributes installs rules and closes a gap in Landlock, which lets a
// process change the mode, times and attributes of any file that its user owns.
// Calls that set a mode or times are handed to the init, which makes them
// itself if the file is in a writable folder. The rest have no effect.
func guardAttributes(rules []rule, writable []string) error {
	const setAttributesIoctl, fileSetattr = 0x401c5820, 469 // FS_IOC_FSSETXATTR and file_setattr(2)
	rules = slices.Concat(rules,
		always(unix.SECCOMP_RET_USER_NOTIF, append(oldChmod, unix.SYS_FCHMOD, unix.SYS_FCHMODAT, unix.SYS_UTIMENSAT)...),
		// Succeeding is what tar and cp expect, and a stage keeps no owners.
		always(fail(0), append(oldChown, unix.SYS_FCHOWN, unix.SYS_FCHOWNAT)...),
		always(fail(unix.ENOSYS), append(oldUtime, unix.SYS_FCHMODAT2, fileSetattr)...),
		always(fail(unix.EOPNOTSUPP), unix.SYS_SETXATTR, unix.SYS_LSETXATTR, unix.SYS_FSETXATTR, unix.SYS_SETXATTRAT,
			unix.SYS_REMOVEXATTR, unix.SYS_LREMOVEXATTR, unix.SYS_FREMOVEXATTR, unix.SYS_REMOVEXATTRAT),
		[]rule{deny(unix.SYS_IOCTL, is(1, unix.FS_IOC_SETFLAGS)), deny(unix.SYS_IOCTL, is(1, setAttributesIoctl))},
	)
	listener, err := loadFilter(rules, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER)
	if err == nil {
		go answerCalls(listener, writable)
	}
	return err
}

// heldCall is struct seccomp_notif.
type heldCall struct {
	id        uint64
	thread, _ uint32
	call, _   uint32
	_         uint64
	arguments [6]uint64
}

// callResult is struct seccomp_notif_resp.
type callResult struct {
	id    uint64
	_     int64
	errno int32
	_     uint32
}

func answerCalls(listener int, writable []string) {
	ioctl := func(request uintptr, argument unsafe.Pointer) unix.Errno {
		_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(listener), request, uintptr(argument))
		return errno
	}
	defer unix.Close(listener) // Held calls then fail instead of hanging.
	for {
		var call heldCall
		if errno := ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&call)); errno == unix.EINTR || errno == unix.ENOENT {
			continue
		} else if errno != 0 {
			return
		}
		result := callResult{id: call.id}
		if err := call.perform(writable); err != nil {
			errno := unix.EPERM
			errors.As(err, &errno)
			result.errno = -int32(errno)
		}
		_ = ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&result)) // Fails if the caller has ended.
	}
}

// perform makes the call on a file that it holds open, so that the caller cannot swap it after the check.
func (c *heldCall) perform(writable []string) error {
	// Every form is brought to (folder, path, mode or times, flags); without a path, the folder is the file.
	dir, pathAt, value, flags := int32(c.arguments[0]), c.arguments[1], c.arguments[2], uint64(0)
	switch c.call {
	case unix.SYS_UTIMENSAT:
		flags = c.arguments[3]
	case unix.SYS_FCHMOD:
		pathAt, value = 0, c.arguments[1]
	case unix.SYS_FCHMODAT:
	default:
		dir, pathAt, value = unix.AT_FDCWD, c.arguments[0], c.arguments[1]
	}
	fd, err := c.open(dir, pathAt, flags)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	path, err := os.Readlink(fdPath(fd))
	if err != nil || !slices.ContainsFunc(writable, func(dir string) bool { return Within(dir, path) }) {
		return unix.EPERM
	}
	if c.call != unix.SYS_UTIMENSAT {
		return unix.Chmod(fdPath(fd), uint32(value)&^(unix.S_ISUID|unix.S_ISGID))
	}
	times := [2]unix.Timespec{{Nsec: unix.UTIME_NOW}, {Nsec: unix.UTIME_NOW}}
	if value != 0 {
		if err := c.read(value, unsafe.Slice((*byte)(unsafe.Pointer(&times)), unsafe.Sizeof(times))); err != nil {
			return err
		}
	}
	return unix.UtimesNanoAt(unix.AT_FDCWD, fdPath(fd), times[:], 0)
}

// open finds the file that the caller means.
func (c *heldCall) open(dir int32, pathAt, flags uint64) (fd int, err error) {
	name := make([]byte, unix.PathMax)
	if pathAt != 0 {
		if err := c.read(pathAt, name); err != nil {
			return 0, err
		}
	}
	name, _, _ = bytes.Cut(name, []byte{0})
	self := fmt.Sprintf("/proc/%d/", c.thread)
	path := self + "cwd"
	if dir != unix.AT_FDCWD {
		path = fmt.Sprintf("%sfd/%d", self, dir)
	}
	how := unix.O_PATH | unix.O_CLOEXEC
	if len(name) == 0 {
		return unix.Open(path, how, 0)
	}
	if flags&unix.AT_SYMLINK_NOFOLLOW != 0 {
		how |= unix.O_NOFOLLOW
	}
	if name[0] != '/' {
		return unix.Open(path+"/"+string(name), how, 0)
	}
	if rest, ok := strings.CutPrefix(string(name), "/proc/self/"); ok {
		return unix.Open(self+rest, how, 0)
	}
	return unix.Open(string(name), how, 0)
}

// read copies from the caller's memory, as far as that is mapped.
func (c *heldCall) read(address uint64, into []byte) error {
	memory, err := unix.Open(fmt.Sprintf("/proc/%d/mem", c.thread), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(memory)
	_, err = unix.Pread(memory, into, int64(address))
	return err
}
