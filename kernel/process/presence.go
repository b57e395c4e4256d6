package process

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/halter-run/halter/kernel/event"
)

// presence is a file that a worker keeps locked for as long as it lives. The
// operating system drops the lock however the worker dies, so the others on
// this machine know at once, and need not wait for its leases to run out.
type presence struct {
	dir      string
	machine  string // starts the name of each of its workers
	worker   string
	announce func() error // before the first claim
	file     *os.File
}

func newPresence(dir, machine string) *presence {
	p := &presence{dir: dir, machine: machine, worker: machine + event.NewID()}
	p.announce = sync.OnceValue(func() (err error) {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
		if p.file, err = os.OpenFile(filepath.Join(dir, p.worker), os.O_CREATE|os.O_EXCL|os.O_RDWR, 0o600); err != nil {
			return err
		}
		return unix.Flock(int(p.file.Fd()), unix.LOCK_EX)
	})
	return p
}

func (p *presence) withdraw() error {
	if p.file == nil {
		return nil
	}
	return errors.Join(os.Remove(p.file.Name()), p.file.Close())
}

// dead is true only when it is certain, which it never is of another machine's worker.
func (p *presence) dead(worker string) bool {
	if !p.sharesMachine(worker) {
		return false
	}
	file, err := os.Open(filepath.Join(p.dir, worker))
	if err != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	defer file.Close()
	if unix.Flock(int(file.Fd()), unix.LOCK_SH|unix.LOCK_NB) != nil {
		return false
	}
	_ = os.Remove(file.Name()) // its absence says the same
	return true
}

// sharesMachine goes by length too, since the names of web10's workers also start with web1.
func (p *presence) sharesMachine(worker string) bool {
	return p.machine == "" || strings.HasPrefix(worker, p.machine) && len(worker) == len(p.worker)
}
