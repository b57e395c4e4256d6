package rules

import (
	"cmp"
	"fmt"
	"go/token"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/halter-run/halter/archtests/policy"
	"github.com/halter-run/halter/archtests/tree"
)

// Finding is one violation.
type Finding struct {
	File    string // from the root of the tree
	Line    int
	Message string
}

func (f Finding) String() string { return fmt.Sprintf("%s:%d: %s", f.File, f.Line, f.Message) }

// Check holds the tree at root to every rule. See [tree.Read] for the form of root.
func Check(root string) ([]Finding, error) {
	t, err := tree.Read(root)
	if err != nil {
		return nil, err
	}
	program, err := t.TypeCheck()
	if err != nil {
		return nil, err
	}
	a := &audit{tree: t, policy: t.Policy, program: program}
	a.rule = &Rule{Name: "load", Reason: "Code that does not compile cannot be judged, so it does not pass."}
	for _, e := range program.Errors {
		a.add(e.Pos, a.rule.explain(e.Msg, "make the package compile", nil))
	}
	all := All()
	for _, a.rule = range all {
		if err := a.analyze(); err != nil {
			return nil, err
		}
	}
	// Only now is it known which exemptions were used.
	for _, a.rule = range all {
		a.declarations()
	}
	slices.SortFunc(a.findings, func(x, y Finding) int {
		return cmp.Or(cmp.Compare(x.File, y.File), x.Line-y.Line, cmp.Compare(x.Message, y.Message))
	})
	return slices.Compact(a.findings), nil // a file can be in several units
}

// audit is a rule at work on the whole tree.
type audit struct {
	rule     *Rule
	tree     *tree.Tree
	policy   *policy.Policy
	program  *tree.Program
	findings []Finding
}

func (a *audit) report(file string, line int, what, fix string, chain ...string) {
	a.findings = append(a.findings, Finding{file, line, a.rule.explain(what, fix, chain)})
}

func (a *audit) add(pos token.Pos, message string) {
	at := a.program.Fset.PositionFor(pos, false)
	a.findings = append(a.findings, Finding{at.Filename, at.Line, message})
}

func (a *audit) analyze() error {
	analyzer := a.rule.Analyzer(func() (*tree.Tree, error) { return a.tree, nil })
	for _, u := range a.program.Units {
		if _, err := analyzer.Run(&analysis.Pass{
			Analyzer: analyzer, Fset: a.program.Fset, Files: u.Files, Pkg: u.Types, TypesInfo: u.Info,
			Report: func(d analysis.Diagnostic) { a.add(d.Pos, d.Message) },
		}); err != nil {
			return err
		}
	}
	if a.rule.inTree != nil {
		a.rule.inTree(a)
	}
	return nil
}

// declarations fails the rule's clauses that have nothing to hold on to.
func (a *audit) declarations() {
	for _, c := range a.policy.Clauses() {
		switch {
		case c.Rule != a.rule.Name:
		case c.Kind&policy.Missing != 0:
			a.report(c.File, a.policy.LineOf(c), c.Text, "declare it")
		case c.Unused():
			a.report(c.File, a.policy.LineOf(c), "nothing uses this: "+c.Text, fmt.Sprintf("remove %q, or correct its name", c.Value))
		case c.Kind&policy.NamesPackage != 0 && !a.hasPackage(c.Value), c.Kind&policy.NamesSymbol != 0 && !a.hasSymbol(c.Value):
			a.report(c.File, a.policy.LineOf(c), c.Value+" does not exist, so nothing checks that "+c.Text, "move it back, or give its new name")
		}
	}
}

func (a *audit) hasPackage(pattern string) bool {
	return slices.ContainsFunc(a.tree.Packages, func(p *tree.Package) bool { return policy.Matches(pattern, p.Dir) })
}

func (a *audit) hasSymbol(symbol string) bool {
	dir, _, _ := strings.Cut(symbol, ".")
	return slices.ContainsFunc(a.program.Units, func(u *tree.Unit) bool {
		if u.Types.Path() != a.tree.ImportPath(dir) {
			return false
		}
		// A field that has moved into an embedded type goes by another name.
		obj := lookup(a.tree, u.Types, symbol)
		return obj != nil && symbolOf(a.tree, obj) == symbol
	})
}
