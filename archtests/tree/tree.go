// Package tree reads a source tree: its policy, its modules, and every Go file,
// whatever its build constraints.
package tree

import (
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/halter-run/halter/archtests/policy"
)

// Tree is a Go workspace with its declared architecture. All paths in it are
// relative to its root, with forward slashes.
type Tree struct {
	Root     string
	FS       fs.FS
	Policy   *policy.Policy
	Work     *modfile.WorkFile
	Modules  []*Module
	Packages []*Package
}

// Module is a folder with a go.mod.
type Module struct {
	Dir         string
	Mod         *modfile.File
	Decl        *policy.Module // nil if it has no layer.toml
	InWorkspace bool
}

// Package is a folder with Go files.
type Package struct {
	Dir    string
	Module *Module // nil if it is in none
	Files  []*File
	Others []string // the files that are not Go
}

// File is a Go file.
type File struct {
	Path    string
	Package string // the name in its package clause
	Imports []string

	source []byte
}

// IsTest reports whether the file at name holds tests.
func IsTest(name string) bool { return strings.HasSuffix(name, "_test.go") }

// Read reads the tree at the absolute path root.
//
// It never cleans root. Go's test cache watches only files whose paths start with
// the test's own module, so a test must reach the tree as wd + "/.." for a change
// in another module to run it again.
func Read(root string) (*Tree, error) {
	t := &Tree{Root: root, FS: os.DirFS(root)}
	names, err := t.list()
	if err != nil {
		return nil, err
	}
	declarations := map[string][]byte{}
	for _, name := range names {
		if policy.Declares(name) {
			if declarations[name], err = fs.ReadFile(t.FS, name); err != nil {
				return nil, err
			}
		}
	}
	if t.Policy, err = policy.Parse(declarations); err != nil {
		return nil, err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return t.Policy.Ignore.HasPackage(path.Dir(name)) })
	if err := t.readModules(names); err != nil {
		return nil, err
	}
	return t, t.readPackages(names)
}

// Skipped reports whether name is, or is inside, what the go command leaves out of
// "./...". Importing a package from there is a load error, so nothing hides in it.
func Skipped(name string) bool {
	return name != "." && slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return part == "testdata" || part[0] == '.' || part[0] == '_'
	})
}

func (t *Tree) list() (names []string, err error) {
	err = fs.WalkDir(t.FS, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && Skipped(name):
			return fs.SkipDir
		case !entry.IsDir() && !Skipped(name):
			names = append(names, name)
		}
		return nil
	})
	return names, err
}

func (t *Tree) readModules(names []string) error {
	data, err := fs.ReadFile(t.FS, "go.work")
	if err != nil {
		return err
	}
	if t.Work, err = modfile.ParseWork("go.work", data, nil); err != nil {
		return err
	}
	for _, name := range names {
		if path.Base(name) != "go.mod" {
			continue
		}
		m := &Module{Dir: path.Dir(name), Decl: t.Policy.Module(path.Dir(name))}
		if data, err = fs.ReadFile(t.FS, name); err != nil {
			return err
		}
		if m.Mod, err = modfile.Parse(name, data, nil); err != nil {
			return err
		}
		m.InWorkspace = slices.ContainsFunc(t.Work.Use, func(u *modfile.Use) bool { return path.Clean(u.Path) == m.Dir })
		t.Modules = append(t.Modules, m)
	}
	return nil
}

func (t *Tree) readPackages(names []string) error {
	for _, name := range names {
		if path.Ext(name) != ".go" {
			continue
		}
		file, err := t.readFile(name)
		if err != nil {
			return err
		}
		pkg := t.Package(path.Dir(name))
		if pkg == nil {
			pkg = &Package{Dir: path.Dir(name), Module: t.ModuleOf(path.Dir(name))}
			t.Packages = append(t.Packages, pkg)
		}
		pkg.Files = append(pkg.Files, file)
	}
	for _, name := range names {
		if pkg := t.Package(path.Dir(name)); pkg != nil && path.Ext(name) != ".go" {
			pkg.Others = append(pkg.Others, name)
		}
	}
	return nil
}

func (t *Tree) readFile(name string) (*File, error) {
	source, err := fs.ReadFile(t.FS, name)
	if err != nil {
		return nil, err
	}
	syntax, err := parser.ParseFile(token.NewFileSet(), name, source, parser.ImportsOnly)
	if err != nil {
		return nil, err
	}
	file := &File{Path: name, Package: syntax.Name.Name, source: source}
	for _, spec := range syntax.Imports {
		imported, err := strconv.Unquote(spec.Path.Value)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		file.Imports = append(file.Imports, imported)
	}
	return file, nil
}

// Package returns the package in dir, or nil.
func (t *Tree) Package(dir string) *Package {
	if i := slices.IndexFunc(t.Packages, func(p *Package) bool { return p.Dir == dir }); i >= 0 {
		return t.Packages[i]
	}
	return nil
}

// ModuleOf returns the innermost module that holds dir, or nil.
func (t *Tree) ModuleOf(dir string) *Module {
	var inner *Module
	for _, m := range t.Modules {
		if policy.Matches(m.Dir+"/...", dir) && (inner == nil || len(m.Dir) > len(inner.Dir)) {
			inner = m
		}
	}
	return inner
}

// Name returns what the policy calls an import path, and whether it is our own.
func (t *Tree) Name(importPath string) (name string, own bool) {
	return strings.CutPrefix(importPath, t.Policy.Prefix+"/")
}

// ImportPath returns the import path of our package in dir.
func (t *Tree) ImportPath(dir string) string { return t.Policy.Prefix + "/" + dir }

// ProductImports returns what the package imports outside its tests, under any build constraints.
func (p *Package) ProductImports() []string {
	var imports []string
	for _, f := range p.Files {
		if !IsTest(f.Path) {
			imports = append(imports, f.Imports...)
		}
	}
	slices.Sort(imports)
	return slices.Compact(imports)
}

// Find reads the tree that the working directory is in.
func Find() (*Tree, error) {
	wd, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	for dir := wd; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, policy.MatrixFile)); err == nil {
			return Read(dir)
		}
	}
	return nil, fmt.Errorf("no folder above %s has %s: run this inside the repository", wd, policy.MatrixFile)
}

// AboveTest returns the root for a test whose module is a folder of the tree, in
// the uncleaned form that [Read] explains.
func AboveTest() (string, error) {
	wd, err := os.Getwd()
	return wd + "/..", err
}
