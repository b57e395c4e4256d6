package tree

import (
	"bytes"
	"errors"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// foreignImporter reads the types of the standard library and of third parties
// from the build cache, having the go command compile what is not there yet.
func (t *Tree) foreignImporter(fset *token.FileSet) (types.Importer, error) {
	paths := []string{"unsafe"} // so that the list is never empty, which would mean "."
	for _, pkg := range t.Packages {
		for _, f := range pkg.Files {
			for _, imported := range f.Imports {
				if _, own := t.Name(imported); !own && pkg.inWorkspace() && !slices.Contains(paths, imported) {
					paths = append(paths, imported)
				}
			}
		}
	}
	var stderr bytes.Buffer
	list := exec.Command("go", append([]string{"list", "-e", "-export", "-f", "{{.ImportPath}} {{.Export}}", "--"}, paths...)...)
	list.Dir, list.Stderr = filepath.Clean(t.Root), &stderr
	list.Env = append(list.Environ(), "GOWORK="+filepath.Join(t.Root, "go.work"))
	out, err := list.Output()
	if err != nil {
		return nil, fmt.Errorf("go list: %w\n%s", err, &stderr)
	}
	exports := map[string]string{}
	for line := range strings.SplitSeq(string(out), "\n") {
		imported, file, _ := strings.Cut(line, " ")
		exports[imported] = file
	}
	return importer.ForCompiler(fset, "gc", func(imported string) (io.ReadCloser, error) {
		if exports[imported] == "" {
			return nil, errors.New("the go command cannot build it")
		}
		return os.Open(exports[imported])
	}), nil
}
