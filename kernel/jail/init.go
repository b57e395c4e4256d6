package jail

import (
	"errors"
	"io"
	"net"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// A role is the whole command line of a process that this package started.
const (
	roleInit = "halter-jail"
	// roleIdle only exists, so that the host can open its user namespace.
	roleIdle = "halter-jail-idle"
)

// hostFD is the init's socket to the host. The held file follows it.
const hostFD = 3

// Main returns at once, unless this process was started as part of a jail:
// then it plays its role and exits. A program that starts jails must call it
// before it does anything else.
func Main() {
	if len(os.Args) != 1 {
		return
	}
	switch os.Args[0] {
	case roleInit:
		// Commands are forked from a thread that is not the main one, so that
		// the process as a whole stays outside their Landlock domain.
		runtime.LockOSThread()
		go func() {
			runtime.LockOSThread()
			runInit()
			syscall.Exit(0)
		}()
		select {}
	case roleIdle:
		_, _ = io.Copy(io.Discard, os.Stdin)
		syscall.Exit(0)
	}
}

func runInit() {
	// Besides its own, the init has whatever descriptors the host's parent left open.
	inherited, err := os.ReadDir("/dev/fd")
	if err != nil {
		return
	}
	for _, entry := range inherited {
		if fd, err := strconv.Atoi(entry.Name()); err == nil {
			unix.CloseOnExec(fd)
		}
	}
	host, err := newWire(os.NewFile(hostFD, "host"))
	if err != nil {
		return
	}
	// Handled and not ignored, since commands would inherit that.
	signal.Notify(make(chan os.Signal, 1), unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM)
	message, trees, err := receive[setup](host)
	if err != nil {
		return
	}
	files, err := prepare(message, trees)
	if err != nil {
		_ = send(host, ready{Error: err.Error(), Unavailable: errors.Is(err, ErrUnavailable), NoRoom: NoRoom(err), Overlay: errors.Is(err, ErrOverlay)})
		return
	}
	_ = send(host, ready{}, files...) // If the host is gone, serve finds out.
	closeAll(files)

	s := &server{host: host, commands: map[int]uint64{}, spawned: make(chan struct{}, 1)}
	s.apart = sync.OnceValues(func() (thread, error) { return confinedThread(message.Spec) })
	go s.reap()
	s.serve()
	unconfined(s.endAll)
}

// prepare builds the jail, confines the calling thread, and returns the files of the ready message.
func prepare(message setup, trees []*os.File) ([]*os.File, error) {
	spec := message.Spec
	if spec.Tier == Namespaces {
		if err := enterNamespaces(message, trees); err != nil {
			return nil, err
		}
	}
	if err := os.Chdir(spec.Dir); err != nil {
		return nil, err
	}
	dir, err := os.Open(".")
	if err != nil {
		return nil, err
	}
	files := []*os.File{dir}
	listeners, err := listen(spec.Listen)
	defer closeAll(listeners)
	if err != nil {
		return nil, err
	}
	for _, listener := range listeners {
		file, err := listener.(*net.TCPListener).File()
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, confine(spec)
}
