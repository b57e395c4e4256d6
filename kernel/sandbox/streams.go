package sandbox

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// streams opens the standard streams of one command. After a failure its methods return nil files.
type streams struct {
	theirs []*os.File
	err    error
}

// close gives up the host's copies of the command's ends.
func (s *streams) close() {
	for _, file := range s.theirs {
		file.Close()
	}
	s.theirs = nil
}

func (s *streams) pipe() (read, write *os.File) {
	read, write, err := os.Pipe()
	if s.err = errors.Join(s.err, err); err == nil {
		// Opening /dev/stdout checks the pipe's mode, and commands may run as another user.
		_ = read.Chmod(0o666)
	}
	return read, write
}

func (s *streams) pipeTo() (theirs, ours *os.File) {
	theirs, ours = s.pipe()
	s.theirs = append(s.theirs, theirs)
	return theirs, ours
}

func (s *streams) pipeFrom() (theirs, ours *os.File) {
	ours, theirs = s.pipe()
	s.theirs = append(s.theirs, theirs)
	return theirs, ours
}

func (s *streams) input(data []byte) *os.File {
	if len(data) == 0 { // Not an empty pipe, which ripgrep would search instead of the folder.
		null, err := os.Open(os.DevNull)
		s.theirs, s.err = append(s.theirs, null), errors.Join(s.err, err)
		return null
	}
	theirs, ours := s.pipeTo()
	go func() {
		_, _ = ours.Write(data) // A command need not read its input.
		ours.Close()
	}()
	return theirs
}

// capture collects a stream. Calling text, once the command has exited, does
// not wait for background processes that still hold the pipe.
func (s *streams) capture() (theirs *os.File, text func() string) {
	theirs, ours := s.pipeFrom()
	var kept headAndTail
	done := make(chan struct{})
	go func() {
		defer ours.Close()
		_, err := kept.ReadFrom(ours)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			_ = ours.SetReadDeadline(time.Time{})
			_, _ = kept.ReadFrom(io.LimitReader(ours, unread(ours)))
		}
		close(done)
		_, _ = io.Copy(io.Discard, ours) // Or else those processes would die of SIGPIPE.
	}()
	return theirs, sync.OnceValue(func() string {
		_ = ours.SetReadDeadline(time.Unix(1, 0)) // Fails if the pipe has ended already.
		<-done
		return kept.String()
	})
}

// unread returns how many bytes wait in a pipe.
func unread(pipe *os.File) (count int64) {
	if raw, err := pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			n, _ := unix.IoctlGetInt(int(fd), ioctlUnread)
			count = int64(n)
		})
	}
	return count
}

// keptAtEachEnd is how much of a stream's start, and of its end, is kept.
const keptAtEachEnd = 1 << 20

// headAndTail keeps both ends of a stream in bounded memory.
type headAndTail struct {
	data    []byte
	dropped int64 // bytes that once followed the head
}

// ReadFrom reads until r ends. The buffer starts small, since most commands print little.
func (h *headAndTail) ReadFrom(r io.Reader) (total int64, err error) {
	for err == nil {
		if len(h.data) >= 3*keptAtEachEnd {
			h.trim()
		}
		h.data = slices.Grow(h.data, 2048)
		var n int
		n, err = r.Read(h.data[len(h.data):cap(h.data)])
		h.data, total = h.data[:len(h.data)+n], total+int64(n)
	}
	if err == io.EOF {
		err = nil
	}
	return total, err
}

func (h *headAndTail) trim() {
	if excess := len(h.data) - 2*keptAtEachEnd; excess > 0 {
		h.data = append(h.data[:keptAtEachEnd], h.data[keptAtEachEnd+excess:]...)
		h.dropped += int64(excess)
	}
}

func (h *headAndTail) String() string {
	if h.trim(); h.dropped == 0 {
		return string(h.data)
	}
	return fmt.Sprintf("%s\n[%d bytes of output dropped]\n%s", h.data[:keptAtEachEnd], h.dropped, h.data[keptAtEachEnd:])
}
