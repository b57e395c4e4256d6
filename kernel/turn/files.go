package turn

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/halter-run/halter/kernel/grant"
	"github.com/halter-run/halter/kernel/tool"
)

// ProjectFiles returns the workspace as it is on the host, for instructions
// that are read before any tool runs. It shows no more than read_file would.
// It is nil for a run without a workspace.
func (r *Run) ProjectFiles() fs.FS {
	if r.tree.Sandbox == nil {
		return nil
	}
	return projectFiles{r.tree}
}

type projectFiles struct{ tree *Tree }

func (p projectFiles) Open(name string) (fs.File, error) {
	dir := p.tree.Sandbox.Dir()
	resolved, err := filepath.EvalSymlinks(filepath.Join(dir, name))
	if err != nil {
		return nil, err
	}
	rel, err := filepath.Rel(dir, resolved)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(resolved)
	if err != nil {
		return nil, err
	}
	read := grant.Request{Tool: "read_file", Target: tool.Target{Path: rel}}
	ordinary := info.Mode().IsRegular() || info.IsDir() // opening a FIFO would hang
	if !ordinary || !filepath.IsLocal(rel) || p.tree.Sandbox.Hidden(rel) || p.tree.Authority.Decide(read).Action != grant.Allow {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return os.OpenInRoot(dir, rel)
}
