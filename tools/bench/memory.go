package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
)

// waitAndWeigh waits for a process, and returns the most memory that it and its
// descendants held at once. It sums proportional set sizes, so that a page which
// several of them share counts once. It samples without pause, which slows the process.
func waitAndWeigh(process *exec.Cmd) (peak int, err error) {
	t := tree{process.Process.Pid: true, 0: false}
	ended := make(chan error, 1)
	go func() { ended <- process.Wait() }()
	for len(ended) == 0 {
		peak = max(peak, t.weigh())
	}
	if err = <-ended; err == nil && peak == 0 {
		err = errors.New("no memory could be read from /proc")
	}
	return peak, err
}

// tree remembers which processes descend from the root, so that an orphan still counts.
type tree map[int]bool

func (t tree) weigh() (total int) {
	entries, _ := os.ReadDir("/proc") // without it the peak is zero, which is reported
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && t.holds(pid) {
			kilobytes, _ := procField(pid, "smaps_rollup", "Pss") // one that has just ended holds nothing
			total += kilobytes << 10
		}
	}
	return total
}

func (t tree) holds(pid int) bool {
	if _, known := t[pid]; !known {
		parent, err := procField(pid, "status", "PPid")
		t[pid] = err == nil && t.holds(parent)
	}
	return t[pid]
}

func procField(pid int, file, name string) (value int, err error) {
	text, err := os.ReadFile(filepath.Join("/proc", strconv.Itoa(pid), file))
	if err != nil {
		return 0, err
	}
	_, rest, _ := bytes.Cut(text, []byte("\n"+name+":"))
	_, err = fmt.Sscan(string(rest), &value)
	return value, err
}
