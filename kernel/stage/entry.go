package stage

import (
	"io/fs"
	"iter"
	"maps"
	"slices"
	"strings"
	"syscall"
)

// entryType is what a path holds.
type entryType uint8

const (
	absent entryType = iota
	regular
	folder
	symlink
	special // a FIFO, a socket, a device or an overlay's whiteout
)

// entry is a path's metadata. The zero entry is a path that does not exist.
type entry struct {
	Type         entryType
	Mode         fs.FileMode // without the type
	UID, GID     int
	Size         int64
	Mtime, Ctime int64
	Inode        uint64
	Offset       int64 // of its content, once that is in an archive
}

// listing holds entries by their paths, which are relative and have forward slashes.
type listing map[string]entry

func entryOf(info fs.FileInfo) entry {
	stat := info.Sys().(*syscall.Stat_t)
	e := entry{Type: special, Mode: info.Mode() &^ fs.ModeType, UID: int(stat.Uid), GID: int(stat.Gid)}
	switch info.Mode().Type() {
	case fs.ModeDir:
		e.Type = folder
		return e // its size and times follow its contents, which are entries of their own
	case fs.ModeSymlink:
		e.Type, e.Mode = symlink, fs.ModePerm
	case 0:
		e.Type = regular
	}
	e.Size, e.Mtime, e.Ctime, e.Inode = info.Size(), info.ModTime().UnixNano(), ctime(stat), stat.Ino
	return e
}

func (e entry) hasContent() bool { return e.Type == regular || e.Type == symlink }

// resembles reports whether two entries can differ in nothing but their bytes.
func (e entry) resembles(other entry) bool {
	return e.Type == other.Type && e.Mode.Perm() == other.Mode.Perm() && e.Size == other.Size
}

// sorted returns the paths, with each folder before its contents.
func (l listing) sorted() []string { return slices.Sorted(maps.Keys(l)) }

// lineage yields a clean path and then each folder above it, leaving out the root.
func lineage(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for p := name; p != "." && p != "" && yield(p); {
			p = p[:max(strings.LastIndexByte(p, '/'), 0)]
		}
	}
}
