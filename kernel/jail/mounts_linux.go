package jail

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// The new tree is put together on a file system mounted over the host's
// /tmp, after every source has been opened.
const (
	workshop = "/tmp"
	newRoot  = workshop + "/root"
)

var devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"}

// sources returns the host's paths that the mount shows.
func (m Mount) sources() []string {
	switch m.Kind {
	case ReadOnly, Writable:
		return []string{m.Source}
	case Overlay:
		return append([]string{filepath.Dir(m.Layers.Upper)}, m.Layers.Lower...)
	default:
		return nil
	}
}

func cloneTree(path string) (*os.File, error) {
	fd, err := unix.OpenTree(unix.AT_FDCWD, path, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE)
	if err != nil {
		return nil, &fs.PathError{Op: "show", Path: path, Err: err}
	}
	return os.NewFile(uintptr(fd), path), nil
}

// builder makes a jail's file tree.
type builder struct {
	// trees holds detached mounts by source, one for each use of that source.
	trees    map[string][]*os.File
	tempSize int64
	layers   int
	// sealed lists the folders to make read-only once their mount points exist.
	sealed []string
}

// enterNamespaces furnishes the namespaces that the init was started in, and leaves the host's files behind.
func enterNamespaces(message setup, lent []*os.File) error {
	private := unix.MountAttr{Propagation: unix.MS_PRIVATE}
	if err := unix.MountSetattr(unix.AT_FDCWD, "/", unix.AT_RECURSIVE, &private); err != nil {
		return fmt.Errorf("%w: mount in them: %w", ErrUnavailable, err)
	}
	if err := raiseLoopback(); err != nil {
		return fmt.Errorf("%w: bring up their loopback: %w", ErrUnavailable, err)
	}
	b := builder{trees: map[string][]*os.File{}, tempSize: message.Spec.Limits.Memory}
	for i, path := range message.Trees {
		b.trees[path] = append(b.trees[path], lent[i])
	}
	mounts := slices.Clone(message.Spec.Mounts)
	for _, mount := range mounts {
		for _, path := range mount.sources() {
			if !slices.Contains(message.Trees, path) {
				tree, err := cloneTree(path)
				if err != nil {
					return err
				}
				b.trees[path] = append(b.trees[path], tree)
			}
		}
	}
	if err := becomeNobody(); err != nil {
		return fmt.Errorf("%w: give up root in them: %w", ErrUnavailable, err)
	}
	if err := b.base(); err != nil {
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	// Links go last, so that no mount point is ever made through one.
	slices.SortStableFunc(mounts, func(a, b Mount) int { return cmp.Compare(a.rank(), b.rank()) })
	for _, mount := range mounts {
		if err := b.add(mount); err != nil {
			return err
		}
	}
	return b.pivot()
}

func (m Mount) rank() int {
	if m.Kind == Link {
		return unix.PathMax + len(m.Path)
	}
	return len(m.Path)
}

func raiseLoopback() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	loopback, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	loopback.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, loopback)
}

// base makes the empty root with its /proc and /dev.
func (b *builder) base() error {
	b.sealed = append(b.sealed, newRoot)
	err := cmp.Or(
		mountNew("tmpfs", workshop, ""),
		mountNew("tmpfs", newRoot, "mode=755"),
		mountNew("proc", newRoot+"/proc", ""),
		mountNew("devpts", newRoot+"/dev/pts", "ptmxmode=666"),
	)
	for _, device := range devices {
		err = cmp.Or(err, mountPoint(newRoot+device, false), unix.Mount(device, newRoot+device, "", unix.MS_BIND, ""))
	}
	for name, target := range map[string]string{
		"ptmx": "pts/ptmx", "fd": "/proc/self/fd", "stdin": "fd/0", "stdout": "fd/1", "stderr": "fd/2",
	} {
		err = cmp.Or(err, os.Symlink(target, newRoot+"/dev/"+name))
	}
	return err
}

func (b *builder) add(mount Mount) error {
	target := newRoot + mount.Path
	if err := clearWay(target); err != nil {
		if mount.Kind == Link {
			return nil
		}
		return fmt.Errorf("mount at %s: %w", mount.Path, err)
	}
	switch mount.Kind {
	case ReadOnly:
		return b.attach(mount.Source, target, unix.MOUNT_ATTR_RDONLY)
	case Writable:
		return b.attach(mount.Source, target, 0)
	case Temp:
		return mountNew("tmpfs", target, "mode=755,size="+strconv.FormatInt(b.tempSize, 10))
	case Hidden:
		return b.hide(target)
	case Overlay:
		if err := b.overlay(mount.Layers, target); err != nil {
			return fmt.Errorf("%w: %w", ErrOverlay, err)
		}
	case Link:
		// These fail where a mount already shows the host's own link.
		_ = os.MkdirAll(filepath.Dir(target), 0o755)
		_ = os.Symlink(mount.Source, target)
	}
	return nil
}

