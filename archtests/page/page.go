// Package page writes the page of the manual that shows the declared architecture.
package page

import (
	"bytes"
	_ "embed"
	"slices"
	"strings"
	"text/template"

	"github.com/halter-run/halter/archtests/policy"
	"github.com/halter-run/halter/archtests/rules"
	"github.com/halter-run/halter/archtests/tree"
)

// File is where the page lives, from the root of the tree.
const File = "docs/layers.md"

//go:embed layers.md.tmpl
var layout string

// Render returns the page. It leaves out allowlists and test doubles, so that a
// change inside one module does not make it stale.
func Render(t *tree.Tree) ([]byte, error) {
	tmpl, err := template.New(File).Funcs(template.FuncMap{
		"code": func(l policy.List) string { return "`" + strings.Join(l.Texts(), "`, `") + "`" },
		"node": strings.NewReplacer("/", "_", "-", "_").Replace,
	}).Parse(layout)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = tmpl.Execute(&out, struct {
		*policy.Policy
		Edges []edge
		Rules []*rules.Rule
	}{t.Policy, edges(t), rules.All()})
	return out.Bytes(), err
}

type edge struct{ From, To string }

// edges returns the dependencies that the allowlists of product code permit.
func edges(t *tree.Tree) []edge {
	var all []edge
	for _, from := range t.Policy.Modules {
		for _, to := range t.Policy.Modules {
			if from != to && slices.ContainsFunc(t.Packages, func(p *tree.Package) bool {
				return p.Module != nil && p.Module.Decl == to && from.Imports.Own.HasPackage(p.Dir)
			}) {
				all = append(all, edge{from.Dir, to.Dir})
			}
		}
	}
	return all
}
