package jail

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// nobody is who a root caller's commands run as: root is exempt from the limit
// on processes, and owns the system's secrets. Files that commands need are
// lent to nobody through mounts that map their owner.
const nobody = 65534

func callerIsRoot() bool { return os.Geteuid() == 0 }

// executable stays valid if the binary is replaced on disk.
func executable() string { return "/proc/self/exe" }

func startInit(init *exec.Cmd, tier Tier) error {
	if tier != Namespaces {
		return init.Start()
	}
	attr := init.SysProcAttr
	attr.Cloneflags = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET | unix.CLONE_NEWIPC
	attr.AmbientCaps = []uintptr{
		unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_NET_BIND_SERVICE, unix.CAP_SETUID, unix.CAP_SETGID,
		// An overlay copies files up with the rights of whoever mounted it.
		unix.CAP_CHOWN, unix.CAP_DAC_OVERRIDE, unix.CAP_DAC_READ_SEARCH, unix.CAP_FOWNER, unix.CAP_FSETID,
	}
	user := owner{os.Geteuid(), os.Getegid()}
	if callerIsRoot() {
		user = owner{nobody, nobody}
		attr.GidMappingsEnableSetgroups = true
	}
	mapIDs(attr, user, user)
	if err := init.Start(); err != nil {
		return fmt.Errorf("%w: create them: %w", ErrUnavailable, errors.Unwrap(err))
	}
	return nil
}

type owner struct{ uid, gid int }

func ownerOf(path string) (owner, error) {
	var stat unix.Stat_t
	err := unix.Stat(path, &stat)
	return owner{int(stat.Uid), int(stat.Gid)}, err
}

func mapIDs(attr *syscall.SysProcAttr, inside, outside owner) {
	attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: inside.uid, HostID: outside.uid, Size: 1}}
	attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: inside.gid, HostID: outside.gid, Size: 1}}
}

// becomeNobody is for the init of a root caller, who is not mapped in the
// init's namespace and so appears there as nobody already.
func becomeNobody() error {
	if os.Geteuid() != nobody {
		return nil
	}
	// Only a root caller's init may, and need, do this.
	if err := unix.Setgroups(nil); errors.Is(err, unix.EPERM) {
		return nil
	} else if err != nil {
		return err
	}
	return errors.Join(syscall.Setresgid(nobody, nobody, nobody), syscall.Setresuid(nobody, nobody, nobody))
}

// actAsCommands makes this goroutine reach files as the user of a namespaces jail.
func actAsCommands() (restore func()) {
	if !callerIsRoot() {
		return func() {}
	}
	runtime.LockOSThread()
	gid, _ := unix.SetfsgidRetGid(nobody)
	uid, _ := unix.SetfsuidRetUid(nobody)
	return func() {
		_ = unix.Setfsuid(uid)
		_ = unix.Setfsgid(gid)
		runtime.UnlockOSThread()
	}
}

// lendTrees lets a root caller's commands, which have no capabilities, use the
// mounts' files. For namespaces it returns detached mounts in which nobody stands for each source's owner.
func lendTrees(spec Spec) (paths []string, trees []*os.File, err error) {
	if !callerIsRoot() || spec.Tier == None {
		return nil, nil, nil
	}
	for _, mount := range spec.Mounts {
		if mount.Kind == Writable {
			want := owner{0, os.Getegid()}
			if spec.Tier == Namespaces {
				want, _ = ownerOf(mount.Source) // Any one owner will do.
			}
			if err := give(mount.Source, want, mount.Personal); err != nil {
				return nil, trees, err
			}
		}
		if spec.Tier != Namespaces || mount.Kind == ReadOnly && !mount.Personal {
			continue
		}
		for _, path := range mount.sources() {
			tree, err := lend(path, mount.Layers.Upper)
			switch {
			case err == nil:
				paths, trees = append(paths, path), append(trees, tree)
			case mount.Kind == Overlay:
				return nil, trees, fmt.Errorf("%w: map the owner of %s: %w", ErrOverlay, path, err)
			case mount.Kind == Writable: // Some file systems, such as a container's own, cannot map owners.
				if err := give(path, owner{nobody, nobody}, false); err != nil {
					return nil, trees, err
				}
			}
		}
	}
	return paths, trees, nil
}

func lend(path, upper string) (*os.File, error) {
	from, err := ownerOf(path)
	if upper != "" && path == filepath.Dir(upper) {
		// This folder is root's own, and only leads to layers that belong to the workspace's owner.
		if from, err = ownerOf(upper); err == nil {
			err = os.Chmod(path, 0o711)
		}
	}
	if err != nil {
		return nil, err
	}
	tree, err := cloneTree(path)
	if err != nil {
		return nil, err
	}
	mapping, err := mappingFor(from)
	if err == nil {
		attr := unix.MountAttr{Attr_set: unix.MOUNT_ATTR_IDMAP, Userns_fd: uint64(mapping.Fd()), Propagation: unix.MS_PRIVATE}
		err = unix.MountSetattr(int(tree.Fd()), "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &attr)
	}
	if err != nil {
		tree.Close()
		return nil, err
	}
	return tree, nil
}

// mappings holds, for the life of the process, a user namespace for each owner that has been mapped.
var mappings struct {
	sync.Mutex
	byOwner map[owner]*os.File
}

func mappingFor(from owner) (*os.File, error) {
	mappings.Lock()
	defer mappings.Unlock()
	if mapping, ok := mappings.byOwner[from]; ok {
		return mapping, nil
	}
	idle := reexec(roleIdle)
	idle.SysProcAttr.Cloneflags = unix.CLONE_NEWUSER
	mapIDs(idle.SysProcAttr, from, owner{nobody, nobody})
	if _, err := idle.StdinPipe(); err != nil {
		return nil, err
	}
	if err := idle.Start(); err != nil {
		return nil, err
	}
	mapping, err := os.Open(fmt.Sprintf("/proc/%d/ns/user", idle.Process.Pid))
	_ = idle.Process.Kill()
	_ = idle.Wait()
	if err != nil {
		return nil, err
	}
	if mappings.byOwner == nil {
		mappings.byOwner = map[owner]*os.File{}
	}
	mappings.byOwner[from] = mapping
	return mapping, nil
}

// give makes dir and all in it belong to one owner. Unless its owners may be
// mixed, the owner of dir itself, which changes last, tells whether that is done already.
func give(dir string, to owner, mixed bool) error {
	if current, err := ownerOf(dir); err != nil || current == to && !mixed {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	err = fs.WalkDir(root.FS(), ".", func(path string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil && path != "." {
			info, err = entry.Info()
		}
		if info != nil {
			if stat := info.Sys().(*syscall.Stat_t); to != (owner{int(stat.Uid), int(stat.Gid)}) {
				err = root.Lchown(path, to.uid, to.gid)
			}
		}
		if errors.Is(err, fs.ErrNotExist) { // Another jail may be using a cache.
			return nil
		}
		return err
	})
	return errors.Join(err, os.Chown(dir, to.uid, to.gid))
}
