package zio

import "strings"

const coreName = "clojure.core"

// module is the globals of one source.
type module struct {
	name      string // what it is required by
	namespace string // what its ns form says
	globals   map[string]*global
	aliases   map[string]*module
	referred  []*module // by :refer :all
	loading   bool
	// inLibrary marks a namespace such as clojure.string, whose members are
	// core's globals under qualified names.
	inLibrary bool
}

// global is a name in a module. It is made when code first mentions the name,
// and may later be defined, or come to stand for another module's.
type global struct {
	name     string
	module   *module
	value    Value // missing{} until it is defined, and for ever if it has a target
	macro    bool
	declared bool
	target   *global
	source   string // a library definition that has not been compiled yet
}

func newModule(name string) *module {
	return &module{name: name, namespace: name, globals: map[string]*global{}, aliases: map[string]*module{}}
}

func qualified(namespace, name string) string {
	if namespace == "" {
		return name
	}
	return namespace + "/" + name
}

// intern returns m's own global of that name.
func (in *Interp) intern(m *module, name string) *global {
	g := m.globals[name]
	if g == nil {
		in.alloc(2*objectSize + len(name))
		g = &global{name: name, module: m, value: missing{}}
		m.globals[name], in.globals = g, append(in.globals, g)
	}
	return g
}

// account makes the census count a module or an alias, as a global that no
// program can name.
func (in *Interp) account(m *module, name string) { in.intern(m, name+" ") }

// resolve returns the global that name means in m.
func (in *Interp) resolve(m *module, name string) *global {
	in.spendBytes(len(name))
	name = strings.TrimPrefix(name, m.name+"/")
	if g := m.globals[name]; g != nil {
		return g
	}
	if g := in.libraryGlobal(name); g != nil {
		return g
	}
	if strings.TrimPrefix(name, coreName+"/") == "eval" {
		// Each module has an eval of its own, so that none can define another's names.
		g := in.intern(m, coreName+"/eval")
		g.value = &builtin{name: "eval", min: 1, max: 1, run: func(in *Interp, a []Value) Value { return in.eval(m, a[0]) }}
		return g
	}
	return in.intern(m, name)
}

// declare returns the global that a definition of name in m sets.
func (in *Interp) declare(m *module, name string) *global {
	name = strings.TrimPrefix(name, m.name+"/")
	if namespace, _ := splitName(name); namespace != "" && m != in.core {
		panic(in.fail(classState, "cannot define %s: a module defines only its own names", name))
	}
	if in.library.isHostBinding(name) {
		panic(in.fail(classState, "cannot redefine %s: the host binds it; choose another name", name))
	}
	g := in.intern(m, name)
	if origin := in.follow(g); origin != g {
		panic(in.fail(classState, "cannot redefine %s: it is imported from %s; choose another name", name, origin.module.name))
	}
	g.declared = true
	return g
}

// member returns what m itself defines under name, or nil.
func (in *Interp) member(m *module, name string) *global {
	if m.inLibrary {
		return in.libraryGlobal(qualified(m.name, name))
	}
	if g := m.globals[name]; g != nil && g.declared {
		return g
	}
	return nil
}

// follow returns the global that g stands for, as far as is known by now.
func (in *Interp) follow(g *global) *global {
	if g.target == nil && !g.declared {
		sources := g.module.referred
		namespace, name := splitName(g.name)
		if namespace != "" {
			sources = []*module{g.module.aliases[namespace], in.modules[namespace]}
		}
		for _, m := range sources {
			if in.spend(1); m != nil && g.target == nil {
				g.target = in.member(m, name)
			}
		}
	}
	if g.target != nil {
		return g.target
	}
	return g
}

// valueOf is the slow way to a global's value, for one that is imported, not yet
// compiled or not defined at all.
func (in *Interp) valueOf(g *global, at *site) Value {
	if g = in.follow(g); !is[missing](g.value) {
		return g.value
	}
	defer in.pop(in.enter(at))
	if namespace, name := splitName(g.name); !g.declared && g.module.aliases[namespace] == nil {
		if g.target = in.libraryGlobal(qualified(usualAlias(namespace), name)); g.target != nil {
			return in.valueOf(g.target, nil)
		}
	}
	if g.source != "" {
		in.evalSource(in.core, Source{Text: g.source})
		return g.value
	}
	panic(in.fail(classRuntime, "%s is not defined%s", clip(g.name, 80), hintFor(g.name)))
}

// qualify names a symbol in a syntax-quote so that it means the same in any module.
func (in *Interp) qualify(m *module, name string) string {
	switch {
	case isPrimitive(name) || name == "any" || name == "*error*" || superclass(shortClass(name)) != "":
		return name
	case specialNamed(name).compile != nil && m.globals[name] == nil:
		return qualified(coreName, name)
	}
	g := in.follow(in.resolve(m, name))
	if namespace, _ := splitName(g.name); namespace != "" {
		return g.name
	}
	return qualified(g.module.name, g.name)
}

func (in *Interp) evalSource(m *module, source Source) (result Value) {
	in.spendBytes(len(source.Text))
	forms, err := Parse(source)
	if failure, ok := err.(*Error); ok { //nolint:errorlint // Parse wraps nothing
		if in.top != in.root { // more input would not cure a file that was loaded
			panic(in.fail(classRuntime, "%s", failure))
		}
		panic(failure)
	}
	outer := in.current
	in.current = m
	defer func() { in.current = outer }()
	for i := range forms {
		data := dataReader{in: in, module: m, spans: m != in.core}
		held := in.enter(nil)
		form := data.datum(&forms[i])
		in.pop(held)
		result = in.eval(m, form)
	}
	return result
}

func (in *Interp) loadInto(m *module, path string) Value {
	if in.config.Load == nil {
		panic(in.fail(classState, "cannot load %s: there are no files here, and only %s can be required", clip(path, 80), libraryNamespaces))
	}
	source, err := in.config.Load(path)
	in.checkHost(err)
	// Its forms are in memory while it runs, and a file may load itself.
	forms := in.newBuffer()
	in.alloc(formBytes * len(source.Text))
	forms.paid = formBytes * len(source.Text)
	return in.evalSource(m, source)
}

// formBytes is about what one byte of source takes once it has been read.
const formBytes = 64

// require returns a module, loading it the first time.
func (in *Interp) require(name string) *module {
	m := in.modules[name]
	switch {
	case m != nil && m.loading:
		panic(in.fail(classState, "%s requires itself, directly or through other modules", name))
	case m != nil:
		return m
	}
	m = newModule(name)
	in.account(m, name)
	m.inLibrary = isLibraryNamespace(name)
	in.modules[name] = m
	if !m.inLibrary {
		m.loading = true
		defer func() {
			if m.loading {
				delete(in.modules, name)
			}
		}()
		in.loadInto(m, strings.ReplaceAll(name, ".", "/")+".zio")
		m.loading = false
	}
	return m
}

// refer makes name in m stand for the same name in from.
func (in *Interp) refer(m, from *module, name string) {
	origin := in.member(from, name)
	if origin == nil {
		panic(in.fail(classState, "%s does not define %s", from.name, name))
	}
	g := in.intern(m, name)
	if g.declared || g.target != nil && g.target != origin || in.library.isHostBinding(name) {
		panic(in.fail(classState, "cannot import %s from %s: the name is already taken here", name, from.name))
	}
	g.target = origin
}
