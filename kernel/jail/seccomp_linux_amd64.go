package jail

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_X86_64

// The old forms of calls that change a file's attributes, which newer architectures lack.
var (
	oldChmod = []uint32{unix.SYS_CHMOD}
	oldChown = []uint32{unix.SYS_CHOWN, unix.SYS_LCHOWN}
	oldUtime = []uint32{unix.SYS_UTIME, unix.SYS_UTIMES, unix.SYS_FUTIMESAT}
)
