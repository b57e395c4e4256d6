package jail

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"
)

// patience is how long an init gets to obey before it is killed.
const patience = 5 * time.Second

// Jail is the host's handle on a running jail. It is safe for concurrent use.
type Jail struct {
	// Listeners match Spec.Listen. They close with the jail.
	Listeners []net.Listener

	tier  Tier
	init  *exec.Cmd
	wire  *wire
	root  *os.Root
	gone  chan struct{} // closed once the init no longer reports
	close sync.Once

	mu      sync.Mutex
	lastID  uint64
	waiting map[uint64]chan report
}

// Start returns a jail that is ready for commands. The init keeps hold open,
// if it is not nil, until no other process of the jail is left. Describe is
// called while the init is starting, which takes about as long.
func Start(ctx context.Context, tier Tier, hold *os.File, describe func() (Spec, error)) (*Jail, error) {
	j := &Jail{tier: tier, gone: make(chan struct{}), waiting: map[uint64]chan report{}}
	if err := j.launch(hold); err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, func() { _ = j.init.Process.Kill() })
	spec, err := describe()
	if err == nil {
		spec.Tier = tier
		err = j.setUp(spec)
	}
	if !stop() {
		err = context.Cause(ctx)
	}
	go j.collect()
	if err != nil {
		j.Close()
		return nil, err
	}
	return j, nil
}

func (j *Jail) launch(hold *os.File) (err error) {
	ours, theirs, err := socketPair()
	if err != nil {
		return err
	}
	defer theirs.Close()
	if j.wire, err = newWire(ours); err != nil {
		return err
	}
	j.init = reexec(roleInit)
	j.init.ExtraFiles = []*os.File{theirs, hold}
	if err = startInit(j.init, j.tier); err != nil {
		j.wire.Close()
	}
	return err
}

// reexec prepares this binary to run in a role, out of reach of the terminal's signals.
func reexec(role string) *exec.Cmd {
	return &exec.Cmd{
		Path:        executable(),
		Args:        []string{role},
		Env:         []string{"GOMAXPROCS=2"},
		Dir:         "/",
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
}

func (j *Jail) setUp(spec Spec) error {
	paths, trees, err := lendTrees(spec)
	defer closeAll(trees)
	if err != nil {
		return err
	}
	if spec.Tier != Namespaces {
		if j.Listeners, err = listen(spec.Listen); err != nil {
			return err
		}
		spec.Listen, spec.Connect = nil, slices.Clone(spec.Connect)
		for _, listener := range j.Listeners {
			spec.Connect = append(spec.Connect, listener.Addr().(*net.TCPAddr).Port)
		}
	}
	sendErr := send(j.wire, setup{Spec: spec, Trees: paths}, trees...)
	answer, files, err := receive[ready](j.wire)
	defer closeAll(files)
	switch {
	case answer.Unavailable:
		return initError{answer.Error, ErrUnavailable}
	case answer.NoRoom:
		return initError{answer.Error, syscall.ENOSPC}
	case answer.Overlay:
		return initError{answer.Error, ErrOverlay}
	case answer.Error != "":
		return errors.New(answer.Error)
	case err != nil:
		return fmt.Errorf("the jail's init did not answer: %w", errors.Join(sendErr, err))
	}
	for _, file := range files[1:] {
		listener, err := net.FileListener(file)
		if err != nil {
			return err
		}
		j.Listeners = append(j.Listeners, listener)
	}
	if spec.Tier == Namespaces {
		spec.Dir = fdPath(int(files[0].Fd()))
	}
	j.root, err = os.OpenRoot(spec.Dir)
	return err
}

// initError is an error that crossed the wire and still matches its cause.
type initError struct {
	message string
	cause   error
}

func (e initError) Error() string { return e.message }
func (e initError) Unwrap() error { return e.cause }

// NoRoom reports whether err comes of a full disk. Running out of namespaces has the same number.
func NoRoom(err error) bool {
	return (errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)) && !errors.Is(err, ErrUnavailable)
}

func fdPath(fd int) string { return fmt.Sprintf("/proc/self/fd/%d", fd) }

func listen(addresses []string) (listeners []net.Listener, err error) {
	var config net.ListenConfig
	config.SetMultipathTCP(false)
	for _, address := range addresses {
		listener, err := config.Listen(context.Background(), "tcp", address)
		if err != nil {
			return listeners, err
		}
		listeners = append(listeners, listener)
	}
	return listeners, nil
}

// collect hands each report to the process that it is about.
func (j *Jail) collect() {
	defer close(j.gone)
	for {
		message, _, err := receive[report](j.wire)
		if err != nil {
			return
		}
		j.mu.Lock()
		if reports, ok := j.waiting[message.ID]; ok {
			reports <- message
		}
		j.mu.Unlock()
	}
}

// Alive reports whether the jail can still take commands.
func (j *Jail) Alive() bool {
	select {
	case <-j.gone:
		return false
	default:
		return true
	}
}

// WithDir lets use work on Spec.Dir as a command would see it and own it.
// Use must do its work on the calling goroutine.
func (j *Jail) WithDir(use func(*os.Root) error) error {
	if j.tier == Namespaces {
		defer actAsCommands()()
	}
	return use(j.root)
}

// Close returns when every process of the jail has ended.
func (j *Jail) Close() {
	j.close.Do(func() {
		closeAll(j.Listeners)
		if j.root != nil {
			j.root.Close()
		}
		j.wire.Close()
		defer time.AfterFunc(patience, func() { _ = j.init.Process.Kill() }).Stop()
		_ = j.init.Wait() // However the init ended, it is gone.
		<-j.gone
	})
}
