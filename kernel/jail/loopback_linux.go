package jail

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// loopback stands in for a network namespace. Landlock forbids every TCP
// connection, so commands get only those that the mediator makes: to granted
// ports, and to the jail's own servers.
type loopback struct {
	granted []int
	// fresh holds the mediator's copies of sockets that are neither bound nor connected, oldest first.
	fresh []freshSocket
	// servers holds the inodes of the sockets that commands have bound.
	servers map[uint64]bool
}

type freshSocket struct {
	inode uint64
	fd    int
}

// maxFresh bounds the copies of sockets that commands open and never use.
const maxFresh = 256

func loopbackRules(abi int) (rules []rule) {
	const notStream = 0xf &^ unix.SOCK_STREAM
	for _, family := range []uint32{unix.AF_INET, unix.AF_INET6} {
		verdict := uint32(unix.SECCOMP_RET_USER_NOTIF)
		if abi < abiTCP {
			verdict = fail(unix.EPERM)
		}
		rules = append(rules, deny(unix.SYS_SOCKET, is(0, family), hasAny(1, notStream)), rule{unix.SYS_SOCKET, verdict, []condition{is(0, family)}})
	}
	return append(append(rules, always(unix.SECCOMP_RET_USER_NOTIF, unix.SYS_BIND, unix.SYS_LISTEN, unix.SYS_CONNECT)...),
		// This would share a port, and its connections, with a server of the host's.
		rule{unix.SYS_SETSOCKOPT, fail(0), []condition{is(1, unix.SOL_SOCKET), is(2, unix.SO_REUSEPORT)}},
		// These would connect without connect.
		deny(unix.SYS_SENDTO, hasAny(3, unix.MSG_FASTOPEN)),
		deny(unix.SYS_SENDMSG, hasAny(2, unix.MSG_FASTOPEN)),
		deny(unix.SYS_SENDMMSG, hasAny(3, unix.MSG_FASTOPEN)))
}

// socket gives the caller a plain TCP socket that is tied to the loopback device, which only a capability can undo.
func (m *mediator) socket(call *heldCall) error {
	kind := int(int32(call.arguments[1]))
	if protocol := int32(call.arguments[2]); protocol != 0 && protocol != unix.IPPROTO_TCP {
		return unix.EPROTONOSUPPORT
	}
	fd, err := unix.Socket(int(int32(call.arguments[0])), kind|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	var stat unix.Stat_t
	if err = unix.Fstat(fd, &stat); err == nil {
		err = unix.BindToDevice(fd, "lo")
	}
	if err == nil {
		install := struct { // struct seccomp_notif_addfd
			id                       uint64
			flags, from, _, newFlags uint32
		}{id: call.id, flags: unix.SECCOMP_ADDFD_FLAG_SEND, from: uint32(fd), newFlags: uint32(kind & unix.SOCK_CLOEXEC)}
		err = m.ioctl(unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&install))
	}
	if err != nil {
		unix.Close(fd)
		return err
	}
	if m.fresh = append(m.fresh, freshSocket{stat.Ino, fd}); len(m.fresh) > maxFresh {
		unix.Close(m.fresh[0].fd)
		m.fresh = m.fresh[1:]
	}
	return errAnswered
}

// take returns the copy of the caller's socket, which must then be closed so that the caller's own close takes effect.
func (l *loopback) take(call *heldCall) (socket freshSocket, ok bool) {
	var stat unix.Stat_t
	if unix.Stat(call.file(), &stat) != nil {
		return socket, false
	}
	i := slices.IndexFunc(l.fresh, func(each freshSocket) bool { return each.inode == stat.Ino })
	if i < 0 {
		return socket, false
	}
	socket = l.fresh[i]
	l.fresh = slices.Delete(l.fresh, i, i+1)
	return socket, true
}

func (l *loopback) bind(call *heldCall) error {
	if socket, ok := l.take(call); ok {
		l.servers[socket.inode] = true
		unix.Close(socket.fd)
	}
	return errProceed
}

func (l *loopback) connect(call *heldCall) error {
	socket, ok := l.take(call)
	if !ok {
		return errProceed
	}
	defer unix.Close(socket.fd)
	var raw [unix.SizeofSockaddrInet6]byte
	if err := call.read(call.arguments[1], raw[:]); err != nil {
		return err
	}
	port := int(binary.BigEndian.Uint16(raw[2:]))
	host := netip.AddrFrom4([4]byte(raw[4:]))
	var address unix.Sockaddr = &unix.SockaddrInet4{Port: port, Addr: host.As4()}
	if binary.NativeEndian.Uint16(raw[:]) == unix.AF_INET6 {
		host = netip.AddrFrom16([16]byte(raw[8:]))
		address = &unix.SockaddrInet6{Port: port, Addr: host.As16()}
	}
	switch host = host.Unmap(); {
	case !host.IsLoopback() && !host.IsUnspecified():
		return unix.ENETUNREACH
	case !slices.Contains(l.granted, port) && !l.serves(port):
		return unix.ECONNREFUSED
	}
	return unix.Connect(socket.fd, address)
}

// serves reports whether commands listen on port and nobody else does.
func (l *loopback) serves(port int) (found bool) {
	const local, state, inode, listening = 1, 3, 9, "0A" // of a row
	for _, name := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		table, err := os.Open(name)
		if err != nil {
			continue // The kernel has no IPv6.
		}
		defer table.Close()
		rows := bufio.NewScanner(table)
		for rows.Scan(); rows.Scan(); { // The first row is a heading.
			row := strings.Fields(rows.Text())
			if len(row) <= inode || row[state] != listening {
				break // Listeners come first.
			}
			if strings.HasSuffix(row[local], fmt.Sprintf(":%04X", port)) {
				number, _ := strconv.ParseUint(row[inode], 10, 64)
				if found = l.servers[number]; !found {
					return false
				}
			}
		}
	}
	return found
}
