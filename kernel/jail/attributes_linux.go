package jail

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// attributeRules close a gap in Landlock, which lets a process change the mode,
// times and attributes of any file that its user owns. Calls that set a mode or
// times go to the mediator, and the rest have no effect.
func attributeRules() []rule {
	const setAttributesIoctl, fileSetattr = 0x401c5820, 469 // FS_IOC_FSSETXATTR and file_setattr(2)
	return slices.Concat(
		always(unix.SECCOMP_RET_USER_NOTIF, append(oldChmod, unix.SYS_FCHMOD, unix.SYS_FCHMODAT, unix.SYS_UTIMENSAT)...),
		// Succeeding is what tar and cp expect, and a stage keeps no owners.
		always(fail(0), append(oldChown, unix.SYS_FCHOWN, unix.SYS_FCHOWNAT)...),
		always(fail(unix.ENOSYS), append(oldUtime, unix.SYS_FCHMODAT2, fileSetattr)...),
		always(fail(unix.EOPNOTSUPP), unix.SYS_SETXATTR, unix.SYS_LSETXATTR, unix.SYS_FSETXATTR, unix.SYS_SETXATTRAT,
			unix.SYS_REMOVEXATTR, unix.SYS_LREMOVEXATTR, unix.SYS_FREMOVEXATTR, unix.SYS_REMOVEXATTRAT),
		[]rule{deny(unix.SYS_IOCTL, is(1, unix.FS_IOC_SETFLAGS)), deny(unix.SYS_IOCTL, is(1, setAttributesIoctl))},
	)
}

// setAttributes sets the mode or times of a file in a writable folder.
func (m *mediator) setAttributes(c *heldCall) error {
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
	if err != nil || !slices.ContainsFunc(m.writable, func(dir string) bool { return Within(dir, path) }) {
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
	path := c.file()
	if dir == unix.AT_FDCWD {
		path = c.own("cwd")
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
		return unix.Open(c.own(rest), how, 0)
	}
	return unix.Open(string(name), how, 0)
}
