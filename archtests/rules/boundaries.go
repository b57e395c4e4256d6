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
	table    string
	encloses func(imported) bool
}

func checkBoundaries(p *pass) {
	decl := p.module.Decl
	inModule := func(i imported) bool { return i.module == p.module }
	product := []boundary{{decl.Imports, "[imports]", inModule}}
	for _, n := range decl.Narrow {
		if n.Packages.HasPackage(p.dir) {
			product = append(product, boundary{n.Allowlist, "[[narrow]]", func(i imported) bool { return i.own && n.Packages.HasPackage(i.name) }})
		}
	}
	for pos, target := range p.imports(p.Files) {
		if p.inTest(pos) {
			checkImport(p, boundary{decl.Tests, "[tests]", inModule}, &decl.Imports, pos, target)
			continue
		}
		for _, b := range product {
			checkImport(p, b, &policy.Allowlist{}, pos, target)
		}
	}
}

// checkImport follows one import, breadth first, until it leaves our packages or
// enters a trusted one. What inherited names is allowed too, but does not count as used.
func checkImport(p *pass, b boundary, inherited *policy.Allowlist, pos token.Pos, first imported) {
	type visit struct {
		imported
		chain []string
	}
	queue, seen := []visit{{first, []string{p.dir, first.name}}}, map[imported]bool{first: true}
	for ; len(queue) > 0; queue = queue[1:] {
		v := queue[0]
		if b.encloses(v.imported) || v.standard() && p.policy.Common.HasPackage(v.name) {
			continue
		}
		key, list := listFor(&b.Allowlist, v.imported)
		if _, also := listFor(inherited, v.imported); !mentions(also, v.name) && !list.HasPackage(v.name) {
			p.report(pos, fmt.Sprintf("%s may not reach %s", p.dir, v.name),
				fmt.Sprintf("do without it, or add %q to %s %s in %s", v.name, b.table, key, p.module.Decl.File()), v.chain...)
			continue
		}
		pkg := p.tree.Package(v.name)
		if !v.own || pkg == nil || mentions(inherited.Trusted, v.name) || b.Trusted.HasPackage(v.name) {
			continue
		}
		for _, path := range pkg.ProductImports() {
			if next := resolve(p.tree, path); !seen[next] {
				seen[next] = true
				queue = append(queue, visit{next, append(slices.Clone(v.chain), next.name)})
			}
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
