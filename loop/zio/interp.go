package zio

import "fmt"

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
