package jail

import (
	"errors"
	"os"
	"time"
)

// Process is a command in a jail, in a session of its own.
type Process struct {
	jail     *Jail
	id       uint64
	done     chan struct{}
	exitCode int
	err      error
}

// Spawn starts argv, looked up on the PATH in env, with exactly that
// environment. After an error other than ErrGone, nothing has run.
func (j *Jail) Spawn(argv, env []string, stdin, stdout, stderr *os.File) (*Process, error) {
	return j.spawn(false, argv, env, stdin, stdout, stderr)
}

// SpawnApart is Spawn for a process that holds secrets. Where the kernel has
// Landlock, those that Spawn starts cannot read its environment, memory or descriptors.
func (j *Jail) SpawnApart(argv, env []string, stdin, stdout, stderr *os.File) (*Process, error) {
	return j.spawn(true, argv, env, stdin, stdout, stderr)
}

func (j *Jail) spawn(apart bool, argv, env []string, stdin, stdout, stderr *os.File) (*Process, error) {
	reports := make(chan report, 2)
	j.mu.Lock()
	j.lastID++
	p := &Process{jail: j, id: j.lastID, done: make(chan struct{})}
	j.waiting[p.id] = reports
	j.mu.Unlock()

	err := send(j.wire, request{ID: p.id, Apart: apart, Argv: convert[[]byte](argv), Env: convert[[]byte](env)}, stdin, stdout, stderr)
	if err == nil {
		_, err = j.await(reports)
	}
	if err != nil {
		j.forget(p.id)
		return nil, err
	}
	go func() {
		p.exitCode, p.err = j.await(reports)
		j.forget(p.id)
		close(p.done)
	}()
	return p, nil
}

func (j *Jail) await(reports chan report) (exitCode int, err error) {
	var message report
	select {
	case message = <-reports:
	case <-j.gone:
		if len(reports) == 0 {
			return -1, ErrGone
		}
		message = <-reports
	}
	if message.Full { // Not even a command that would make room can run.
		j.Close()
		return -1, errors.New("earlier commands had used up the limit on processes; they have all been ended, so try again")
	}
	if message.Error != "" {
		return -1, errors.New(message.Error)
	}
	return message.ExitCode, nil
}

func (j *Jail) forget(id uint64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	delete(j.waiting, id)
}

// Wait returns the exit status once the command itself has ended, whatever it
// left running. A signal gives 128 plus its number, as in a shell.
func (p *Process) Wait() (exitCode int, err error) {
	<-p.done
	return p.exitCode, p.err
}

// Kill ends the command, its session and its descendants, and returns when the command is gone.
func (p *Process) Kill() {
	_ = send(p.jail.wire, request{ID: p.id, Kill: true}) // Fails only if the jail, and so the command, has ended.
	select {
	case <-p.done:
	case <-time.After(patience):
		p.jail.Close()
	}
}
