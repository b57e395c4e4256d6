package jail

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The versions of Landlock that added what the jail uses.
const (
	abiRefer       = 2 // Linux 5.19
	abiTruncate    = 3 // Linux 6.2
	abiTCP         = 4 // Linux 6.7
	abiScopes      = 6 // Linux 6.12
	abiUnixSockets = 9
)

const (
	accessRead        = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_READ_DIR
	accessAll         = unix.LANDLOCK_ACCESS_FS_TRUNCATE<<1 - 1
	accessUnixSockets = unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX // connecting, by its path, to a socket made outside the domain
	// accessOfFiles is what a rule may grant on something that is not a folder.
	accessOfFiles = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE |
		unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
)

func landlockABI() int {
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(abi)
}

// LandlockGap names a promise of Namespaces that Landlock would not keep on
// this host. It is empty if there is none, and an error if there is no Landlock tier at all.
func LandlockGap() (gap string, err error) { return landlockGap(landlockABI(), callerIsRoot()) }

func landlockGap(abi int, root bool) (gap string, err error) {
	switch {
	case abi < abiTruncate:
		return "", fmt.Errorf("%w: it needs Linux 6.2 or later with Landlock enabled", ErrUnavailable)
	case abi < abiTCP:
		return "before Linux 6.7 commands have no network, not even to granted hosts, and can signal your other processes", nil
	case abi < abiScopes:
		return "before Linux 6.12 commands can signal your other processes", nil
	case root:
		return "the limit on processes does not bind root", nil
	}
	return "", nil
}

// enterDomain adds to namespaces, where the kernel can, what they leave open: the
// processes of another domain, and sockets that the host listens on in a visible folder.
func enterDomain() error {
	// Any ruleset forbids moving files between folders unless it grants that.
	handled := unix.LandlockRulesetAttr{Handled_access_fs: unix.LANDLOCK_ACCESS_FS_REFER}
	switch abi := landlockABI(); {
	case abi < abiRefer:
		return nil
	case abi >= abiUnixSockets:
		handled.Handled_access_fs |= accessUnixSockets
	}
	rules, err := newRuleset(handled)
	if err != nil {
		return err
	}
	return errors.Join(rules.allow("/", unix.LANDLOCK_ACCESS_FS_REFER, nil), rules.enforce())
}

// confineOnHost is the Landlock tier.
func confineOnHost(spec Spec) error {
	if _, err := LandlockGap(); err != nil {
		return err
	}
	abi := landlockABI()
	handled := unix.LandlockRulesetAttr{Handled_access_fs: accessAll}
	if abi >= abiTCP {
		handled.Handled_access_net = unix.LANDLOCK_ACCESS_NET_CONNECT_TCP
	}
	if abi >= abiScopes {
		handled.Scoped = unix.LANDLOCK_SCOPE_SIGNAL | unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET
	}
	if abi >= abiUnixSockets {
		handled.Handled_access_fs |= accessUnixSockets
	}
	rules, err := newRuleset(handled)
	if err != nil {
		return err
	}
	hidden := systemSecrets()
	for _, mount := range spec.Mounts {
		if mount.Kind == Hidden {
			hidden = append(hidden, mount.Source)
		} else {
			hidden = slices.DeleteFunc(hidden, func(path string) bool { return path == mount.Source })
		}
	}
	errs := []error{rules.allow("/proc", accessRead, nil)}
	for _, device := range devices {
		errs = append(errs, rules.allow(device, accessOfFiles, nil))
	}
	var writable []string
	for _, mount := range spec.Mounts {
		switch mount.Kind {
		case ReadOnly:
			errs = append(errs, rules.allow(mount.Source, accessRead, hidden))
		case Writable:
			errs = append(errs, rules.allow(mount.Source, accessAll, nil))
			writable = append(writable, mount.Source)
		}
	}
	if err := errors.Join(append(errs, rules.enforce())...); err != nil {
		return err
	}
	m := mediator{writable: writable, loopback: loopback{granted: spec.Connect, servers: map[uint64]bool{}}}
	return m.mediate(hostRules(abi))
}

