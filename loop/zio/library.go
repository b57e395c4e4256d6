package zio

import (
	_ "embed"
	"math"
	"slices"
	"strings"
)

// The part of the library that is written in Zio. Each definition starts a line
// with "(def", and is read and compiled only when a program first uses it.
var (
	//go:embed lib/macros.zio
	macrosSource string
	//go:embed lib/core.zio
	coreSource string
	//go:embed lib/sequences.zio
	sequencesSource string
	//go:embed lib/namespaces.zio
	namespacesSource string
	//go:embed lib/java.zio
	javaSource string
)

const libraryNamespaces = "clojure.core, clojure.string, clojure.set, clojure.math, clojure.walk, clojure.edn, clojure.pprint, clojure.data.json"

func isLibraryNamespace(name string) bool {
	return slices.Contains(strings.Split(libraryNamespaces, ", "), name)
}

// usualAlias returns the namespace that an alias means if no require says otherwise.
func usualAlias(alias string) string {
	switch alias {
	case "str":
		return "clojure.string"
	case "json":
		return "clojure.data.json"
	case "string", "set", "math", "walk", "edn":
		return "clojure." + alias
	}
	return alias
}

// library is what every module sees. Names outside clojure.core are qualified.
type library struct {
	builtins map[string]*builtin
	sources  map[string]string
}

func newLibrary() library {
	l := library{builtins: make(map[string]*builtin, 400), sources: make(map[string]string, 320)}
	l.defineCore()
	l.definePredicates()
	l.defineExceptions()
	l.defineNumbers()
	l.defineMath()
	l.defineCollections()
	l.defineTransients()
	l.defineSequences()
	l.defineStrings()
	l.defineRegexes()
	l.defineJSON()
	for _, text := range [...]string{macrosSource, coreSource, sequencesSource, namespacesSource, javaSource} {
		for start := strings.Index(text, "\n(def"); start >= 0; {
			text = text[start+1:]
			definition := text
			if start = strings.Index(text, "\n(def"); start >= 0 {
				definition = text[:start]
			}
			_, name, _ := strings.Cut(definition, " ")
			l.sources[name[:strings.IndexAny(name, " \r\n")]] = definition
		}
	}
	return l
}

// define adds a builtin under each of the names, which spaces separate.
func (l library) define(names string, min, max int, run func(in *Interp, args []Value) Value) {
	for name := range strings.SplitSeq(names, " ") {
		l.builtins[name] = &builtin{name: name, min: min, max: max, run: run}
	}
}

func (l library) isHostBinding(name string) bool {
	b := l.builtins[name]
	return b != nil && b.fromHost
}

// libraryGlobal returns the library's global of that name, or nil.
func (in *Interp) libraryGlobal(name string) *global {
	name = strings.TrimPrefix(strings.TrimPrefix(name, coreName+"/"), "java.lang.")
	if g := in.core.globals[name]; g != nil && g.declared {
		return g
	}
	var value Value = missing{}
	source := in.library.sources[name]
	if b := in.library.builtins[name]; b != nil {
		value, source = b, ""
	} else if b := exceptionConstructor(name); b != nil {
		value = b
	} else if n := namedNumber(name); n != nil {
		value = n
	} else if source == "" {
		return nil
	}
	g := in.intern(in.core, name)
	g.value, g.source, g.declared, g.macro = value, source, true, strings.HasPrefix(source, "(defmacro")
	return g
}

func namedNumber(name string) Value {
	switch name {
	case "Math/PI", "clojure.math/PI":
		return math.Pi
	case "Math/E", "clojure.math/E":
		return math.E
	case "Long/MAX_VALUE":
		return int64(math.MaxInt64)
	case "Long/MIN_VALUE":
		return int64(math.MinInt64)
	case "Integer/MAX_VALUE":
		return int64(math.MaxInt32)
	case "Integer/MIN_VALUE":
		return int64(math.MinInt32)
	case "Double/MAX_VALUE":
		return math.MaxFloat64
	case "Double/MIN_VALUE":
		return math.SmallestNonzeroFloat64
	case "Double/POSITIVE_INFINITY":
		return math.Inf(1)
	case "Double/NEGATIVE_INFINITY":
		return math.Inf(-1)
	case "Double/NaN":
		return math.NaN()
	}
	return nil
}
