package zio

import (
	"math"
	"strings"
)

func (l library) defineCore() {
	l.define("=", 1, many, func(in *Interp, a []Value) Value { return in.allEqual(a) })
	l.define("not=", 1, many, func(in *Interp, a []Value) Value { return !in.allEqual(a) })
	l.define("identical?", 2, 2, func(in *Interp, a []Value) Value {
		return a[0] == a[1] || is[*keyword](a[0]) && in.equal(a[0], a[1])
	})
	l.define("compare", 2, 2, func(in *Interp, a []Value) Value { return int64(in.compare(a[0], a[1])) })
	l.define("identity", 1, 1, func(_ *Interp, a []Value) Value { return a[0] })
	l.define("type class", 1, 1, func(in *Interp, a []Value) Value {
		if a[0] == nil {
			return nil
		}
		return in.keyword(typeName(a[0]))
	})
	l.define("apply", 2, many, func(in *Interp, a []Value) Value {
		last := len(a) - 1
		args := in.newBuffer()
		for _, v := range a[1:last] {
			args.add(v)
		}
		for v := range in.walk(&a[last]) {
			args.add(v)
		}
		return in.call(a[0], args.values...)
	})
	l.defineNames()
	l.defineState()
	l.defineCode()
	l.definePrinting()
}

func (in *Interp) allEqual(values []Value) bool {
	for i := 1; i < len(values); i++ {
		if !in.equal(values[i-1], values[i]) {
			return false
		}
	}
	return true
}

// fullName returns the text of a string, or the qualified name of a keyword or symbol.
func (in *Interp) fullName(v Value) (name string) {
	switch v := v.(type) {
	case *keyword:
		name = v.name
	case *symbol:
		name = v.name
	default:
		name = expect[*str](in, v, "a keyword, a symbol or a string").text
	}
	in.spendBytes(len(name))
	return name
}

func (l library) defineNames() {
	join := func(in *Interp, a []Value) string {
		if len(a) == 2 && a[0] != nil {
			return qualified(in.asText(a[0]), in.asText(a[1]))
		}
		return in.fullName(a[len(a)-1])
	}
	l.define("keyword", 1, 2, func(in *Interp, a []Value) Value {
		if last := a[len(a)-1]; !is[*str](last) && !is[*symbol](last) && !is[*keyword](last) {
			return nil
		}
		return in.keyword(join(in, a))
	})
	l.define("symbol", 1, 2, func(in *Interp, a []Value) Value { return in.symbol(join(in, a)) })
	l.define("name", 1, 1, func(in *Interp, a []Value) Value {
		if is[*str](a[0]) {
			return a[0]
		}
		_, name := splitName(in.fullName(a[0]))
		return in.string(name)
	})
	l.define("namespace", 1, 1, func(in *Interp, a []Value) Value {
		if namespace, _ := splitName(in.fullName(a[0])); namespace != "" {
			return in.string(namespace)
		}
		return nil
	})
	l.define("gensym", 0, 1, func(in *Interp, a []Value) Value {
		if len(a) == 0 {
			return in.gensym("G__")
		}
		return in.gensym(in.fullName(a[0]))
	})
}

func (l library) defineState() {
	l.define("atom volatile!", 1, 1, func(in *Interp, a []Value) Value {
		in.alloc(objectSize)
		return &box{value: a[0]}
	})
	l.define("reset! vreset!", 2, 2, func(in *Interp, a []Value) Value {
		expect[*box](in, a[0], "an atom").value = a[1]
		return a[1]
	})
	l.define("swap! vswap!", 2, many, func(in *Interp, a []Value) Value {
		b, fn := expect[*box](in, a[0], "an atom"), a[1]
		a[1] = b.value
		b.value = in.call(fn, a[1:]...)
		return b.value
	})
	l.define("delay*", 1, 1, func(in *Interp, a []Value) Value {
		in.alloc(objectSize)
		return &delay{thunk: a[0]}
	})
	l.define("reduced", 1, 1, func(in *Interp, a []Value) Value {
		in.alloc(objectSize)
		return &reduced{value: a[0]}
	})
	l.define("deref", 1, 1, func(in *Interp, a []Value) Value {
		switch v := a[0].(type) {
		case *reduced:
			return v.value
		case *global:
			return in.valueOf(v, nil)
		case *delay:
			if v.thunk != nil {
				v.value, v.thunk = in.call(v.thunk), nil
			}
			return v.value
		}
		return expect[*box](in, a[0], "an atom or a delay").value
	})
	l.define("bound?", 1, 1, func(in *Interp, a []Value) Value {
		g := in.follow(expect[*global](in, a[0], "a var"))
		return g.source != "" || !is[missing](g.value)
	})
}