// systemSecrets lists what root could read in /etc only as its owner.
func systemSecrets() (paths []string) {
	if !callerIsRoot() {
		return nil
	}
	_ = filepath.WalkDir("/etc", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil
		}
		if info, err := entry.Info(); err == nil && info.Mode()&0o004 == 0 {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

// hostRules deny what namespaces would have contained and Landlock does not see.
func hostRules(abi int) []rule {
	rules := always(fail(unix.EPERM),
		unix.SYS_SHMGET, unix.SYS_SHMAT, unix.SYS_SHMCTL, unix.SYS_SEMGET, unix.SYS_SEMOP, unix.SYS_SEMTIMEDOP, unix.SYS_SEMCTL,
		unix.SYS_MSGGET, unix.SYS_MSGSND, unix.SYS_MSGRCV, unix.SYS_MSGCTL, unix.SYS_MQ_OPEN, unix.SYS_MQ_UNLINK,
		unix.SYS_IOPRIO_SET,
	)
	rules = append(rules,
		deny(unix.SYS_PRLIMIT64, isNot(0, 0)),
		deny(unix.SYS_SETPRIORITY, isNot(0, unix.PRIO_PROCESS)),
		deny(unix.SYS_SETPRIORITY, isNot(1, 0)),
		deny(unix.SYS_SCHED_SETSCHEDULER, isNot(0, 0)),
		deny(unix.SYS_SCHED_SETATTR, isNot(0, 0)),
		deny(unix.SYS_SOCKET, is(0, unix.AF_NETLINK), isNot(2, unix.NETLINK_ROUTE)),
	)
	if abi < abiUnixSockets {
		// One end of a pair of datagram sockets can still send to any path.
		rules = append(rules, deny(unix.SYS_SOCKET, is(0, unix.AF_UNIX)), deny(unix.SYS_SOCKETPAIR, hasAny(1, unix.SOCK_DGRAM)))
	}

	// This thread shares the commands' domain, and a signal to it would end the init that must outlive them.
	for _, call := range []uint32{unix.SYS_KILL, unix.SYS_TKILL, unix.SYS_TGKILL, unix.SYS_RT_SIGQUEUEINFO, unix.SYS_RT_TGSIGQUEUEINFO} {
		for _, target := range []int{unix.Gettid(), os.Getpid(), -os.Getpid(), -1} {
			rules = append(rules, deny(call, is(0, uint32(target))))
		}
	}
	rules = append(rules, deny(unix.SYS_FCNTL, is(1, unix.F_SETSIG)), rule{call: unix.SYS_PIDFD_SEND_SIGNAL, verdict: fail(unix.ENOSYS)})
	return slices.Concat(commonRules(), rules, attributeRules(), loopbackRules(abi))
}

type ruleset struct{ fd uintptr }

func newRuleset(handled unix.LandlockRulesetAttr) (ruleset, error) {
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&handled)), unsafe.Sizeof(handled), 0)
	return ruleset{fd}, syscallError("landlock_create_ruleset", errno)
}

// allow grants access under path. Landlock cannot deny, so a folder that
// holds something hidden is granted entry by entry.
func (r ruleset) allow(path string, access uint64, hidden []string) error {
	if slices.Contains(hidden, path) {
		return nil
	}
	if slices.ContainsFunc(hidden, func(each string) bool { return Within(path, each) }) {
		entries, _ := os.ReadDir(path) // What cannot be listed is not granted.
		for _, entry := range entries {
			if err := r.allow(filepath.Join(path, entry.Name()), access, hidden); err != nil {
				return err
			}
		}
		return nil
	}
	fd, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil // Commands could not open it either.
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return err
	}
	if stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		access &= accessOfFiles
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: access, Parent_fd: int32(fd)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, r.fd, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	return syscallError("landlock_add_rule", errno)
}

// enforce restricts the calling thread and closes the ruleset.
func (r ruleset) enforce() error {
	defer unix.Close(int(r.fd))
	_, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, r.fd, 0, 0)
	return syscallError("landlock_restrict_self", errno)
}

func syscallError(name string, errno unix.Errno) error {
	if errno == 0 {
		return nil
	}
	return os.NewSyscallError(name, errno)
}
