package zio

// nameFor returns pattern if it is a plain name, and else a fresh name for the
// whole value that it takes apart.
func (c *compiler) nameFor(pattern Value) Value {
	if is[*symbol](pattern) {
		return pattern
	}
	return c.in.gensym("whole__")
}

// bind appends the steps that bind pattern to the value of form.
func (c *compiler) bind(steps []assignment, pattern, form Value) []assignment {
	in := c.in
	if is[*symbol](pattern) {
		value := c.compile(form, nil).run
		return append(steps, assignment{c.declare(pattern), value})
	}
	defer in.pop(in.hold(pattern))
	whole := c.nameFor(pattern)
	if is[*vector](pattern) {
		return c.bindItems(c.bind(steps, whole, form), in.collect(pattern), whole)
	}
	if t, ok := pattern.(*table); ok && !t.isSet {
		return c.bindKeys(c.bind(steps, whole, in.form("clojure.core/keyword-arguments", form)), t, whole)
	}
	panic(in.mismatch("a name, a vector or a map to bind", pattern))
}

func (c *compiler) bindItems(steps []assignment, patterns []Value, whole Value) []assignment {
	in := c.in
	source := whole
	for _, pattern := range patterns {
		if isSymbol(pattern, "&") && source == whole { // then any collection will do, a set too
			source = in.gensym("seq__")
			steps = c.bind(steps, source, in.form("clojure.core/seq", whole))
		}
	}
	for i := 0; i < len(patterns); i++ {
		var part Value
		switch {
		case isSymbol(patterns[i], "&"):
			part = in.form("clojure.core/nthnext", source, int64(i))
			i++
		case isKeyword(patterns[i], "as"):
			part = whole
			i++
		default:
			part = in.form("clojure.core/nth", source, int64(i), nil)
		}
		steps = c.bind(steps, optional(patterns, i), part)
	}
	return steps
}

func (c *compiler) bindKeys(steps []assignment, pattern *table, whole Value) []assignment {
	in := c.in
	defaults := in.asMap(in.lookup(pattern, in.keyword("or"), nil))
	bindKey := func(inner, key Value) {
		steps = c.bind(steps, inner, in.form("clojure.core/get", whole, key, in.lookup(defaults, inner, nil)))
	}
	if name := in.lookup(pattern, in.keyword("as"), nil); name != nil {
		steps = c.bind(steps, name, whole)
	}
	for inner, key := range in.entries(pattern) {
		option, ok := inner.(*keyword)
		if !ok {
			bindKey(inner, key)
			continue
		}
		namespace, kind := splitName(option.name)
		if kind == "as" || kind == "or" {
			continue
		}
		for _, item := range in.collect(key) {
			full := qualified(namespace, in.fullName(item))
			_, name := splitName(full)
			switch kind {
			case "keys":
				bindKey(in.symbol(name), in.keyword(full))
			case "strs":
				bindKey(in.symbol(name), in.string(full))
			case "syms":
				bindKey(in.symbol(name), in.form("quote", in.symbol(full)))
			default:
				panic(c.malformed("a map pattern has no :%s; write {:keys [a b]} or {name :key}", kind))
			}
		}
	}
	return steps
}
