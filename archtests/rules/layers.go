package rules

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/halter-run/halter/archtests/policy"
	"github.com/halter-run/halter/archtests/tree"
)

func layers() *Rule {
	return &Rule{
		Name:      "layers",
		Doc:       "Each module declares its layer, and its imports, its go.mod and the matrix agree.",
		Reason:    "Dependencies point one way, so that a lower layer can be trusted without reading a higher one.",
		inPackage: checkLayerImports,
		inTree:    checkModules,
	}
}

const fixLayer = "move the code to a layer that may, or have a higher layer pass in what it needs"

func checkLayerImports(p *pass) {
	for pos, target := range p.imports(p.Files) {
		if target.module == p.module || target.standard() {
			continue
		}
		if what := againstMatrix(p.policy, p.module, target.module); what != "" {
			p.report(pos, what, fixLayer, p.dir, target.name)
		} else if !requires(p.tree, p.module, target) {
			// go.work would hide this until someone builds the module alone.
			p.report(pos, fmt.Sprintf("%s/go.mod does not require the module of %s", p.module.Dir, target.name),
				"require it, with a relative replace line if it is ours", p.dir, target.name)
		}
	}
}

// againstMatrix says what is wrong with one module depending on another, or returns "".
func againstMatrix(pol *policy.Policy, from, to *tree.Module) string {
	if to == nil || to.Decl == nil || from.Decl.Layer == to.Decl.Layer {
		return ""
	}
	if layer := pol.Layer(from.Decl.Layer); layer != nil && layer.MayImport.Has(to.Decl.Layer) {
		return ""
	}
	return fmt.Sprintf("the layer %s may not depend on %s, of the layer %s", from.Decl.Layer, to.Dir, to.Decl.Layer)
}

func requires(t *tree.Tree, m *tree.Module, target imported) bool {
	return slices.ContainsFunc(m.Mod.Require, func(r *modfile.Require) bool {
		if target.module != nil {
			return r.Mod.Path == t.ImportPath(target.module.Dir)
		}
		return policy.Matches(r.Mod.Path+"/...", target.name)
	})
}

func checkModules(a *audit) {
	for _, m := range a.tree.Modules {
		if m.Decl == nil {
			a.report(path.Join(m.Dir, "go.mod"), 1, "the module "+m.Dir+" declares no layer", "add a "+policy.ModuleFile+" beside its go.mod")
			continue
		}
		checkDeclaration(a, m)
		checkGoMod(a, m)
	}
	for _, decl := range a.policy.Modules {
		if m := a.tree.ModuleOf(decl.Dir); m == nil || m.Decl != decl {
			a.report(decl.File(), 1, decl.Dir+" is not a module", "remove the file, or add a go.mod")
		}
	}
	for _, pkg := range a.tree.Packages {
		if pkg.Module == nil {
			a.report(pkg.Files[0].Path, 1, pkg.Dir+" is in no module", "move it into one")
		}
	}
	for _, use := range a.tree.Work.Use {
		if !slices.ContainsFunc(a.tree.Modules, func(m *tree.Module) bool { return m.Dir == path.Clean(use.Path) }) {
			a.report("go.work", use.Syntax.Start.Line, use.Path+" is outside the checked tree", "move the module into it")
		}
	}
	for _, r := range a.tree.Work.Replace {
		a.report("go.work", r.Syntax.Start.Line, "go.work swaps "+r.Old.Path+" for other code", "remove the line")
	}
}

func checkDeclaration(a *audit, m *tree.Module) {
	file := m.Decl.File()
	line := a.policy.Line(file, "layer")
	switch layer := a.policy.Layer(m.Decl.Layer); {
	case layer == nil:
		a.report(file, line, fmt.Sprintf("the matrix has no layer %q", m.Decl.Layer), "name one from "+policy.MatrixFile)
	case !layer.Dirs.HasPackage(m.Dir):
		a.report(file, line, fmt.Sprintf("a module in %s cannot be of the layer %s", m.Dir, layer.Name), "declare the layer that holds this folder")
	case layer.NeedsRole && strings.TrimSpace(m.Decl.Role) == "":
		a.report(file, line, "the module "+m.Dir+" declares no role", `add role = "..." to say what it does that no other module can`)
	}
	if m.InWorkspace == (m.Decl.OutsideWorkspace != "") {
		a.report(file, line, "go.work and outside_workspace disagree about "+m.Dir, "either list it in go.work or give outside_workspace a reason")
	}
}

func checkGoMod(a *audit, m *tree.Module) {
	file := path.Join(m.Dir, "go.mod")
	if want := a.tree.ImportPath(m.Dir); m.Mod.Module == nil || m.Mod.Module.Mod.Path != want {
		a.report(file, 1, "the module's path does not follow its folder", "call it "+want)
	}
	for _, r := range m.Mod.Replace {
		if dir, own := a.tree.Name(r.Old.Path); !own || path.Join(m.Dir, r.New.Path) != dir {
			a.report(file, r.Syntax.Start.Line, "go.mod swaps "+r.Old.Path+" for other code", "replace only our own modules, each by its own folder")
		}
	}
	for _, r := range m.Mod.Require {
		target, line := resolve(a.tree, r.Mod.Path), r.Syntax.Start.Line
		if !target.own {
			continue
		}
		if what := againstMatrix(a.policy, m, target.module); what != "" {
			a.report(file, line, what, fixLayer, m.Dir, target.name)
		} else if !r.Indirect && !importsModule(a.tree, m, target.module) {
			a.report(file, line, m.Dir+" requires "+target.name+" but never imports it", "remove the line, or mark it // indirect")
		}
		if !slices.ContainsFunc(m.Mod.Replace, func(x *modfile.Replace) bool { return x.Old.Path == r.Mod.Path }) {
			a.report(file, line, target.name+" has no replace line, so the module does not build alone", "replace it by its relative path")
		}
	}
}

func importsModule(t *tree.Tree, from, to *tree.Module) bool {
	importsIt := func(f *tree.File) bool {
		return slices.ContainsFunc(f.Imports, func(path string) bool { return to != nil && resolve(t, path).module == to })
	}
	return slices.ContainsFunc(t.Packages, func(p *tree.Package) bool { return p.Module == from && slices.ContainsFunc(p.Files, importsIt) })
}
