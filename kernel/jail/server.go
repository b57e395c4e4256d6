package jail

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// server runs the host's commands.
type server struct {
	host    *wire
	spawned chan struct{} // wakes reap when there is a child again
	// apart forks the processes that are kept from the other commands.
	apart func() (thread, error)

	mu       sync.Mutex
	commands map[int]uint64 // by process id
}

func (s *server) serve() {
	for {
		message, streams, err := receive[request](s.host)
		if err != nil {
			return
		}
		// The lock keeps reap from reporting an end before the start.
		s.mu.Lock()
		if message.Kill {
			unconfined(func() { s.kill(func(id uint64) bool { return id == message.ID }) })
		} else {
			s.spawn(message, streams)
		}
		s.mu.Unlock()
	}
}

func (s *server) spawn(message request, streams []*os.File) {
	var pid int
	var err error
	var on thread = func(work func()) { work() }
	if message.Apart {
		on, err = s.apart()
	}
	if err == nil {
		on(func() { pid, err = forkExec(convert[string](message.Argv), convert[string](message.Env), streams) })
	}
	closeAll(streams)
	answer := report{ID: message.ID}
	if err != nil {
		answer.Error, answer.Full = err.Error(), errors.Is(err, unix.EAGAIN)
	} else {
		s.commands[pid] = message.ID
		select {
		case s.spawned <- struct{}{}:
		default:
		}
	}
	_ = send(s.host, answer)
}

func forkExec(argv, env []string, streams []*os.File) (pid int, err error) {
	for _, entry := range env {
		if path, ok := strings.CutPrefix(entry, "PATH="); ok {
			_ = os.Setenv("PATH", path) // For LookPath. What it rejects, ForkExec does too.
		}
	}
	program, err := exec.LookPath(argv[0])
	if err != nil {
		return 0, err
	}
	pid, err = syscall.ForkExec(program, argv, &syscall.ProcAttr{
		Env:   env,
		Files: []uintptr{streams[0].Fd(), streams[1].Fd(), streams[2].Fd()},
		Sys:   &syscall.SysProcAttr{Setsid: true},
	})
	if err != nil {
		return 0, fmt.Errorf("start %s: %w", argv[0], err)
	}
	return pid, nil
}

// reap collects commands and the orphans that they leave.
func (s *server) reap() {
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, 0, nil)
		if errors.Is(err, unix.ECHILD) {
			<-s.spawned
		}
		s.mu.Lock()
		if id, ok := s.commands[pid]; ok {
			delete(s.commands, pid)
			if !adoptsOrphans {
				_ = unix.Kill(-pid, unix.SIGKILL)
			}
			code := status.ExitStatus()
			if status.Signaled() {
				code = 128 + int(status.Signal())
			}
			_ = send(s.host, report{ID: id, ExitCode: code})
		}
		s.mu.Unlock()
	}
}

func (s *server) kill(chosen func(id uint64) bool) {
	for pid, id := range s.commands {
		if chosen(id) {
			// Stopped first, or a script would go on to its next line when its child dies.
			_ = unix.Kill(-pid, unix.SIGSTOP)
			killFamily(pid)
			_ = unix.Kill(-pid, unix.SIGKILL)
		}
	}
}

// endAll returns when the init is the jail's last process. The kernel would
// empty a PID namespace by itself, but only after releasing the held file.
func (s *server) endAll() {
	s.mu.Lock()
	s.kill(func(uint64) bool { return true })
	for {
		pid, err := unix.Wait4(-1, nil, unix.WNOHANG, nil)
		switch {
		case errors.Is(err, unix.ECHILD):
			return
		case pid > 0:
			continue
		case os.Getpid() == 1:
			_ = unix.Kill(-1, unix.SIGKILL)
		default:
			killFamily(os.Getpid())
		}
		time.Sleep(200 * time.Microsecond)
	}
}
