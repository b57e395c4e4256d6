package zio

import (
	"strconv"
	"strings"
)

const maxLambdaParams = 20

// dataReader turns forms into the data that macros and the compiler see.
type dataReader struct {
	in     *Interp
	module *module
	// spans is off for library code, so that errors point at the user's code.
	spans  bool
	lambda *lambdaParams
}

// lambdaParams records which of %1, %2... and %& the body of a #() uses.
type lambdaParams struct {
	count int
	rest  bool
}

func (d *dataReader) datum(f *Form) Value {
	v := d.bare(f)
	if d.spans {
		span := f.Span // a copy, which lets the forms go
		switch v := v.(type) {
		case *list:
			v.span = &span
		case *symbol:
			v.span = &span
		}
	}
	return v
}

func (d *dataReader) bare(f *Form) Value {
	in := d.in
	in.spend(1)
	switch f.Kind {
	case FormConstant:
		if f.Atom == "nil" {
			return nil
		}
		return f.Atom == "true"
	case FormInteger:
		n, _ := strconv.ParseInt(f.Atom, 10, 64) // the reader wrote it
		return n
	case FormFloat:
		x, _ := strconv.ParseFloat(f.Atom, 64)
		return x
	case FormString:
		return in.string(f.Atom)
	case FormChar:
		return char([]rune(f.Atom)[0])
	case FormRegex:
		defer in.pop(in.enter(d.site(f)))
		return in.compileRegex(f.Atom)
	case FormKeyword:
		if name, auto := strings.CutPrefix(f.Atom, ":"); auto {
			return in.keyword(d.module.namespace + "/" + name)
		}
		return in.keyword(strings.Clone(f.Atom))
	case FormSymbol:
		return d.symbol(strings.Clone(f.Atom))
	case FormLambda:
		return d.lambdaForm(f)
	case FormMeta:
		return d.datum(&f.Items[1])
	}
	return d.compound(f)
}

func (d *dataReader) site(f *Form) *site {
	if !d.spans {
		return nil
	}
	return &site{span: &f.Span}
}

func (d *dataReader) items(f *Form) []Value {
	items := d.in.newBuffer()
	for i := range f.Items {
		items.add(d.datum(&f.Items[i]))
	}
	return items.values
}

func (d *dataReader) compound(f *Form) Value {
	in := d.in
	held := in.hold(nil)
	defer in.pop(held)
	items := d.items(f)
	switch f.Kind {
	case FormList:
		return in.list(items...)
	case FormVector:
		return in.vector(items...)
	case FormQuote:
		return in.form("quote", items[0])
	case FormVar:
		return in.form("var", items[0])
	case FormDeref:
		return in.form("clojure.core/deref", items[0])
	case FormUnquote:
		return in.form("clojure.core/unquote", items[0])
	case FormSplice:
		return in.form("clojure.core/unquote-splicing", items[0])
	}
	held.site = d.site(f)
	if f.Kind == FormSyntaxQuote {
		return d.template(items[0], map[string]*symbol{})
	}
	return in.tableLiteral(f.Kind == FormSet, items)
}

func (d *dataReader) symbol(name string) *symbol {
	if d.lambda != nil && name[0] == '%' {
		if name == "%" {
			name = "%1"
		}
		if n, err := strconv.Atoi(name[1:]); err == nil && n <= maxLambdaParams {
			d.lambda.count = max(d.lambda.count, n)
		}
		d.lambda.rest = d.lambda.rest || name == "%&"
		name += "#" // inside a syntax-quote, this keeps it a plain local
	}
	return d.in.symbol(name)
}

func (d *dataReader) lambdaForm(f *Form) Value {
	var used lambdaParams
	d.lambda = &used
	body := d.datum(&Form{Kind: FormList, Items: f.Items, Span: f.Span})
	var params []Value
	for i := range used.count {
		params = append(params, d.symbol("%"+strconv.Itoa(i+1)))
	}
	if used.rest {
		params = append(params, d.symbol("&"), d.symbol("%&"))
	}
	d.lambda = nil
	return d.in.form("fn*", d.in.vector(params...), body)
}

// form builds a call of the named function or special form.
func (in *Interp) form(head string, args ...Value) Value {
	return in.cons(in.symbol(head), in.list(args...))
}

// operand returns x if v is (head x).
func (in *Interp) operand(v Value, head string) (Value, bool) {
	if l, ok := v.(*list); ok && l.count == 2 && isSymbol(l.first, head) {
		return in.first(l.rest), true
	}
	return nil, false
}

func (in *Interp) gensym(prefix string) *symbol {
	in.gensyms++
	return in.symbol(prefix + strconv.Itoa(in.gensyms))
}

// template returns the code that builds a syntax-quoted form.
func (d *dataReader) template(v Value, gensyms map[string]*symbol) Value {
	in := d.in
	if x, ok := in.operand(v, "clojure.core/unquote"); ok {
		return x
	}
	build := "clojure.core/list"
	switch x := v.(type) {
	case *symbol:
		stem, auto := strings.CutSuffix(x.name, "#")
		if !auto {
			return in.form("quote", in.symbol(in.qualify(d.module, x.name)))
		}
		if gensyms[stem] == nil {
			gensyms[stem] = in.gensym(stem + "__")
		}
		return in.form("quote", gensyms[stem])
	case *vector:
		build = "clojure.core/vector"
	case *table:
		build = x.constructor()
	case *list:
	default:
		return v
	}
	defer in.pop(in.hold(v))
	parts := in.newBuffer()
	for _, item := range in.subforms(v) {
		part, spliced := in.operand(item, "clojure.core/unquote-splicing")
		if !spliced {
			part = in.vector(d.template(item, gensyms))
		}
		parts.add(part)
	}
	return in.form("clojure.core/apply", in.symbol(build), in.form("clojure.core/concat-now", parts.values...))
}

// subforms returns the items of a collection, a map's keys and values by turns.
func (in *Interp) subforms(v Value) []Value {
	if t, ok := v.(*table); ok && !t.isSet {
		flat := in.newBuffer()
		for key, value := range in.entries(t) {
			flat.add(key)
			flat.add(value)
		}
		return flat.values
	}
	return in.collect(v)
}
