package stage

import (
	"os"
	"sync"
)

// RemoveAll also removes folders that shut their owner out, such as an
// overlay's work folder and Go's module cache. It removes many paths at a time,
// because each can wait for the disk. What goes wrong on the way shows at the end.
func RemoveAll(dir string) error {
	if err := os.Remove(dir); err == nil || os.IsNotExist(err) {
		return nil
	}
	_ = os.Chmod(dir, 0o700)
	if root, err := os.OpenRoot(dir); err == nil {
		make(remover, 64).empty(root)
	}
	return os.RemoveAll(dir)
}

// remover holds a token for each goroutine that it has at work.
type remover chan struct{}

// empty removes what dir holds, and closes it.
func (r remover) empty(dir *os.Root) {
	defer dir.Close()
	f, err := dir.Open(".")
	if err != nil {
		return
	}
	names, _ := f.Readdirnames(-1)
	f.Close()
	var others sync.WaitGroup
	defer others.Wait()
	for _, name := range names {
		select {
		case r <- struct{}{}:
			others.Go(func() {
				r.remove(dir, name)
				<-r
			})
		default:
			r.remove(dir, name)
		}
	}
}

func (r remover) remove(parent *os.Root, name string) {
	if parent.Remove(name) == nil {
		return
	}
	info, err := parent.Lstat(name)
	if err != nil || !info.IsDir() {
		return
	}
	if info.Mode()&0o700 != 0o700 {
		_ = parent.Chmod(name, 0o700)
	}
	if dir, err := parent.OpenRoot(name); err == nil {
		r.empty(dir)
		_ = parent.Remove(name)
	}
}
