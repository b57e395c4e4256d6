// Package jail runs commands under the operating system's confinement.
//
// A jail is this program's own binary, executed again in the role of an init.
// The init builds the confinement once and then forks each command from a
// thread that is itself confined, so a command costs one fork and one exec.
// When its socket to the host closes, for whatever reason, it ends every
// process and exits.
//
// The package is mechanism only: what a jail shows is decided in package sandbox.
package jail

import (
	"errors"
	"path/filepath"
	"strings"
)

// Tier is the means of confinement.
type Tier string

const (
	// Namespaces gives commands their own users, mounts, processes and network.
	Namespaces Tier = "namespaces"
	// Landlock leaves commands in the host's namespaces and filters what they do there.
	Landlock Tier = "landlock"
	// None only clears the environment and ends the processes.
	None Tier = "none"
)

var (
	// ErrUnavailable means that this host does not offer the tier.
	ErrUnavailable = errors.New("not available here")
	// ErrOverlay means that the tier works, but an Overlay cannot be mounted.
	ErrOverlay = errors.New("cannot mount an overlay")
	// ErrGone means that the jail ended while a command was in it.
	ErrGone = errors.New("the sandbox ended before the command did")
)

// Spec describes a jail.
type Spec struct {
	// Tier is set by Start.
	Tier Tier
	// Mounts are all the files that commands see, besides /proc and a minimal /dev.
	// The deeper of two mounts wins, and of two at one path the later.
	Mounts []Mount
	// Dir is where commands start.
	Dir    string
	Limits Limits
	// Listen holds the loopback addresses on which Jail.Listeners accept commands' connections.
	Listen []string
	// Connect holds the further loopback ports that Landlock lets commands reach.
	Connect []int
}

// Limits bound commands. All must be positive.
type Limits struct {
	Memory    int64 // bytes of data in one process, and of files in one Temp mount
	FileSize  int64 // bytes in one file
	Processes int   // processes and threads in the jail
}

// MountKind says what a Mount puts at its path.
type MountKind int

// Landlock cannot move a file, so it heeds only ReadOnly, Writable and Hidden, each at its Source.
const (
	// ReadOnly shows the host's Source.
	ReadOnly MountKind = iota
	// Writable shows the host's Source, a folder that belongs to Halter: a root caller may change its owner.
	Writable
	// Hidden covers Source, which is also its Path, where another mount would show it.
	Hidden
	// Temp is an empty folder in memory.
	Temp
	// Overlay shows Layers.
	Overlay
	// Link is a symbolic link to Source, made only if nothing is at its path.
	Link
)

// Mount is one part of a jail's file tree. Paths are absolute and hold no symbolic links.
type Mount struct {
	Kind   MountKind
	Path   string
	Source string
	// Personal marks users' files, which matters when the caller is root. A
	// ReadOnly mount is then read as by its owner, and not as by anybody. A
	// Writable one may hold files of several owners.
	Personal bool
	Layers   Layers
}

// Layers are the folders of an overlay.
type Layers struct {
	Lower       []string // top first
	Upper, Work string   // in one parent folder
}

// Within reports whether path is dir or lies under it. Both must be clean.
func Within(dir, path string) bool {
	const separator = string(filepath.Separator)
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, separator)+separator)
}
