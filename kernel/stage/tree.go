package stage

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sync/errgroup"
)

// tree is a folder whose paths cannot lead outside it.
type tree struct {
	root *os.Root
	// own lets the tree open up paths whose modes shut their owner out, until close.
	own bool

	mu       sync.Mutex
	unlocked map[string]fs.FileMode
	folders  map[string]bool // which paths are known to be real folders
}

func openTree(dir string) (*tree, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	return newTree(root), nil
}

func newTree(root *os.Root) *tree {
	return &tree{root: root, unlocked: map[string]fs.FileMode{}, folders: map[string]bool{".": true}}
}

// below opens a folder as a tree of its own, in which a file is one step away.
func (t *tree) below(dir string) (*tree, error) {
	root, err := t.root.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	return newTree(root), nil
}

// inBatches calls do for the given paths, some of one folder in each call and several calls at a time.
func inBatches(names []string, atOnce int, do func(dir string, names []string) error) error {
	byFolder := map[string][]string{}
	for _, name := range names {
		dir := path.Dir(name)
		byFolder[dir] = append(byFolder[dir], name)
	}
	var group errgroup.Group
	group.SetLimit(atOnce)
	for _, dir := range slices.Sorted(maps.Keys(byFolder)) {
		for batch := range slices.Chunk(byFolder[dir], 64) {
			group.Go(func() error { return do(dir, batch) })
		}
	}
	return group.Wait()
}

func openOwnTree(dir string) (*tree, error) {
	t, err := openTree(dir)
	if err == nil {
		t.own = true
	}
	return t, err
}

func (t *tree) close() {
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(t.unlocked))) {
		_ = t.root.Chmod(name, t.unlocked[name]) // it is gone if the stage was applied
	}
	t.root.Close()
}

// unlock makes a path of an own tree readable, if its mode says otherwise.
func (t *tree) unlock(name string, e entry) {
	need := map[entryType]fs.FileMode{regular: 0o400, folder: 0o500}[e.Type]
	if t.own && e.Mode&need != need && os.Geteuid() != 0 && t.root.Chmod(name, e.Mode|need) == nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.unlocked[name] = e.Mode
	}
}

// scan lists the tree, several folders at a time. It leaves out what keep
// rejects, and the contents of folders that vanish or may not be read.
func (t *tree) scan(keep func(string, entry) bool) (listing, error) {
	var (
		found = listing{}
		mu    sync.Mutex
		group errgroup.Group
		visit func(dir string) error
	)
	group.SetLimit(runtime.GOMAXPROCS(0))
	visit = func(dir string) error {
		infos, err := t.list(dir)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) && !t.own {
			return nil
		}
		for _, info := range infos {
			name, e := strings.TrimPrefix(dir+"/"+info.Name(), "./"), entryOf(info)
			if keep != nil && !keep(name, e) {
				continue
			}
			t.unlock(name, e)
			mu.Lock()
			found[name] = e
			mu.Unlock()
			if e.Type == folder && !group.TryGo(func() error { return visit(name) }) {
				err = errors.Join(err, visit(name))
			}
		}
		return err
	}
	err := visit(".")
	return found, errors.Join(err, group.Wait())
}

func (t *tree) list(dir string) ([]fs.FileInfo, error) {
	f, err := t.openFile(dir)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.Readdir(-1)
}

// stat follows no symlink, not even among the parents: a path below one is absent.
func (t *tree) stat(name string) (entry, error) {
	if inFolder, err := t.isFolder(path.Dir(name)); !inFolder {
		return entry{}, err
	}
	info, err := t.root.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return entry{}, nil
	} else if err != nil {
		return entry{}, err
	}
	e := entryOf(info)
	if mode, ok := t.unlocked[name]; ok {
		e.Mode = mode
	} else {
		t.unlock(name, e)
	}
	return e, nil
}

func (t *tree) isFolder(name string) (bool, error) {
	if is, known := t.folders[name]; known {
		return is, nil
	}
	e, err := t.stat(name)
	if err == nil {
		t.folders[name] = e.Type == folder
	}
	return e.Type == folder, err
}

// openFile does not wait, should the path have become a FIFO.
func (t *tree) openFile(name string) (*os.File, error) {
	return t.root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

// open returns a file's bytes or a symlink's target.
func (t *tree) open(name string, e entry) (io.ReadCloser, error) {
	if e.Type == symlink {
		target, err := t.root.Readlink(name)
		return io.NopCloser(strings.NewReader(target)), err
	}
	return t.openFile(name)
}

// flush makes the given paths and the folders above them durable.
func (t *tree) flush(names []string) error {
	// Past this many files, one flush of the whole file system is quicker.
	const few = 200
	if len(names) > few {
		return syncFileSystem(t.root)
	}
	all := map[string]bool{".": true}
	for _, name := range names {
		for p := range lineage(name) {
			all[p] = true
		}
	}
	var group errgroup.Group
	group.SetLimit(16) // the file system commits concurrent syncs together
	for name := range all {
		group.Go(func() error {
			// Anything else is made durable by its folder.
			if info, err := t.root.Lstat(name); err != nil || !info.Mode().IsRegular() && !info.IsDir() {
				return nil
			}
			f, err := t.openFile(name)
			if errors.Is(err, fs.ErrPermission) {
				return syncFileSystem(t.root)
			} else if err != nil {
				return err
			}
			return errors.Join(f.Sync(), f.Close())
		})
	}
	return group.Wait()
}

// create makes a file or a symlink that does not exist yet. A copy from one
// file to another shares its blocks where the file system can.
func (t *tree) create(name string, e entry, content io.Reader) error {
	if e.Type == symlink {
		target, err := io.ReadAll(content)
		if err != nil {
			return err
		}
		if err := t.root.Symlink(string(target), name); err != nil {
			return err
		}
		return ifPermitted(t.root.Lchown(name, e.UID, e.GID))
	}
	// Without O_NONBLOCK, which means nothing to a file, Go would spend four system calls on setting and clearing it.
	f, err := t.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL|syscall.O_NONBLOCK, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, content)
	return errors.Join(err, ifPermitted(f.Chown(e.UID, e.GID)), f.Chmod(e.Mode), f.Close())
}

// finishFolder sets a folder's owner and mode, once its contents are in place.
func (t *tree) finishFolder(name string, e entry) error {
	return errors.Join(ifPermitted(t.root.Lchown(name, e.UID, e.GID)), t.root.Chmod(name, e.Mode))
}

// finishFolders finishes the folders among entries, the deepest first.
func (t *tree) finishFolders(entries listing) (err error) {
	for _, name := range slices.Backward(entries.sorted()) {
		if entries[name].Type == folder {
			err = errors.Join(err, t.finishFolder(name, entries[name]))
		}
	}
	return err
}

// ifPermitted drops the error of giving a file away, which only root may do,
// and only to users that its namespace knows.
func ifPermitted(err error) error {
	if errors.Is(err, syscall.EPERM) || errors.Is(err, syscall.EINVAL) {
		return nil
	}
	return err
}
