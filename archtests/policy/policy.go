// Package policy reads the architecture as it is declared: the matrix, and the
// layer.toml of each module. It also puts those declarations into words.
//
// Our own packages are named by their folder from the root of the tree, others
// by import path. A symbol is PACKAGE.Name or PACKAGE.Type.Member.
package policy

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

// The files that declare the architecture.
const (
	MatrixFile = "archtests/matrix.toml"
	ModuleFile = "layer.toml"
)

// Policy is the matrix with every module's declaration.
type Policy struct {
	Matrix
	Modules []*Module // sorted by folder

	files map[string][]byte
}

// Matrix holds what concerns more than one module. The comments in [MatrixFile]
// explain each key.
type Matrix struct {
	Prefix     string
	Ignore     List
	Common     List
	Layers     []Layer `toml:"layer"`
	SameLayer  []Edge  `toml:"same_layer"`
	Restricted []Restricted
	Pinned     []Pinned
	Purity     Purity
	Ports      Ports
	Prompts    Prompts
	Strategies Strategies
	State      State
}

// Layer is a row of the matrix.
type Layer struct {
	Name      string
	Holds     string
	Dirs      List
	MayImport List `toml:"may_import"`
	NeedsRole bool `toml:"needs_role"`
}

// Edge lets a module import another of its own layer.
type Edge struct {
	From   string
	To     List
	Reason string
}

// Restricted names the only packages whose product code may import Packages.
type Restricted struct {
	Packages  List
	Importers List
	Reason    string
}

// Pinned keeps Symbols where they are, and anything named by Words out of NeverIn.
type Pinned struct {
	Symbols List
	Words   List
	NeverIn List `toml:"never_in"`
	Reason  string
}

// Purity is the subject of the rule "purity".
type Purity struct {
	Packages  List
	Imports   List
	Inert     List
	Banned    List
	Unordered List
	Sorters   List
	Sentinels List
	ReadOnly  []ReadOnly `toml:"read_only"`
}

// ReadOnly vouches for package variables whose types would let them change.
type ReadOnly struct {
	Vars   List
	Reason string
}

// Ports is the subject of the rules "ports" and "placement".
type Ports struct {
	Host       string
	Suffix     string
	Chain      List
	Handles    List
	OverKernel List `toml:"over_kernel"`
}

// Prompts is the subject of the rule "prompts".
type Prompts struct {
	Root      List
	Except    List
	Sinks     List
	Carriers  List
	ForPeople List `toml:"for_people"`
	Pages     List
	Phrases   List
}

// Strategies is the subject of the rule "strategies".
type Strategies struct {
	Executor string
	Family   string
	Planner  string
}

// State is the subject of the rule "state".
type State struct {
	Types  List
	Leaves List
}

// Module is one layer.toml.
type Module struct {
	Dir              string `toml:"-"`
	Layer            string
	Role             string
	OutsideWorkspace string `toml:"outside_workspace"` // the reason
	Doubles          List
	Imports          Allowlist
	Tests            Allowlist // besides Imports
	Narrow           []Narrow
}

// Allowlist says what code may import. It also binds what that code reaches
// through our own packages, except through those that are Trusted.
type Allowlist struct {
	Std        List
	ThirdParty List `toml:"third_party"`
	Own        List
	Trusted    List
}

// Narrow holds some packages to a list of their own, besides their module's.
type Narrow struct {
	Packages List
	Reason   string
	Allowlist
}

// Declares reports whether the file at name, from the root, is part of a policy.
func Declares(name string) bool { return name == MatrixFile || path.Base(name) == ModuleFile }

// Parse reads a policy from its files, keyed by their paths from the root.
func Parse(files map[string][]byte) (*Policy, error) {
	p := &Policy{files: files}
	if err := p.decode(MatrixFile, &p.Matrix); err != nil {
		return nil, err
	}
	if p.Prefix == "" {
		return nil, errors.New(MatrixFile + " is missing or has no prefix: give the start of every module's path")
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if name == MatrixFile || p.Ignore.HasPackage(path.Dir(name)) {
			continue
		}
		m := &Module{Dir: path.Dir(name)}
		if err := p.decode(name, m); err != nil {
			return nil, err
		}
		p.Modules = append(p.Modules, m)
	}
	return p, nil
}

func (p *Policy) decode(name string, into any) error {
	meta, err := toml.Decode(string(p.files[name]), into)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if unknown := meta.Undecoded(); len(unknown) > 0 {
		return fmt.Errorf("%s: no rule reads the key %q: check its spelling and its table", name, unknown[0])
	}
	return nil
}

// Module returns the declaration in dir, or nil.
func (p *Policy) Module(dir string) *Module {
	if i := slices.IndexFunc(p.Modules, func(m *Module) bool { return m.Dir == dir }); i >= 0 {
		return p.Modules[i]
	}
	return nil
}

// Layer returns the layer with the given name, or nil.
func (p *Policy) Layer(name string) *Layer {
	if i := slices.IndexFunc(p.Layers, func(l Layer) bool { return l.Name == name }); i >= 0 {
		return &p.Layers[i]
	}
	return nil
}

// Line finds each of marks in a policy file, one after the other and outside
// comments, and returns the line of the last that it found.
func (p *Policy) Line(file string, marks ...string) int {
	found := 1
	for i, line := range strings.Split(string(p.files[file]), "\n") {
		line, _, _ = strings.Cut(line, "#")
		for len(marks) > 0 && strings.Contains(line, marks[0]) {
			found, marks = i+1, marks[1:]
		}
	}
	return found
}

// File returns the path of the module's declaration.
func (m *Module) File() string { return path.Join(m.Dir, ModuleFile) }
