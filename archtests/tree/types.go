package tree

import (
	"bytes"
	"errors"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"path"
	"slices"
)

// Program is a tree with its types.
type Program struct {
	Fset  *token.FileSet
	Units []*Unit
	// Errors holds the type errors in files that this machine builds.
	Errors []types.Error
}

// Unit is a set of files that were type-checked together: a package with its
// own tests, its external tests, or a package as another build would see it.
type Unit struct {
	Files []*ast.File
	Types *types.Package
	Info  *types.Info

	checker *types.Checker
}

// TypeCheck checks our packages from source, so that an edit costs no compiling,
// and takes all others from the go command's build cache.
//
// A file that this machine does not build is checked too, in a unit where its
// declarations come first and so replace their rivals. Errors are expected in
// such a unit, and what they leave without a type is not judged.
func (t *Tree) TypeCheck() (*Program, error) {
	l := &loader{
		tree:     t,
		Program:  &Program{Fset: token.NewFileSet()},
		syntax:   map[*File]*ast.File{},
		built:    map[*File]bool{},
		products: map[*Package]*Unit{},
	}
	var err error
	if l.foreign, err = t.foreignImporter(l.Fset); err != nil {
		return nil, err
	}
	for _, pkg := range t.Packages {
		for _, f := range pkg.Files {
			if err := l.parse(f); err != nil {
				return nil, err
			}
		}
	}
	// Tests join their packages last, since they may import what imports them.
	for _, step := range []func(*Package){func(pkg *Package) { l.product(pkg) }, l.tests, l.otherBuilds} {
		for _, pkg := range t.Packages {
			step(pkg)
		}
	}
	l.Units = slices.DeleteFunc(l.Units, func(u *Unit) bool { return len(u.Files) == 0 })
	return l.Program, nil
}

type loader struct {
	*Program
	tree     *Tree
	foreign  types.Importer
	syntax   map[*File]*ast.File
	built    map[*File]bool
	products map[*Package]*Unit
}

func (l *loader) parse(f *File) (err error) {
	machine := build.Default
	machine.OpenFile = func(string) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(f.source)), nil }
	if l.built[f], err = machine.MatchFile(path.Split(f.Path)); err != nil {
		return err
	}
	l.syntax[f], err = parser.ParseFile(l.Fset, f.Path, f.source, parser.ParseComments|parser.SkipObjectResolution)
	return err
}

// Import implements [types.Importer].
func (l *loader) Import(importPath string) (*types.Package, error) {
	dir, own := l.tree.Name(importPath)
	if !own {
		return l.foreign.Import(importPath)
	}
	pkg := l.tree.Package(dir)
	if pkg == nil {
		return nil, fmt.Errorf("the checked tree has no package %s", dir)
	}
	unit := l.product(pkg)
	if !unit.Types.Complete() {
		return nil, errors.New("it is part of an import cycle, or has no files for this machine")
	}
	return unit.Types, nil
}

func (l *loader) product(pkg *Package) *Unit {
	if l.products[pkg] == nil {
		l.products[pkg] = l.newUnit(pkg, "", true)
		l.add(l.products[pkg], pkg.Files, func(f *File) bool { return l.built[f] && !IsTest(f.Path) })
	}
	return l.products[pkg]
}

func (l *loader) tests(pkg *Package) {
	product := l.products[pkg]
	l.add(product, pkg.Files, func(f *File) bool { return l.built[f] && IsTest(f.Path) && f.suffix() == "" })
	l.add(l.newUnit(pkg, "_test", true), pkg.Files, func(f *File) bool { return l.built[f] && f.suffix() != "" })
}

func (l *loader) otherBuilds(pkg *Package) {
	for i, hidden := range pkg.Files {
		if l.built[hidden] {
			continue
		}
		files := slices.Concat(pkg.Files[i:i+1], pkg.Files[:i], pkg.Files[i+1:])
		l.add(l.newUnit(pkg, hidden.suffix(), false), files, func(f *File) bool {
			return f.Package == hidden.Package && (IsTest(hidden.Path) || !IsTest(f.Path))
		})
	}
}

func (l *loader) newUnit(pkg *Package, suffix string, built bool) *Unit {
	config := &types.Config{Importer: l, FakeImportC: true, Error: func(err error) {
		// The dependencies of a module outside the workspace are not loaded.
		if typeErr, ok := errors.AsType[types.Error](err); ok && built && pkg.inWorkspace() {
			l.Errors = append(l.Errors, typeErr)
		}
	}}
	u := &Unit{
		Types: types.NewPackage(l.tree.ImportPath(pkg.Dir)+suffix, ""),
		Info: &types.Info{
			Types:      map[ast.Expr]types.TypeAndValue{},
			Defs:       map[*ast.Ident]types.Object{},
			Uses:       map[*ast.Ident]types.Object{},
			Selections: map[*ast.SelectorExpr]*types.Selection{},
		},
	}
	u.checker = types.NewChecker(config, l.Fset, u.Types, u.Info)
	l.Units = append(l.Units, u)
	return u
}

func (l *loader) add(u *Unit, files []*File, keep func(*File) bool) {
	var syntax []*ast.File
	for _, f := range files {
		if keep(f) {
			syntax = append(syntax, l.syntax[f])
		}
	}
	if len(syntax) > 0 {
		u.Files = append(u.Files, syntax...)
		_ = u.checker.Files(syntax) // each error has gone to the unit's handler
	}
}

// suffix is what an external test adds to its package's path.
func (f *File) suffix() string {
	if IsTest(f.Path) && IsTest(f.Package+".go") {
		return "_test"
	}
	return ""
}

func (p *Package) inWorkspace() bool { return p.Module != nil && p.Module.InWorkspace }
