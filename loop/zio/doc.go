// Package zio is a small Clojure for untrusted programs: it has no ambient
// authority, meters fuel, memory, depth and output, and is deterministic.
// docs/zio.md specifies the language.
//
// The files follow a program's way through the interpreter:
//
//	read.go, literal.go      text to forms, with positions
//	datum.go                 forms to data, with syntax-quote
//	compile*.go              data to Go closures over numbered slots
//	call.go, stack.go        calls and their frames
//	module.go                globals, require and load
//	meter.go, census.go      the limits
//	builtin_*.go, lib/*.zio  the library, compiled on first use
//
// Inside the package an error is a panic, which try and the exported methods
// recover. Only the globals and the frame stack count as live memory, so Go code
// that keeps a value while it runs more Zio code first holds it in a frame.
package zio
