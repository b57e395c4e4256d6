package jail

import (
	"bytes"
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// adoptsOrphans is whether the init can still find a process whose parent has ended.
const adoptsOrphans = true

// killFamily kills the session that leader leads and all that descends from
// it, which a process group alone would miss. It spares the leader.
func killFamily(leader int) {
	entries, _ := os.ReadDir("/proc")
	children := map[int][]int{}
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil || pid == leader {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		var state string
		var parent, group, session int
		afterName := stat[bytes.LastIndexByte(stat, ')')+1:]
		if _, err := fmt.Sscan(string(afterName), &state, &parent, &group, &session); err != nil {
			continue // It ended meanwhile.
		}
		if session == leader {
			parent = leader
		}
		children[parent] = append(children[parent], pid)
	}
	for doomed := children[leader]; len(doomed) > 0; {
		pid := doomed[0]
		_ = unix.Kill(pid, unix.SIGKILL)
		doomed = append(doomed[1:], children[pid]...)
	}
}
