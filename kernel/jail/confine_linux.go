package jail

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"

	"golang.org/x/sys/unix"
)

// confine restricts the calling thread, and so every command forked from it.
// The init's other threads keep their rights; no command can reach into them.
func confine(spec Spec) error {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil || spec.Tier == None {
		return err
	}
	keepSpareThreads()
	if err := confineThread(spec); err != nil {
		return err
	}
	return setLimits(spec)
}

func confineThread(spec Spec) error {
	if spec.Tier == None {
		return nil
	}
	var noCapabilities [2]unix.CapUserData
	err := errors.Join(
		unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0),
		// With this set, not even root regains a capability by executing a program.
		unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0),
		unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &noCapabilities[0]),
	)
	if err != nil {
		return fmt.Errorf("drop privileges: %w", err)
	}
	if spec.Tier == Landlock {
		return confineOnHost(spec)
	}
	return errors.Join(enterDomain(), installFilter(commonRules()))
}

// keepSpareThreads has the Go runtime start its threads now: it would crash
// if it needed one while commands have used up the limit on processes.
func keepSpareThreads() {
	const spare = 6
	var started sync.WaitGroup
	started.Add(spare)
	for range spare {
		go func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			started.Done()
			started.Wait()
		}()
	}
	started.Wait()
}

// Commands inherit their limits from the init, which must fit within them too.
const (
	initThreads = 14
	initGrowth  = 64 << 20
)

func setLimits(spec Spec) error {
	others := initThreads
	if spec.Tier == Landlock {
		// Outside a user namespace, the kernel counts all the user's processes.
		var host unix.Sysinfo_t
		if err := unix.Sysinfo(&host); err != nil {
			return err
		}
		others = int(host.Procs)
	}
	pages, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return err
	}
	var other, data int64
	if _, err := fmt.Sscan(string(pages), &other, &other, &other, &other, &other, &data); err != nil {
		return err
	}
	memory := max(spec.Limits.Memory, data*int64(os.Getpagesize())+initGrowth)
	for resource, value := range map[int]uint64{
		unix.RLIMIT_DATA:  uint64(memory), // RLIMIT_AS would stop Go and Node from starting.
		unix.RLIMIT_FSIZE: uint64(spec.Limits.FileSize),
		unix.RLIMIT_NPROC: uint64(spec.Limits.Processes + others),
		unix.RLIMIT_CORE:  0,
	} {
		var limit unix.Rlimit
		if err := unix.Getrlimit(resource, &limit); err != nil {
			return err
		}
		value = min(value, limit.Max)
		if err := unix.Setrlimit(resource, &unix.Rlimit{Cur: value, Max: value}); err != nil {
			return fmt.Errorf("set limits: %w", err)
		}
	}
	return nil
}
