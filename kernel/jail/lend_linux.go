package jail

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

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
