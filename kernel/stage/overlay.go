package stage

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// Layers are the folders of an overlay, to be mounted with userxattr.
type Layers struct {
	Lower       []string // top first: the whiteouts that hide paths, then the workspace
	Upper, Work string
}

// ErrOwners says that commands could not change every file through an overlay, which maps one user and one group.
var ErrOwners = errors.New("it holds files of another user or group")

// Overlay prepares the stage for mounting, and must be called before each
// mount. Layers that it makes belong to the workspace's owner. After ErrOwners, use Copy.
func (s *Stage) Overlay() (Layers, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.reload(); err != nil {
		return Layers{}, err
	}
	if s.state.Kind == Copy {
		return Layers{}, errors.New("the stage is a copy until it is applied or discarded")
	}
	if err := s.prepareLayers(); err != nil {
		return Layers{}, fmt.Errorf("preparing the stage of %s: %w", s.workspace, err)
	}
	return Layers{Lower: []string{s.path(maskDir), s.workspace}, Upper: s.path(upperDir), Work: s.path(workDir)}, nil
}

func (s *Stage) prepareLayers() error {
	workspace, err := openTree(s.workspace)
	if err != nil {
		return err
	}
	defer workspace.close()
	top, err := workspace.stat(".")
	if err != nil {
		return err
	}
	fresh := []string{workDir, maskDir} // a volatile mount leaves a work folder that cannot be used again
	if s.state.Kind == Unused {
		fresh = append(fresh, upperDir)
		if err := s.startAfresh(); err != nil {
			return err
		}
	}
	for _, name := range fresh {
		dir := s.path(name)
		if err := errors.Join(removeAll(dir), os.Mkdir(dir, 0o700), ifPermitted(os.Chown(dir, top.UID, top.GID)), os.Chmod(dir, top.Mode|0o700)); err != nil {
			return err
		}
	}
	base, err := s.takeBaseline(workspace)
	if err != nil {
		return err
	}
	if s.state.Kind == Unused && !hasOneOwner(top, base.Workspace) {
		return ErrOwners
	}
	if err := writeMask(s.path(maskDir), base.Hidden, base.Workspace); err != nil {
		return err
	}
	if s.state.Kind == Overlay {
		if err := s.keepShadowed(base); err != nil {
			return err
		}
	}
	if err := save(s.path(baselineFile), base); err != nil {
		return err
	}
	return s.markInUse(Overlay)
}

// hasOneOwner reports whether all belongs to this user or, for root, to the owner of top.
func hasOneOwner(top entry, entries listing) bool {
	for _, e := range entries {
		if e.UID != top.UID || e.GID != top.GID {
			return false
		}
	}
	return os.Geteuid() == 0 || top.UID == os.Geteuid() && top.GID == os.Getegid()
}

// writeMask puts a whiteout at each hidden path. The folders above it stand in
// for the workspace's, so they get the same modes and owners.
func writeMask(dir string, hidden []string, workspace listing) error {
	mask, err := openTree(dir)
	if err != nil {
		return err
	}
	defer mask.close()
	parents := listing{}
	for _, name := range hidden {
		for parent := range lineage(path.Dir(name)) {
			parents[parent] = workspace[parent]
		}
		if err := mask.root.MkdirAll(path.Dir(name), 0o700); err != nil {
			return err
		}
		if err := unix.Mknod(filepath.Join(dir, name), unix.S_IFCHR, 0); err != nil {
			return &fs.PathError{Op: "hide", Path: name, Err: err}
		}
	}
	for _, name := range slices.Backward(parents.sorted()) {
		if err := mask.finishFolder(name, parents[name]); err != nil {
			return err
		}
	}
	return nil
}

// keepShadowed puts the earlier baseline back wherever the upper layer covers
// the workspace. Elsewhere the next run sees the user's latest files, so editing
// those is no conflict.
func (s *Stage) keepShadowed(base baseline) error {
	earlier, err := load[baseline](s.path(baselineFile))
	if err != nil {
		return err
	}
	files, err := openOwnTree(s.path(upperDir))
	if err != nil {
		return err
	}
	defer files.close()
	upper, err := readUpper(files)
	if err != nil {
		return err
	}
	maps.DeleteFunc(base.Workspace, func(name string, _ entry) bool { return upper.shadows(name) })
	for name, e := range earlier.Workspace {
		if upper.shadows(name) {
			base.Workspace[name] = e
			if index, ok := earlier.Indexes[name]; ok {
				base.Indexes[name] = index
			}
		}
	}
	return nil
}

// upperLayer is what an overlay has written.
type upperLayer struct {
	entries listing
	opaque  map[string]bool // paths that hide whatever the workspace has below them
}

func readUpper(files *tree) (upperLayer, error) {
	entries, err := files.scan(nil)
	if err != nil {
		return upperLayer{}, err
	}
	upper := upperLayer{entries: entries, opaque: map[string]bool{}}
	for name, e := range entries {
		if e.Type != folder {
			upper.opaque[name] = true
			continue
		}
		dir, err := files.openFile(name)
		if err != nil {
			return upperLayer{}, err
		}
		var value [1]byte
		_, err = unix.Fgetxattr(int(dir.Fd()), "user.overlay.opaque", value[:])
		upper.opaque[name] = err == nil && value[0] == 'y'
		dir.Close()
	}
	return upper, nil
}

func (u upperLayer) shadows(name string) bool {
	for p := range lineage(name) {
		if u.opaque[p] {
			return true
		}
	}
	return u.entries[name].Type != absent
}

func touchedInOverlay(files *tree, base baseline) (listing, error) {
	upper, err := readUpper(files)
	if err != nil || len(upper.entries) == 0 {
		return nil, err
	}
	touched := maps.Clone(upper.entries)
	for name := range base.Workspace {
		if upper.shadows(name) {
			touched[name] = upper.entries[name]
		}
	}
	return touched, nil
}
