package rules

import (
	"fmt"
	"go/token"
	"slices"

	"github.com/halter-run/halter/archtests/policy"
)

func boundaries() *Rule {
	return &Rule{
		Name: "boundaries",
		Doc: "A package imports only what its allowlists name, directly or through our own packages, " +
			"under any build constraints. Tests may have a wider list, and a package a narrower one than its module.",
		Reason:    "What code can import is what it can do.",
		inPackage: checkBoundaries,
	}
}

// boundary is an allowlist with the packages that it encloses, which may import each other.
type boundary struct {
	policy.Allowlist
	inherited policy.Allowlist // allows too, but does not count as used
	table     string
	encloses  func(imported) bool
	followed  []imported // our packages whose imports have been judged, which need not be done for each file
}

func checkBoundaries(p *pass) {
	decl := p.module.Decl
	inModule := func(i imported) bool { return i.module == p.module }
	product := []*boundary{{Allowlist: decl.Imports, table: "[imports]", encloses: inModule}}
	for _, n := range decl.Narrow {
		if n.Packages.HasPackage(p.dir) {
			inGroup := func(i imported) bool { return i.own && n.Packages.HasPackage(i.name) }
			product = append(product, &boundary{Allowlist: n.Allowlist, table: "[[narrow]]", encloses: inGroup})
		}
	}
	tests := &boundary{Allowlist: decl.Tests, inherited: decl.Imports, table: "[tests]", encloses: inModule}
	for pos, target := range p.imports(p.Files) {
		if p.inTest(pos) {
			tests.check(p, pos, target)
			continue
		}
		for _, b := range product {
			b.check(p, pos, target)
		}
	}
}

// check follows one import, breadth first, until it leaves our packages or enters a trusted one.
func (b *boundary) check(p *pass, pos token.Pos, first imported) {
	type visit struct {
		imported
		chain []string
	}
	for queue := []visit{{first, []string{p.dir, first.name}}}; len(queue) > 0; queue = queue[1:] {
		v := queue[0]
		if b.encloses(v.imported) || v.standard() && p.policy.Common.HasPackage(v.name) {
			continue
		}
		key, list := listFor(&b.Allowlist, v.imported)
		if _, also := listFor(&b.inherited, v.imported); !mentions(also, v.name) && !list.HasPackage(v.name) {
			p.report(pos, fmt.Sprintf("%s may not reach %s", p.dir, v.name),
				fmt.Sprintf("do without it, or add %q to %s %s in %s", v.name, b.table, key, p.module.Decl.File()), v.chain...)
			continue
		}
		pkg := p.tree.Package(v.name)
		if !v.own || pkg == nil || slices.Contains(b.followed, v.imported) ||
			mentions(b.inherited.Trusted, v.name) || b.Trusted.HasPackage(v.name) {
			continue
		}
		b.followed = append(b.followed, v.imported)
		for _, path := range pkg.ProductImports() {
			next := resolve(p.tree, path)
			queue = append(queue, visit{next, append(slices.Clone(v.chain), next.name)})
		}
	}
}

func listFor(a *policy.Allowlist, target imported) (key string, list policy.List) {
	switch {
	case target.own:
		return "own", a.Own
	case target.standard():
		return "std", a.Std
	}
	return "third_party", a.ThirdParty
}

// mentions is HasPackage without marking anything as used.
func mentions(list policy.List, pkg string) bool {
	return slices.ContainsFunc(list, func(e *policy.Entry) bool { return policy.Matches(e.Text, pkg) })
}
