package journal

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/dispatch"
	"github.com/halter-run/halter/kernel/event"
)

// machineName returns the name that a state folder has in its fleet. It is the
// target of a symbolic link, which is made whole or not at all, and only once.
func machineName(dir string) (string, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	host, _ := os.Hostname() // only a hint for people
	words := regexp.MustCompile(`[a-z0-9]+`).FindAllString(strings.ToLower(fmt.Sprintf("%.40s %.10s", host, rand.Text())), -1)
	link := filepath.Join(dir, "machine")
	if err := os.Symlink(strings.Join(words, "-"), link); errors.Is(err, fs.ErrExist) {
		return givenName(link)
	} else if err != nil {
		return "", err
	}
	folder, err := os.Open(dir)
	if err != nil {
		return "", err
	}
	return strings.Join(words, "-"), errors.Join(folder.Sync(), folder.Close())
}

// givenName reads a link that a person may have made.
func givenName(link string) (string, error) {
	name, err := os.Readlink(link)
	if err != nil {
		return "", err
	}
	if err := dispatch.CheckMachineName(name); err != nil {
		return "", fmt.Errorf("the link %s: %w", link, err)
	}
	return name, nil
}

// Machine returns this machine's name in its fleet, or "" on SQLite.
func (s *Store) Machine() string { return s.machine }

// elsewhere is an ErrHeld: the run is for another machine to work on.
type elsewhere struct{ error }

func (elsewhere) Unwrap() error { return ErrHeld }

// CheckHere refuses a run whose stage and undo data are on another machine, and names that.
func (s *Store) CheckHere(run Run) error {
	if run.Machine == "" || run.Machine == s.machine {
		return nil
	}
	return elsewhere{fmt.Errorf("the files of run %s are on the machine %s, and this is %s: do that there", run.ID, run.Machine, s.machine)}
}

// pin ties a root with a workspace to the first machine that claims it, and refuses any other.
func (s *Store) pin(tx *statements, l *Lease, dir, machine string) error {
	if machine != "" || s.machine == "" || dir == "" || l.Run != l.root || l.Status.Final() {
		return s.CheckHere(Run{ID: l.Run, Machine: machine})
	}
	if _, err := os.Stat(dir); err != nil && !l.Cancelling {
		return elsewhere{fmt.Errorf("run %s needs a machine that has its workspace: %w", l.Run, err)}
	}
	return tx.exec(`UPDATE runs SET machine = $2 WHERE number = $1`, l.number, s.machine)
}

// lastPinned returns the last of a thread's runs to have had files on a machine.
func lastPinned(runs []Run) (last Run) {
	for _, run := range runs {
		if run.Machine != "" {
			last = run
		}
	}
	return last
}

// followStage ties a new run to the machine on which its thread has changes staged.
func followStage(tx *statements, id contracts.RunID, thread contracts.ThreadID) error {
	runs, err := threadRuns(tx, thread)
	if holder := lastPinned(runs); holder.Outcome.Fate == event.Staged {
		return tx.exec(`UPDATE runs SET machine = $2 WHERE id = $1 AND dir <> ''`, id, holder.Machine)
	}
	return err
}
