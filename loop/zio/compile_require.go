package zio

import "slices"

// requirement is one module that a require names, with its options.
type requirement struct {
	module, alias string
	names         []string
	all           bool
}

func (c *compiler) unquoted(form Value) Value {
	if inner, ok := c.in.operand(form, "quote"); ok {
		return inner
	}
	return form
}

func (c *compiler) requirement(spec []Value) requirement {
	in := c.in
	r := requirement{module: in.fullName(c.unquoted(optional(spec, 0)))}
	for i := 1; i < len(spec); i += 2 {
		switch value := c.unquoted(optional(spec, i+1)); {
		case isKeyword(spec[i], "as"):
			r.alias = in.fullName(value)
		case isKeyword(spec[i], "refer") && isKeyword(value, "all"):
			r.all = true
		case isKeyword(spec[i], "refer"):
			for _, name := range in.collect(value) {
				r.names = append(r.names, c.plainName(name))
			}
		default:
			panic(in.mismatch(":as or :refer", spec[i]))
		}
	}
	return r
}

// requireForm evaluates none of its arguments, so a reader of the source can see
// which modules it names.
func (c *compiler) requireForm(args []Value, _ *target) expr {
	var needs []requirement
	if is[*keyword](args[0]) {
		needs, args = append(needs, c.requirement(args)), nil
	}
	for _, arg := range args {
		spec := []Value{c.unquoted(arg)}
		if is[*vector](spec[0]) {
			spec = c.in.collect(spec[0])
		}
		needs = append(needs, c.requirement(spec))
	}
	m := c.module
	for _, need := range needs {
		for _, name := range need.names {
			// From here on the name is not the library's, even before the require runs.
			c.in.intern(m, name)
		}
	}
	return c.directCall(func(in *Interp, _ []Value) Value {
		for _, need := range needs {
			in.spend(1 + len(need.names))
			in.satisfy(m, need)
		}
		return nil
	}, nil, nil)
}

func (in *Interp) satisfy(m *module, need requirement) {
	from := in.require(need.module)
	if need.alias != "" {
		if taken := m.aliases[need.alias]; taken != nil && taken != from {
			panic(in.fail(classState, "%s is already an alias of %s", need.alias, taken.name))
		}
		in.account(m, need.alias)
		m.aliases[need.alias] = from
	}
	if need.all && !slices.Contains(m.referred, from) {
		m.referred = append(m.referred, from)
		in.spend(len(in.globals))
		for _, g := range in.globals {
			if g.module == from && g.declared {
				in.refer(m, from, g.name)
			}
		}
	}
	for _, name := range need.names {
		in.refer(m, from, name)
	}
}

func (c *compiler) nsForm(args []Value, _ *target) expr {
	m := c.module
	m.namespace = c.plainName(args[0])
	if m.aliases[m.namespace] == nil {
		c.in.account(m, m.namespace)
		m.aliases[m.namespace] = m
	}
	var requires []Value
	for _, clause := range args[1:] {
		if isSeq(clause) && isKeyword(c.in.first(clause), "require") {
			requires = append(requires, c.in.form("clojure.core/require", c.in.collect(clause)[1:]...))
		}
	}
	return c.body(requires, nil)
}

func (c *compiler) loadForm(args []Value, _ *target) expr {
	m := c.module
	return c.directCall(func(in *Interp, a []Value) Value { return in.loadInto(m, in.asText(a[0])) }, c.compileAll(args), nil)
}
