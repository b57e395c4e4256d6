// Package pgtest gives a test a PostgreSQL of its own, on loopback and in a temporary folder.
package pgtest

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"
)

// Password is that of every URL here, so that a test can look for it in output.
const Password = "pgtest-5ecret-w0rd"

// ErrNotInstalled means that this machine has no PostgreSQL server.
var ErrNotInstalled = errors.New("PostgreSQL is not installed (Debian's package is postgresql)")

// T is the part of testing.TB that is needed here.
type T interface {
	Cleanup(func())
	Fatal(args ...any)
	Skip(args ...any)
}

// Server is a PostgreSQL with one superuser.
type Server struct {
	// URL names its first database.
	URL string

	bin, dir, port string
	user           *syscall.Credential
	process        *os.Process
	exited         chan struct{}
	databases      atomic.Int64
}

// Start returns a server that ends with the test. It skips the test if PostgreSQL is not installed.
func Start(t T) *Server {
	s, err := New()
	Require(t, err)
	t.Cleanup(s.Close)
	return s
}

// Require skips the test for ErrNotInstalled, and fails it for any other error.
func Require(t T, err error) {
	if errors.Is(err, ErrNotInstalled) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
}

// New returns a running server that several tests can share. It must be closed.
func New() (s *Server, err error) {
	programs, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if onPath, err := exec.LookPath("initdb"); err == nil && programs == nil {
		programs = []string{onPath}
	}
	if len(programs) == 0 {
		return nil, ErrNotInstalled
	}
	s = &Server{bin: filepath.Dir(programs[len(programs)-1])}
	if s.dir, err = os.MkdirTemp("", "pgtest"); err != nil {
		return nil, err
	}
	if err = s.create(); err == nil {
		err = s.Resume()
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Server) create() error {
	if os.Geteuid() == 0 { // PostgreSQL refuses to run as root
		const nobody = 65534
		s.user = &syscall.Credential{Uid: nobody, Gid: nobody}
		if err := os.Chown(s.dir, nobody, nobody); err != nil {
			return err
		}
	}
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	s.port = strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	s.URL = s.url("postgres")
	return errors.Join(listener.Close(), s.run("initdb", "-D", "data", "-U", "halter", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"))
}

func (s *Server) url(database string) string {
	return fmt.Sprintf("postgres://halter:%s@127.0.0.1:%s/%s?sslmode=disable", Password, s.port, database)
}

// NewDatabase adds an empty database and returns its URL.
func (s *Server) NewDatabase() (string, error) {
	name := fmt.Sprint("test", s.databases.Add(1))
	return s.url(name), s.run("createdb", "--maintenance-db", s.URL, name)
}

// Crash stops the server without a checkpoint, so that it has to recover from its log.
func (s *Server) Crash() { s.signal(syscall.SIGQUIT) }

// Stop ends the server's sessions and shuts it down cleanly.
func (s *Server) Stop() { s.signal(syscall.SIGINT) }

// Resume starts a stopped server on the same port, and returns when it takes connections.
func (s *Server) Resume() error {
	// Without fsync, a commit still survives all that a test can do to the server.
	postgres := s.command("postgres", "-D", "data", "-h", "127.0.0.1", "-p", s.port, "-k", "", "-F", "-N", "200", "-B", "32MB")
	log, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	postgres.Stderr = log
	if err := postgres.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	s.process, s.exited = postgres.Process, exited
	go func() {
		_ = postgres.Wait() // the log says more
		close(exited)
	}()
	patience := time.After(time.Minute)
	for {
		err := s.run("pg_isready", "-d", s.URL)
		if err == nil {
			return nil
		}
		select {
		case <-patience:
			return err
		case <-exited:
			said, _ := os.ReadFile(log.Name())
			return fmt.Errorf("PostgreSQL did not start: %s", said)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// Close stops the server and removes its data.
func (s *Server) Close() {
	s.Crash()
	_ = os.RemoveAll(s.dir)
}

func (s *Server) signal(signal syscall.Signal) {
	if s.process != nil {
		_ = s.process.Signal(signal) // it may have ended already
		<-s.exited
	}
}

func (s *Server) command(program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(context.Background(), filepath.Join(s.bin, program), args...)
	command.Dir, command.Env = s.dir, []string{"LC_ALL=C"}
	command.SysProcAttr = &syscall.SysProcAttr{Credential: s.user}
	return command
}

func (s *Server) run(program string, args ...string) error {
	if output, err := s.command(program, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", program, err, output)
	}
	return nil
}
