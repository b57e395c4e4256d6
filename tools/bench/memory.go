package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
)

// waitAndWeigh waits for a process, and returns the most memory that it and its
// descendants held at once. It sums proportional set sizes, so that a page which
// several of them share counts once. It samples without pause, which slows the process.
func waitAndWeigh(process *exec.Cmd) (peak int, err error) {
	t := treeOf(process)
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

func treeOf(root *exec.Cmd) tree { return tree{root.Process.Pid: true, 0: false} }

func (t tree) weigh() (total int) {
	entries, _ := os.ReadDir("/proc") // without it the peak is zero, which is reported
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil || !t.holds(pid) {
			continue
		}
		// After vfork, a child shows all of its parent's memory as its own until it starts a program.
		if _, flags, err := stat(pid); err == nil && flags&forkedOnly == 0 {
			total += proportionalSize(pid)
		}
	}
	return total
}

func (t tree) holds(pid int) bool {
	if _, known := t[pid]; !known {
		parent, _, err := stat(pid)
		t[pid] = err == nil && t.holds(parent)
	}
	return t[pid]
}

// forkedOnly is Linux's PF_FORKNOEXEC.
const forkedOnly = 0x40

func stat(pid int) (parent, flags int, err error) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0, 0, err
	}
	afterName := text[bytes.LastIndexByte(text, ')')+1:]
	var other string
	_, err = fmt.Sscan(string(afterName), &other, &parent, &other, &other, &other, &other, &flags)
	return parent, flags, err
}

// proportionalSize is zero for a process that has ended.
func proportionalSize(pid int) int {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", pid))
	_, rest, _ := bytes.Cut(text, []byte("\nPss:"))
	var kilobytes int
	_, _ = fmt.Sscan(string(rest), &kilobytes)
	return kilobytes << 10
}
