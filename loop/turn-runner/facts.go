package turnrunner

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/governance"
	"github.com/halter-run/halter/loop/turn-runner/formdiff"
	"github.com/halter-run/halter/loop/zio"
	"github.com/halter-run/halter/loop/zio/loops"
)

// parsed is a program's forms, by file.
type parsed map[string][]zio.Form

func parse(program *event.Program) parsed {
	forms := parsed{}
	for file, text := range program.Sources {
		forms[file], _ = zio.Parse(zio.Source{File: file, Text: text}) // it was read when it was pinned
	}
	return forms
}

// DraftOf reads a pinned program for the kernel, without running any of it.
func DraftOf(program *event.Program) governance.Draft {
	facts := governance.Facts{Modules: map[string]governance.Module{}, Turns: DefaultMaxTurns(program)}
	all := parse(program)
	for _, file := range slices.Sorted(maps.Keys(all)) {
		shipped, found := loops.Source(file)
		facts.Modules[file] = governance.Module{Code: formdiff.Digest(all[file]), Shipped: found && file != program.Entry && shipped == program.Sources[file]}
		facts.Loaded = append(facts.Loaded, loadsIn(all[file])...)
		facts.Bindings = append(facts.Bindings, bindingsIn(all[file])...)
		imported := all.importsOf(file)
		for _, name := range definedIn(all[file]) {
			if slices.Contains(imported, name) {
				facts.Faults = append(facts.Faults, fmt.Sprintf("%s redefines %s, which it imports: choose another name", file, name))
			}
		}
	}
	if !slices.Contains(append(definedIn(all[program.Entry]), all.importsOf(program.Entry)...), "agent-entry") {
		facts.Faults = append(facts.Faults, "a loop must define (agent-entry task budget)")
	}
	facts.Bindings = slices.Compact(slices.Sorted(slices.Values(facts.Bindings)))
	facts.Reaching = slices.DeleteFunc(slices.Clone(facts.Bindings), func(name string) bool {
		return name != "harness-call" && name != "harness-subagent" && name != "eval" && name != "defmacro"
	})
	return governance.Draft{Program: program, Facts: facts}
}

// walk visits every form, however deep.
func walk(forms []zio.Form, visit func(zio.Form)) {
	for _, form := range forms {
		visit(form)
		walk(form.Items, visit)
	}
}

// bare returns a symbol's name without its namespace, and "" for any other form.
func bare(form zio.Form) string {
	if form.Kind != zio.FormSymbol {
		return ""
	}
	return form.Atom[strings.LastIndex(form.Atom, "/")+1:]
}

// calls visits the arguments of every list that has some, with its operator.
func calls(forms []zio.Form, visit func(operator string, args []zio.Form)) {
	walk(forms, func(form zio.Form) {
		if form.Kind == zio.FormList && len(form.Items) > 1 {
			visit(bare(form.Items[0]), form.Items[1:])
		}
	})
}

// bindingsIn counts eval and defmacro too, since either can make the name of any binding.
func bindingsIn(forms []zio.Form) (names []string) {
	walk(forms, func(form zio.Form) {
		if name := bare(form); strings.HasPrefix(name, "harness-") || name == "eval" || name == "defmacro" {
			names = append(names, name)
		}
	})
	return names
}

func definedIn(forms []zio.Form) (names []string) {
	calls(forms, func(operator string, args []zio.Form) {
		if slices.Contains([]string{"def", "defn", "defn-", "defonce", "defmacro"}, operator) {
			name := args[0]
			for name.Kind == zio.FormMeta {
				name = name.Items[1]
			}
			names = append(names, bare(name))
		}
	})
	return names
}

func loadsIn(forms []zio.Form) (files []string) {
	calls(forms, func(operator string, args []zio.Form) {
		switch {
		case operator != "load":
		case args[0].Kind == zio.FormString:
			files = append(files, path.Clean(args[0].Atom))
		default:
			files = append(files, "a file that it does not name")
		}
	})
	return files
}

// importsOf returns the names that a module refers to by name, or has from a file that it loads.
func (p parsed) importsOf(file string) (names []string) {
	walk(p[file], func(form zio.Form) {
		for i, item := range form.Items {
			if item.Kind == zio.FormKeyword && item.Atom == "refer" && i+1 < len(form.Items) {
				walk(form.Items[i+1:i+2], func(name zio.Form) { names = append(names, bare(name)) })
			}
		}
	})
	for _, loaded := range loadsIn(p[file]) {
		names = append(names, definedIn(p[loaded])...)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// Rewrite pins the program that base becomes when some of its files are replaced.
// It keeps a file that nothing names too, so that the kernel sees all that was offered.
func Rewrite(base *event.Program, files map[string]string) (*event.Program, error) {
	const maxFiles = 64
	if size := len(strings.Join(slices.Collect(maps.Values(files)), "")); len(files) > maxFiles || size > maxProgram {
		return nil, fmt.Errorf("a proposal brings at most %d modules, of %d MiB in all", maxFiles, maxProgram>>20)
	}
	merged := fstest.MapFS{}
	for _, sources := range []map[string]string{base.Sources, files} {
		for file, text := range sources {
			merged[file] = &fstest.MapFile{Data: []byte(text)}
		}
	}
	program := &event.Program{Entry: base.Entry, Sources: map[string]string{}}
	for _, file := range append(slices.Sorted(maps.Keys(files)), base.Entry) {
		pinned, err := PinProgram(merged, file)
		if err != nil {
			return nil, err
		}
		maps.Copy(program.Sources, pinned.Sources)
	}
	return program, nil
}

// CodeDiff is how two programs differ as code.
type CodeDiff struct {
	Edits []formdiff.Edit `json:"edits"`
	// Gained and Lost are the host's bindings that only the new, or only the old, one names.
	Gained []string `json:"bindings_gained"`
	Lost   []string `json:"bindings_lost"`
}

// Compare pairs the two entries, whatever they are called, and other modules by name.
func Compare(from, to *event.Program) CodeDiff {
	old, next := parse(from), parse(to)
	edits := append([]formdiff.Edit{}, formdiff.Compare(old[from.Entry], next[to.Entry])...)
	delete(old, from.Entry)
	delete(next, to.Entry)
	files := maps.Clone(old)
	maps.Copy(files, next)
	for _, file := range slices.Sorted(maps.Keys(files)) {
		edits = append(edits, formdiff.Compare(old[file], next[file])...)
	}
	before, after := DraftOf(from).Facts.Bindings, DraftOf(to).Facts.Bindings
	return CodeDiff{edits, governance.Gained(before, after), governance.Gained(after, before)}
}
