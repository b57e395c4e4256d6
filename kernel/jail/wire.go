package jail

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// setup is the host's first message. Its files are ready-made mounts of the paths in Trees.
type setup struct {
	Spec  Spec
	Trees []string
}

// ready answers setup. Its files are Spec.Dir and then, with namespaces, the listeners.
type ready struct {
	Error string
	// These say what kind of error it is.
	Unavailable, NoRoom, Overlay bool
}

// request starts a command, whose standard streams are its files, or kills one.
type request struct {
	ID   uint64
	Kill bool
	// Apart is as for SpawnApart.
	Apart bool
	// Bytes, because JSON would mend a string that is not UTF-8.
	Argv, Env [][]byte
}

// report is sent when a command has started or failed to, and again when it has ended.
type report struct {
	ID       uint64
	Error    string
	Full     bool // The limit on processes left no room.
	ExitCode int
}

// filesPerMessage stays under the kernel's limit on descriptors in one message.
const filesPerMessage = 200

// wire carries JSON values and open files between the host and a jail's init.
// A frame is the two lengths, the value, and one byte for each batch of files.
type wire struct {
	*net.UnixConn
	sending sync.Mutex
}

// newWire takes over socket.
func newWire(socket *os.File) (*wire, error) {
	defer socket.Close()
	conn, err := net.FileConn(socket)
	if err != nil {
		return nil, err
	}
	return &wire{UnixConn: conn.(*net.UnixConn)}, nil
}

func socketPair() (ours, theirs *os.File, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	unix.CloseOnExec(fds[0])
	unix.CloseOnExec(fds[1])
	return os.NewFile(uintptr(fds[0]), "jail"), os.NewFile(uintptr(fds[1]), "host"), nil
}

func send[M setup | ready | request | report](w *wire, message M, files ...*os.File) error {
	body, err := json.Marshal(message)
	if err != nil {
		return err
	}
	frame := binary.BigEndian.AppendUint32(nil, uint32(len(body)))
	frame = binary.BigEndian.AppendUint32(frame, uint32(len(files)))

	w.sending.Lock()
	defer w.sending.Unlock()
	if _, err := w.Write(append(frame, body...)); err != nil {
		return err
	}
	for batch := range slices.Chunk(files, filesPerMessage) {
		fds := make([]int, len(batch))
		for i, file := range batch {
			fds[i] = int(file.Fd())
		}
		if _, _, err := w.WriteMsgUnix([]byte{0}, unix.UnixRights(fds...), nil); err != nil {
			return err
		}
	}
	return nil
}

func receive[M setup | ready | request | report](w *wire) (message M, files []*os.File, err error) {
	var header [8]byte
	if _, err := io.ReadFull(w, header[:]); err != nil {
		return message, nil, err
	}
	var body bytes.Buffer
	if _, err := io.CopyN(&body, w, int64(binary.BigEndian.Uint32(header[:4]))); err != nil {
		return message, nil, err
	}
	for len(files) < int(binary.BigEndian.Uint32(header[4:])) {
		fds, err := w.receiveBatch()
		if err != nil {
			closeAll(files)
			return message, nil, err
		}
		for _, fd := range fds {
			files = append(files, os.NewFile(uintptr(fd), "passed"))
		}
	}
	return message, files, json.Unmarshal(body.Bytes(), &message)
}

func (w *wire) receiveBatch() ([]int, error) {
	control := make([]byte, unix.CmsgSpace(4*filesPerMessage))
	_, n, _, _, err := w.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return nil, err
	}
	messages, err := unix.ParseSocketControlMessage(control[:n])
	if err != nil || len(messages) == 0 {
		return nil, errors.Join(io.ErrUnexpectedEOF, err)
	}
	return unix.ParseUnixRights(&messages[0])
}

func closeAll[C io.Closer](all []C) {
	for _, each := range all {
		each.Close()
	}
}

func convert[To, From string | []byte](from []From) []To {
	to := make([]To, len(from))
	for i, each := range from {
		to[i] = To(each)
	}
	return to
}
