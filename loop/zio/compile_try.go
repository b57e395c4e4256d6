package zio

func (c *compiler) newForm(args []Value, _ *target) expr {
	return c.call(c.variable(c.plainName(args[0])+".").run, args[1:], nil)
}

type catchClause struct {
	class string
	slot  int
	body  node
}

func (c *compiler) tryForm(args []Value, _ *target) expr {
	var body []Value
	var catches []catchClause
	var finally node
	for _, form := range args {
		switch {
		case finally != nil:
			panic(c.malformed("finally must come last in a try"))
		case isSeq(form) && isSymbol(c.in.first(form), "catch"):
			catches = append(catches, c.catchClause(c.in.collect(form)[1:]))
		case isSeq(form) && isSymbol(c.in.first(form), "finally"):
			finally = c.body(c.in.collect(form)[1:], nil).run
		case catches != nil:
			panic(c.malformed("only catch and finally may follow a catch"))
		default:
			body = append(body, form)
		}
	}
	run := c.body(body, nil).run
	if catches != nil {
		run = catching(run, catches)
	}
	if finally != nil {
		run = finishing(run, finally)
	}
	return expr{run: run}
}

func (c *compiler) catchClause(args []Value) catchClause {
	outer := c.scope
	defer func() { c.scope = outer }()
	class := "Throwable"
	name, named := optional(args, 1).(*symbol)
	switch kind := optional(args, 0); {
	case isSymbol(kind, "any") && (!named || len(args) == 2):
		name, args = c.in.symbol("*error*"), args[1:]
	case named && (isSymbol(kind, "any") || isKeyword(kind, "default")):
		args = args[2:]
	case named && is[*symbol](kind):
		class, args = shortClass(kind.(*symbol).name), args[2:]
	default:
		panic(c.malformed("write (catch Exception e body...) or (catch any body...)"))
	}
	if superclass(class) == "" {
		panic(c.malformed("Zio has no exception class %s; catch Exception", class))
	}
	return catchClause{class, c.declare(name), c.body(args, nil).run}
}

// attempt runs body and returns what it threw. Uncatchable errors go on their way.
func attempt(f *frame, body node) (result Value, thrown *exception) {
	extra := f.in.push(0) // this takes a good deal of Go stack
	failure := rescue(func() { result = body(f) })
	f.in.pop(extra)
	if failure == nil {
		return result, nil
	}
	if failure.thrown == nil {
		panic(failure)
	}
	f.in.spend(20) // a panic takes about that long
	return nil, failure.thrown
}

func catching(body node, catches []catchClause) node {
	return func(f *frame) Value {
		result, thrown := attempt(f, body)
		if thrown == nil {
			return result
		}
		for _, clause := range catches {
			if thrown.isA(clause.class) {
				f.slots[clause.slot] = thrown
				return clause.body(f)
			}
		}
		panic(thrown.raised)
	}
}

func finishing(body, finally node) node {
	return func(f *frame) Value {
		result, thrown := attempt(f, body)
		held := f.in.hold(result)
		if thrown != nil {
			held.slots[0] = thrown
		}
		finally(f)
		f.in.pop(held)
		if thrown != nil {
			panic(thrown.raised)
		}
		return result
	}
}
