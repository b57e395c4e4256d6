package zio

import "strings"

// Exceptions carry Java's class names, so that Clojure's catch clauses work.
const (
	classZio         = "ZioError" // from (error ...) and from the host
	classInfo        = "ExceptionInfo"
	classRuntime     = "RuntimeException"
	classArithmetic  = "ArithmeticException"
	classCast        = "ClassCastException"
	classNull        = "NullPointerException"
	classArgument    = "IllegalArgumentException"
	classState       = "IllegalStateException"
	classIndex       = "IndexOutOfBoundsException"
	classStringIndex = "StringIndexOutOfBoundsException"
	classNumber      = "NumberFormatException"
	classArity       = "ArityException"
	classUnsupported = "UnsupportedOperationException"
)

// superclass returns the parent of an exception class, or "" if it is unknown.
func superclass(class string) string {
	switch class {
	case "Throwable":
		return "Object"
	case "Exception", "Error":
		return "Throwable"
	case "AssertionError", "StackOverflowError", "OutOfMemoryError":
		return "Error"
	case classRuntime:
		return "Exception"
	case classNumber, classArity:
		return classArgument
	case classStringIndex:
		return classIndex
	case classZio, classInfo, classArithmetic, classCast, classNull, classArgument, classState, classIndex, classUnsupported:
		return classRuntime
	}
	return ""
}

// shortClass drops the package from a class name.
func shortClass(name string) string {
	return strings.TrimPrefix(strings.TrimPrefix(name, "java.lang."), "clojure.lang.")
}

type exception struct {
	mark
	class                string
	message, data, cause Value
	hostErr              error
	// raised is kept so that throwing the exception again keeps its first position.
	raised *Error
}

func (e *exception) isA(class string) bool {
	for c := e.class; c != ""; c = superclass(c) {
		if c == class {
			return true
		}
	}
	return false
}

// throw returns the error that carries e, for the caller to panic with.
func (in *Interp) throw(e *exception) *Error {
	if e.raised != nil {
		return e.raised
	}
	message, ok := AsString(e.message)
	if !ok {
		message = e.class
	}
	if t, ok := e.data.(*table); ok && t.count > 0 {
		message += " " + in.preview(t, 2000)
	}
	raised := in.errorHere(KindThrown, message)
	raised.thrown, raised.cause = e, e.hostErr
	if cause, ok := e.cause.(*exception); ok {
		e.hostErr, raised.cause = cause.hostErr, cause.hostErr
		if text, ok := AsString(cause.message); ok {
			raised.Message += "; caused by: " + text
		}
	}
	e.raised = raised
	in.alloc(e.errorSize())
	return raised
}

func (e *exception) errorSize() int {
	if e.raised == nil {
		return 0
	}
	return len(e.raised.Message) + (len(e.raised.Stack)+1)*4*objectSize
}

// writeException writes e as str does.
func (b *buffer) writeException(e *exception) {
	switch e.class {
	case classZio:
		b.writeStr(e.message)
		return
	case classInfo, classArity:
		b.write("clojure.lang." + e.class)
	default:
		b.write("java.lang." + e.class)
	}
	if e.message != nil {
		b.write(": ")
		b.writeStr(e.message)
	}
	if e.data != nil {
		b.write(" ")
		b.print(e.data, true)
	}
}

func (in *Interp) newException(class string, message, data, cause Value) *exception {
	if message != nil {
		expect[*str](in, message, "a string as the message")
	}
	in.alloc(2 * objectSize)
	return &exception{class: class, message: message, data: data, cause: cause}
}

// exceptionConstructor returns the function that a name such as Exception. means.
func exceptionConstructor(name string) *builtin {
	class, ok := strings.CutSuffix(shortClass(name), ".")
	if !ok || superclass(class) == "" {
		return nil
	}
	return &builtin{name: name, max: 2, run: func(in *Interp, a []Value) Value {
		return in.newException(class, optional(a, 0), nil, optional(a, 1))
	}}
}

func (l library) defineExceptions() {
	l.define("throw", 1, 1, func(in *Interp, a []Value) Value {
		panic(in.throw(expect[*exception](in, a[0], `an exception, such as (ex-info "message" {})`)))
	})
	l.define("error", 1, many, func(in *Interp, a []Value) Value {
		panic(in.throw(in.newException(classZio, in.printAll(a, false).string(), nil, nil)))
	})
	l.define("ex-info", 2, 3, func(in *Interp, a []Value) Value {
		return in.newException(classInfo, a[0], in.asMap(a[1]), optional(a, 2))
	})
	field := func(names string, get func(*exception) Value) {
		l.define(names, 1, 1, func(_ *Interp, a []Value) Value {
			if e, ok := a[0].(*exception); ok {
				return get(e)
			}
			return nil
		})
	}
	field("ex-message .getMessage", func(e *exception) Value { return e.message })
	field("ex-data .getData", func(e *exception) Value { return e.data })
	field("ex-cause .getCause", func(e *exception) Value { return e.cause })
	l.define("instance-of?", 2, 2, func(in *Interp, a []Value) Value {
		class := shortClass(expect[*symbol](in, a[0], "a class name").name)
		switch class {
		case "String", "Boolean", "Character", "Keyword", "Symbol", "Atom":
			return typeName(a[1]) == strings.ToLower(class)
		case "Long", "Integer":
			return is[int64](a[1])
		case "Double":
			return is[float64](a[1])
		case "Number":
			return isNumber(a[1])
		}
		if superclass(class) == "" {
			panic(in.fail(classArgument, "Zio has no class %s; use a predicate such as map?", class))
		}
		e, ok := a[1].(*exception)
		return ok && e.isA(class)
	})
}
