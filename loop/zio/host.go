package zio

import (
	"cmp"
	"errors"
	"slices"
)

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
