package jail

import (
	"errors"
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// mediator makes, on commands' behalf, the system calls that Landlock cannot
// judge. It runs on an unconfined thread of the init, and acts only on its own
// copy of the arguments, which the caller cannot change after the check.
type mediator struct {
	listener int
	writable []string
	loopback
}

// Outcomes of a held call that are not its result.
var (
	errProceed  = errors.New("the kernel makes the call, and Landlock judges it")
	errAnswered = errors.New("the caller has its answer")
)

// mediate installs rules on the calling thread, and answers the calls that they hold.
func (m *mediator) mediate(rules []rule) (err error) {
	m.listener, err = loadFilter(rules, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER|unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
	if err == nil {
		go m.serve()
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
	flags uint32
}

func (m *mediator) ioctl(request uintptr, argument unsafe.Pointer) error {
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(m.listener), request, uintptr(argument))
	return syscallError("ioctl", errno)
}

func (m *mediator) serve() {
	defer unix.Close(m.listener) // Held calls then fail instead of hanging.
	for {
		var call heldCall
		err := m.ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&call))
		if errors.Is(err, unix.EINTR) || errors.Is(err, unix.ENOENT) {
			continue
		} else if err != nil {
			return
		}
		switch call.call {
		case unix.SYS_SOCKET:
			err = m.socket(&call)
		case unix.SYS_BIND, unix.SYS_LISTEN:
			err = m.bind(&call)
		case unix.SYS_CONNECT:
			err = m.connect(&call)
		default:
			err = m.setAttributes(&call)
		}
		result := callResult{id: call.id}
		switch {
		case errors.Is(err, errAnswered):
			continue
		case errors.Is(err, errProceed):
			result.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
		case err != nil:
			errno := unix.EPERM
			errors.As(err, &errno)
			result.errno = -int32(errno)
		}
		_ = m.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&result)) // Fails if the caller has ended.
	}
}

// own returns the path of an entry in the caller's /proc/self.
func (c *heldCall) own(entry string) string { return fmt.Sprintf("/proc/%d/%s", c.thread, entry) }

// file returns a path to what the caller's first argument has open.
func (c *heldCall) file() string { return c.own(fmt.Sprint("fd/", int32(c.arguments[0]))) }

// read copies from the caller's memory, as far as that is mapped.
func (c *heldCall) read(address uint64, into []byte) error {
	memory, err := unix.Open(c.own("mem"), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(memory)
	_, err = unix.Pread(memory, into, int64(address))
	return err
}
