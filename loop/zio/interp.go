package zio

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// Config is all that an interpreter knows of the world.
type Config struct {
	Limits Limits
	// Output receives what the program prints. Nil discards it.
	Output func(text string)
	// Load finds the source for (load "a/b.zio") and (require :a.b); both ask
	// for "a/b.zio". The path is the program's word, so Load must confine it.
	// Its errors are treated like a [HostFunc]'s. Nil means no modules.
	Load func(path string) (Source, error)
	// Poll is called after every [PollInterval] units of fuel. An error from it
	// cannot be caught, and ends the evaluation unchanged.
	Poll func() error
}

// Interp is an interpreter: its globals and its budgets. It is for one
// goroutine at a time.
type Interp struct {
	meter
	config    Config
	root, top *frame

	library    library
	core, main *module
	current    *module // the one being loaded, in which macroexpand and read-string resolve names
	modules    map[string]*module
	globals    []*global // of every module, for the census
	gensyms    int
	capture    *buffer // set inside with-out-str
	spare      *buffer // a small one to use again

	// halted is the uncatchable error under way. It is raised again when a host
	// function returns, so that none can swallow it.
	halted *Error
}

// New returns an interpreter with the standard library and no host bindings.
func New(config Config) *Interp {
	config.Limits = config.Limits.withDefaults()
	in := &Interp{config: config, library: newLibrary(), core: newModule(coreName), main: newModule("user")}
	in.root = &frame{in: in}
	in.top, in.current = in.root, in.main
	in.modules = map[string]*module{in.main.name: in.main}
	in.credit = config.Limits.Memory
	return in
}

// Eval evaluates a source in the main module, and returns the value of its last
// form. Nothing runs unless the whole source can be read.
//
// Like the other methods it returns an [*Error], or else the very error that
// Poll returned or that was given to [Abort].
func (in *Interp) Eval(source Source) (Value, error) {
	return guarded(in, func() Value { return in.evalSource(in.main, source) })
}

// Call calls the function that name means in the main module.
func (in *Interp) Call(name string, args ...Value) (Value, error) {
	return guarded(in, func() Value { return in.call(in.valueOf(in.resolve(in.main, name), nil), args...) })
}

// Print returns v as pr-str would. It realizes lazy sequences, and is metered.
func (in *Interp) Print(v Value) (string, error) {
	return guarded(in, func() string {
		out := in.newBuffer()
		out.print(v, true)
		return string(out.bytes)
	})
}

// guarded runs work for an exported method, turning panics into errors.
func guarded[T any](in *Interp, work func() T) (result T, err error) {
	base := in.top
	if base == in.root {
		in.halted = nil
	}
	defer func() {
		in.unwindTo(base)
		if bug := recover(); bug != nil {
			err = &Error{Kind: KindInternal, Message: fmt.Sprint("internal error: ", bug)}
		}
	}()
	switch failure := rescue(func() { result = work() }); {
	case failure == nil:
		return result, nil
	case failure.Kind == kindAbort:
		return result, failure.cause
	default:
		return result, failure
	}
}

// HostCall is one call of a host binding.
type HostCall struct {
	Args []Value
	// Span is the form that made the call or, if a library function such as map
	// did, the nearest form of the program's own.
	Span Span
}

// HostFunc is a Go function that programs can call. The program can catch its
// error, unless that comes from [Abort]; uncaught, it is the cause of the [*Error].
type HostFunc func(HostCall) (Value, error)

// Bind gives every module a function of arity arguments, or of any number if
// arity is negative. No program can redefine the name. Bind before evaluating.
func (in *Interp) Bind(name string, arity int, fn HostFunc) {
	in.library.define(name, max(arity, 0), max(arity, many), func(in *Interp, args []Value) Value {
		call := HostCall{Args: slices.Clone(args)}
		if sites := in.sites(1); len(sites) > 0 {
			call.Span = *sites[0].span
		}
		result, err := fn(call)
		in.checkHost(err)
		if text, ok := AsString(result); ok {
			in.alloc(len(text))
		}
		return result
	})
	in.library.builtins[name].fromHost = true
}

type abort struct{ error }

// Abort marks an error of a [HostFunc] or of Load as one that the program cannot
// catch. No finally clause runs, and the evaluation returns err itself.
func Abort(err error) error { return abort{err} }

// checkHost raises the error, if any, that host code returned.
func (in *Interp) checkHost(err error) {
	if signal, ok := errors.AsType[abort](err); ok && in.halted == nil {
		in.halted = &Error{Kind: kindAbort, cause: signal.error}
	}
	if in.halted != nil {
		panic(in.halted)
	}
	if err == nil {
		return
	}
	if own, ok := err.(*Error); ok && own.thrown != nil { //nolint:errorlint // a wrapped one has the host's own words
		panic(own)
	}
	panic(in.throw(&exception{class: classZio, message: String(cmp.Or(err.Error(), "the host failed")), hostErr: err}))
}
