package jail

import (
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A rule gives a verdict on a system call if all its conditions hold. The
// first rule that applies wins, and a call that none applies to is allowed.
type rule struct {
	call    uint32
	verdict uint32
	when    []condition
}

// A condition tests the low 32 bits of an argument.
type condition struct {
	argument uint32
	test     uint16
	value    uint32
	negated  bool
}

func is(argument, value uint32) condition    { return condition{argument, unix.BPF_JEQ, value, false} }
func isNot(argument, value uint32) condition { return condition{argument, unix.BPF_JEQ, value, true} }
func hasAny(argument, bits uint32) condition { return condition{argument, unix.BPF_JSET, bits, false} }

func fail(errno unix.Errno) uint32 { return unix.SECCOMP_RET_ERRNO | uint32(errno) }

func deny(call uint32, when ...condition) rule { return rule{call, fail(unix.EPERM), when} }

func always(verdict uint32, calls ...uint32) []rule {
	rules := make([]rule, len(calls))
	for i, call := range calls {
		rules[i] = rule{call: call, verdict: verdict}
	}
	return rules
}

// commonRules close the parts of the kernel that build tools do not need and escapes do.
func commonRules() []rule {
	const newNamespace = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET |
		unix.CLONE_NEWIPC | unix.CLONE_NEWUTS | unix.CLONE_NEWCGROUP
	// What a filter cannot look into is reported as missing, so that programs use the older call.
	rules := always(fail(unix.ENOSYS), unix.SYS_CLONE3, unix.SYS_IO_URING_SETUP)
	rules = append(rules, always(fail(unix.EPERM),
		unix.SYS_MOUNT, unix.SYS_UMOUNT2, unix.SYS_PIVOT_ROOT, unix.SYS_OPEN_TREE, unix.SYS_MOVE_MOUNT,
		unix.SYS_FSOPEN, unix.SYS_FSPICK, unix.SYS_MOUNT_SETATTR, unix.SYS_SETNS, unix.SYS_OPEN_BY_HANDLE_AT,
		unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY,
		unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD, unix.SYS_SYSLOG,
	)...)
	return append(rules,
		deny(unix.SYS_CLONE, hasAny(0, newNamespace)),
		deny(unix.SYS_UNSHARE, hasAny(0, newNamespace)),
		// A network namespace does not contain every family: AF_VSOCK reaches the hypervisor.
		rule{unix.SYS_SOCKET, fail(unix.EAFNOSUPPORT), []condition{
			isNot(0, unix.AF_UNIX), isNot(0, unix.AF_INET), isNot(0, unix.AF_INET6), isNot(0, unix.AF_NETLINK),
		}},
	)
}

// assemble compiles rules for a little-endian machine.
func assemble(rules []rule) []unix.SockFilter {
	const (
		callAt, archAt, argumentsAt = 0, 4, 16 // in struct seccomp_data
		x32Calls                    = 0x40000000
	)
	load := func(offset uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
	}
	jump := func(test uint16, value uint32, ifTrue, ifFalse uint8) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | test, K: value, Jt: ifTrue, Jf: ifFalse}
	}
	give := func(verdict uint32) unix.SockFilter { return unix.SockFilter{Code: unix.BPF_RET, K: verdict} }

	// The calls of another architecture have other numbers, and would slip past the rules.
	program := []unix.SockFilter{
		load(archAt), jump(unix.BPF_JEQ, auditArch, 0, 2),
		load(callAt), jump(unix.BPF_JGE, x32Calls, 0, 1),
		give(fail(unix.ENOSYS)),
	}
	for _, rule := range rules {
		if len(rule.when) == 0 {
			program = append(program, jump(unix.BPF_JEQ, rule.call, 0, 1), give(rule.verdict))
			continue
		}
		left := uint8(2*len(rule.when) + 1) // up to and including the verdict
		program = append(program, jump(unix.BPF_JEQ, rule.call, 0, left+1))
		for _, c := range rule.when {
			left -= 2
			check := jump(c.test, c.value, 0, left)
			if c.negated {
				check.Jt, check.Jf = check.Jf, check.Jt
			}
			program = append(program, load(argumentsAt+8*c.argument), check)
		}
		program = append(program, give(rule.verdict), load(callAt))
	}
	return append(program, give(unix.SECCOMP_RET_ALLOW))
}

func installFilter(rules []rule) error {
	_, err := loadFilter(rules, 0)
	return err
}

func loadFilter(rules []rule, flags uintptr) (result int, err error) {
	program := assemble(rules)
	header := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&header)))
	if errno != 0 {
		return 0, fmt.Errorf("%w: %w", ErrUnavailable, os.NewSyscallError("seccomp", errno))
	}
	return int(fd), nil
}