// clearWay makes sure that target can be reached. A link on the way is an
// error, since it would lead into the host's files. A folder that commands may
// not enter anyway is covered with an empty one.
func clearWay(target string) error {
	fd, err := unix.Openat2(unix.AT_FDCWD, target, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	switch {
	case err == nil:
		return unix.Close(fd)
	case errors.Is(err, unix.ENOENT):
		return nil
	case !errors.Is(err, unix.EACCES):
		return err
	}
	closed := filepath.Dir(target)
	for unix.Access(closed, unix.F_OK) != nil {
		closed = filepath.Dir(closed)
	}
	return mountNew("tmpfs", closed, "mode=755")
}

func (b *builder) attach(source, target string, attributes uint64) error {
	tree := b.trees[source][0]
	b.trees[source] = b.trees[source][1:]
	defer tree.Close()
	info, err := tree.Stat()
	if err != nil {
		return err
	}
	attr := unix.MountAttr{Attr_set: attributes | unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV}
	if err = mountPoint(target, info.IsDir()); err == nil {
		err = unix.MountSetattr(int(tree.Fd()), "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &attr)
	}
	if err == nil {
		err = unix.MoveMount(int(tree.Fd()), "", unix.AT_FDCWD, target, unix.MOVE_MOUNT_F_EMPTY_PATH)
	}
	if err != nil {
		return fmt.Errorf("show %s: %w", source, err)
	}
	return nil
}

func (b *builder) hide(target string) error {
	info, err := os.Lstat(target)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.IsDir():
		b.sealed = append(b.sealed, target)
		return mountNew("tmpfs", target, "mode=755")
	}
	return unix.Mount(os.DevNull, target, "", unix.MS_BIND, "")
}

func (b *builder) overlay(layers Layers, target string) error {
	// Numbered names keep the commas and colons of real paths out of the options.
	var places []string
	for _, source := range (Mount{Kind: Overlay, Layers: layers}).sources() {
		b.layers++
		place := workshop + "/" + strconv.Itoa(b.layers)
		if err := b.attach(source, place, 0); err != nil {
			return err
		}
		places = append(places, place)
	}
	// Without userxattr, removing a folder fails. Without volatile, unmounting syncs the whole disk.
	return mountNew("overlay", target, fmt.Sprintf("userxattr,volatile,lowerdir=%s,upperdir=%s,workdir=%s",
		strings.Join(places[1:], ":"),
		filepath.Join(places[0], filepath.Base(layers.Upper)),
		filepath.Join(places[0], filepath.Base(layers.Work))))
}

func (b *builder) pivot() error {
	var err error
	for _, dir := range b.sealed {
		err = cmp.Or(err, unix.MountSetattr(unix.AT_FDCWD, dir, 0, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}))
	}
	if err = cmp.Or(err, unix.Chdir(newRoot), unix.PivotRoot(".", "."), unix.Unmount(".", unix.MNT_DETACH)); err != nil {
		return fmt.Errorf("%w: change root in them: %w", ErrUnavailable, err)
	}
	return nil
}

func mountNew(fileSystem, target, options string) error {
	if err := cmp.Or(mountPoint(target, true), unix.Mount(fileSystem, target, fileSystem, unix.MS_NOSUID, options)); err != nil {
		return fmt.Errorf("mount %s: %w", fileSystem, err)
	}
	return nil
}

func mountPoint(path string, isDir bool) error {
	if isDir {
		return os.MkdirAll(path, 0o755)
	}
	if _, err := os.Lstat(path); err == nil {
		return nil
	}
	return cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), unix.Mknod(path, unix.S_IFREG|0o644, 0))
}

// HoldsMounts reports whether anything is mounted below dir, which an overlay would leave out.
func HoldsMounts(dir string) bool {
	table, _ := os.ReadFile("/proc/self/mountinfo") // Without /proc there is no jail either.
	below := strings.NewReplacer(" ", `\040`, "\t", `\011`, "\n", `\012`, `\`, `\134`).Replace(dir) + "/"
	for line := range strings.Lines(string(table)) {
		const point = 4
		if strings.HasPrefix(strings.Split(line, " ")[point], below) {
			return true
		}
	}
	return false
}