func (l library) defineCode() {
	// This lets a macro pass the position of one form on to another that it builds.
	l.define("positioned-at", 2, 2, func(in *Interp, a []Value) Value {
		form := in.cons(in.first(a[1]), in.rest(a[1]))
		form.span = spanOf(a[0])
		return form
	})
	l.define("macroexpand-1", 1, 1, func(in *Interp, a []Value) Value {
		if !isSeq(a[0]) || !is[*symbol](in.first(a[0])) {
			return a[0]
		}
		g := in.follow(in.resolve(in.current, in.fullName(in.first(a[0]))))
		if !g.macro {
			return a[0]
		}
		return in.call(in.valueOf(g, nil), in.collect(a[0])[1:]...)
	})
	l.define("read-string clojure.edn/read-string", 1, 1, func(in *Interp, a []Value) Value {
		text := in.asText(a[0])
		in.alloc(formBytes * len(text))
		r := reader{Source: Source{File: "string", Text: text}, at: Position{Line: 1, Column: 1}}
		var form Form
		if failure := rescue(func() { form = r.operand(r.at) }); failure != nil {
			panic(in.fail(classRuntime, "%s", failure))
		}
		return (&dataReader{in: in, module: in.current}).datum(&form)
	})
}

func (l library) definePrinting() {
	printer := func(name string, readably bool, end string) {
		l.define(name, 0, many, func(in *Interp, a []Value) Value {
			out := in.printAll(a, readably)
			out.write(end)
			in.emit(string(out.bytes))
			return nil
		})
		l.define(name+"-str", 0, many, func(in *Interp, a []Value) Value {
			out := in.printAll(a, readably)
			out.write(end)
			return out.string()
		})
	}
	printer("pr", true, "")
	printer("prn", true, "\n")
	printer("print", false, "")
	printer("println", false, "\n")
	l.define("with-out-str*", 1, 1, func(in *Interp, a []Value) Value {
		outer := in.capture
		defer func() { in.capture = outer }()
		in.capture = in.newBuffer()
		in.call(a[0])
		return in.capture.string()
	})
}

func (l library) definePredicates() {
	test := func(names string, holds func(Value) bool) {
		l.define(names, 1, 1, func(_ *Interp, a []Value) Value { return holds(a[0]) })
	}
	for name := range strings.SplitSeq("nil boolean string keyword symbol vector map set delay reduced var", " ") {
		test(name+"?", func(v Value) bool { return typeName(v) == name })
	}
	test("boolean", truthy)
	test("not", func(v Value) bool { return !truthy(v) })
	test("some?", func(v Value) bool { return v != nil })
	test("true?", func(v Value) bool { return v == true })
	test("false?", func(v Value) bool { return v == false })
	test("number?", isNumber)
	test("integer? int? rational?", is[int64])
	test("float? double?", is[float64])
	test("char?", is[char])
	test("seq?", isSeq)
	test("sequential?", isSequential)
	test("coll?", func(v Value) bool { return isSequential(v) || is[*table](v) })
	test("fn?", func(v Value) bool { return is[*closure](v) || is[*builtin](v) })
	test("list?", func(v Value) bool {
		l, ok := v.(*list)
		return ok && l.count > 0 || is[emptyList](v)
	})
	test("sorted?", func(v Value) bool {
		t, ok := v.(*table)
		return ok && t.comparator != nil
	})
	test("realized?", func(v Value) bool {
		d, isDelay := v.(*delay)
		s, isLazy := v.(*lazySeq)
		return isDelay && d.thunk == nil || isLazy && s.step == nil
	})
	l.define("NaN? Double/isNaN", 1, 1, func(in *Interp, a []Value) Value { return math.IsNaN(in.asFloat(a[0])) })
	l.define("infinite? Double/isInfinite", 1, 1, func(in *Interp, a []Value) Value { return math.IsInf(in.asFloat(a[0]), 0) })
}
