package turnrunner

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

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
		facts.Modules[file] = moduleOf(all[file], found && file != program.Entry && shipped == program.Sources[file])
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
	return governance.Draft{Program: program, Facts: facts}
}

func moduleOf(forms []zio.Form, shipped bool) governance.Module {
	m := governance.Module{Code: formdiff.Digest(forms), Shipped: shipped, Loads: loadsIn(forms)}
	m.Absorbs = append(referredWholeIn(forms), m.Loads...)
	for _, name := range bindingsIn(forms) {
		switch name {
		case "harness-call", "harness-subagent":
			m.Reaching = append(m.Reaching, name)
		case "eval", "defmacro":
			m.MakesCode = true
		}
	}
	return m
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
	slices.Sort(names)
	return slices.Compact(names)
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

// loadsIn takes any other mention of load for a call too, since a macro such as -> can make one of it.
func loadsIn(forms []zio.Form) (files []string) {
	calls(forms, func(operator string, args []zio.Form) {
		if operator == "load" && args[0].Kind == zio.FormString {
			files = append(files, path.Clean(args[0].Atom))
		}
	})
	if mentions(forms, func(form zio.Form) bool { return bare(form) == "load" }) > len(files) {
		files = append(files, "a file that it does not name")
	}
	return files
}

// referredWholeIn returns all the files of each require that has a :refer :all.
func referredWholeIn(forms []zio.Form) (files []string) {
	walk(forms, func(form zio.Form) {
		if form.Kind == zio.FormList && len(form.Items) > 1 && form.Items[0].Atom == "require" &&
			mentions(form.Items, func(item zio.Form) bool { return item.Kind == zio.FormKeyword && item.Atom == "all" }) > 0 {
			files = append(files, modulesIn([]zio.Form{form})...)
		}
	})
	return files
}

func mentions(forms []zio.Form, matches func(zio.Form) bool) (n int) {
	walk(forms, func(form zio.Form) {
		if matches(form) {
			n++
		}
	})
	return n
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
