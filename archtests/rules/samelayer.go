package rules

import (
	"fmt"
	"slices"

	"github.com/halter-run/halter/archtests/policy"
)

func sameLayer() *Rule {
	return &Rule{
		Name:      "samelayer",
		Doc:       "The imports between modules of one layer are an exact inventory, each with its reason.",
		Reason:    "The matrix cannot order a layer's own modules, so without a list they would grow into one.",
		inPackage: checkSameLayer,
	}
}

func checkSameLayer(p *pass) {
	for pos, target := range p.imports(p.Files) {
		to := target.module
		if to == nil || to == p.module || to.Decl == nil || to.Decl.Layer != p.module.Decl.Layer {
			continue
		}
		if !slices.ContainsFunc(p.policy.SameLayer, func(e policy.Edge) bool { return e.From == p.module.Dir && e.To.Has(to.Dir) }) {
			p.report(pos, fmt.Sprintf("the edge from %s to %s is not in the inventory", p.module.Dir, to.Dir),
				"go through a lower layer, or add a [[same_layer]] with its reason to "+policy.MatrixFile, p.dir, target.name)
		}
	}
}
