package stage

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// Layers are the folders of an overlay, to be mounted with userxattr.
type Layers struct {
	Lower       []string // top first: the mask that hides paths and credentials, then the workspace
	Upper, Work string
}

// ErrNeedsCopy says that an overlay cannot serve: the workspace holds files of
// another user or group, or the stage's file system takes no whiteouts.
var ErrNeedsCopy = errors.New("an overlay cannot show it")

// Overlay prepares the stage for mounting, and must be called before each
// mount. Layers that it makes belong to the workspace's owner. After ErrNeedsCopy, use Copy.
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
		if err := errors.Join(RemoveAll(dir), os.Mkdir(dir, 0o700), ifPermitted(os.Chown(dir, top.UID, top.GID)), os.Chmod(dir, top.Mode|0o700)); err != nil {
			return err
		}
	}
	base, err := s.takeBaseline(workspace)
	if err != nil {
		return err
	}
	if s.state.Kind == Unused && !hasOneOwner(top, base.Workspace) {
		return ErrNeedsCopy
	}
	whiteouts := slices.Concat(base.Hidden, s.hider.expected(base))
	if err := writeMask(s.path(maskDir), whiteouts, workspace, base.Workspace); err != nil {
		return err
	}
	if err := s.saveBaseline(base, nil); err != nil {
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

// writeMask puts a whiteout at each hidden path, and a copy without credentials
// over each git configuration. The folders above them stand in for the
// workspace's, so they get the same modes and owners.
func writeMask(dir string, hidden []string, workspace *tree, entries listing) error {
	mask, err := openTree(dir)
	if err != nil {
		return err
	}
	defer mask.close()
	masked := listing{}
	cover := func(name string) {
		for p := range lineage(name) {
			masked[p] = entries[p]
		}
	}
	for _, name := range hidden {
		cover(path.Dir(name))
	}
	for name, e := range entries {
		if e.Type == regular && isGitConfig(name) {
			cover(name)
		}
	}
	if _, err := copyListed(mask, workspace, masked); err != nil {
		return err
	}
	for _, name := range hidden {
		if err := unix.Mknod(filepath.Join(dir, name), unix.S_IFCHR, 0); err != nil { // as on a container's own overlay
			return fmt.Errorf("%w: hiding %s: %w", ErrNeedsCopy, name, err)
		}
	}
	return mask.finishFolders(masked)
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

func touchedInOverlay(files *tree, base baseline) (listing, error) {
	upper, err := readUpper(files)
	if err != nil {
		return nil, err
	}
	touched := upper.entries
	// Most runs replace no folder, and then the size of the workspace does not matter.
	maps.DeleteFunc(upper.opaque, func(name string, is bool) bool { return !is || base.Workspace[name].Type != folder })
	if len(upper.opaque) == 0 {
		return touched, nil
	}
	for name := range base.Workspace {
		for p := range lineage(name) {
			if upper.opaque[p] && touched[name].Type == absent {
				touched[name] = entry{}
			}
		}
	}
	return touched, nil
}
