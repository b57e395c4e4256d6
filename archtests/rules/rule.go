// Package rules holds the architecture's rules, one analyzer to a file. A rule
// names no package, type or function of the product: its subjects are in the policy.
package rules

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"iter"
	"strconv"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/halter-run/halter/archtests/policy"
	"github.com/halter-run/halter/archtests/tree"
)

// Rule is one rule of the architecture.
type Rule struct {
	Name   string
	Doc    string // what must hold
	Reason string

	inPackage func(*pass)
	inTree    func(*audit) // what no single package shows; may be nil
}

// All returns the rules. They serve one check, since some gather facts as they go.
func All() []*Rule {
	return []*Rule{layers(), boundaries(), purity(), ports(), placement(), prompts(), sameLayer(), strategies(), state()}
}

// Analyzer returns the part of the rule that judges one package of a tree.
func (r *Rule) Analyzer(read func() (*tree.Tree, error)) *analysis.Analyzer {
	return &analysis.Analyzer{
		Name: r.Name,
		Doc:  r.Doc + "\n\n" + r.Reason,
		Run: func(ap *analysis.Pass) (any, error) {
			t, err := read()
			if err != nil {
				return nil, err
			}
			dir, _ := t.Name(ap.Pkg.Path())
			pkg := cmp.Or(t.Package(dir), t.Package(strings.TrimSuffix(dir, "_test")))
			// A package with no declared module has nothing to be held to; the rule "layers" fails it.
			if pkg != nil && pkg.Module != nil && pkg.Module.Decl != nil {
				r.inPackage(&pass{Pass: ap, rule: r, tree: t, policy: t.Policy, dir: pkg.Dir, module: pkg.Module})
			}
			return nil, nil
		},
	}
}

// explain words a finding: the rule, what is wrong, the import chain if there is one, why, and the way to comply.
func (r *Rule) explain(what, fix string, chain []string) string {
	text := fmt.Sprintf("[%s] %s", r.Name, what)
	if len(chain) > 0 {
		text += "\n\tchain: " + strings.Join(chain, " -> ")
	}
	return text + "\n\twhy: " + r.Reason + "\n\tfix: " + fix
}

// pass is a rule at work on one package.
type pass struct {
	*analysis.Pass
	rule   *Rule
	tree   *tree.Tree
	policy *policy.Policy
	dir    string
	module *tree.Module
}

func (p *pass) report(pos token.Pos, what, fix string, chain ...string) {
	p.Report(analysis.Diagnostic{Pos: pos, Message: p.rule.explain(what, fix, chain)})
}

// inTest goes by the file's real name, which a //line comment cannot change.
func (p *pass) inTest(pos token.Pos) bool { return tree.IsTest(p.Fset.File(pos).Name()) }

func (p *pass) productFiles() []*ast.File {
	var files []*ast.File
	for _, f := range p.Files {
		if !p.inTest(f.Pos()) {
			files = append(files, f)
		}
	}
	return files
}

// imported is the target of an import.
type imported struct {
	name   string       // as the policy spells it
	own    bool         // it is one of our packages
	module *tree.Module // if it is in one of our modules
}

func (i imported) standard() bool {
	first, _, _ := strings.Cut(i.name, "/")
	return !i.own && !strings.Contains(first, ".")
}

func resolve(t *tree.Tree, importPath string) imported {
	var i imported
	if i.name, i.own = t.Name(importPath); i.own {
		i.module = t.ModuleOf(i.name)
	}
	return i
}

// imports yields each import in files by its path, so that an alias, a dot or a blank changes nothing.
func (p *pass) imports(files []*ast.File) iter.Seq2[token.Pos, imported] {
	return func(yield func(token.Pos, imported) bool) {
		for _, f := range files {
			for _, spec := range f.Imports {
				importPath, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
				if !yield(spec.Pos(), resolve(p.tree, importPath)) {
					return
				}
			}
		}
	}
}
