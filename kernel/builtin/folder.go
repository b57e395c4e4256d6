package builtin

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// visibleEntries lists a folder by name, without what is hidden or may not be read.
func (f files) visibleEntries(root *os.Root, rel string) ([]fs.DirEntry, error) {
	folder, err := openFolder(root, rel)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	entries, err := folder.ReadDir(-1)
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		name := path.Join(rel, entry.Name())
		return f.Hidden(name) || !entry.IsDir() && f.denied("read_file", name)
	})
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}

// openFolder returns a folder that is listed by its entries' names and types
// alone. One that comes from an os.Root would also look up each of them.
func openFolder(root *os.Root, rel string) (*os.File, error) {
	folder, err := root.OpenFile(rel, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	fd, err := unix.FcntlInt(folder.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), rel), nil
}

// bareFile is a descriptor. For a small file, setting up an os.File costs as much as reading it.
type bareFile int

// openEntry opens one of a folder's own entries. It follows no symlink, and never waits on a FIFO.
func openEntry(folder *os.File, name string) (bareFile, error) {
	for {
		fd, err := unix.Openat(int(folder.Fd()), name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
		if !errors.Is(err, unix.EINTR) {
			return bareFile(fd), err
		}
	}
}

func (f bareFile) Read(buffer []byte) (int, error) {
	switch n, err := unix.Read(int(f), buffer); {
	case errors.Is(err, unix.EINTR):
		return 0, nil
	case n <= 0:
		return 0, cmp.Or(err, io.EOF)
	default:
		return n, nil
	}
}

func (f bareFile) Close() error { return unix.Close(int(f)) }
