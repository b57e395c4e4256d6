package zio

import "fmt"

// Limits bounds what programs may use over an interpreter's life. A field that
// is not positive takes its default.
type Limits struct {
	// Fuel counts evaluation steps.
	Fuel int64
	// Memory counts the bytes that a program can still reach; at most 1 GiB.
	Memory int
	// Depth counts nested calls and nested data; at most 100,000.
	Depth int
	// Output counts the bytes printed.
	Output int
}

// The default limits.
const (
	DefaultFuel   = 200_000_000
	DefaultMemory = 256 << 20
	DefaultDepth  = 50_000
	DefaultOutput = 1 << 20
)

// PollInterval is the fuel between calls of [Config].Poll: about a millisecond's.
const PollInterval = 1 << 15

const (
	maxMemory = 1 << 30 // so that lengths fit in 32 bits
	maxDepth  = 100_000 // so that the Go stack stays far below its own limit

	// Sizes are nominal, and so the same on every platform.
	objectSize   = 64
	slotSize     = 24
	bytesPerFuel = 64
)

func (l Limits) withDefaults() Limits {
	return Limits{
		Fuel:   positiveOr(l.Fuel, DefaultFuel),
		Memory: min(positiveOr(l.Memory, DefaultMemory), maxMemory),
		Depth:  min(positiveOr(l.Depth, DefaultDepth), maxDepth),
		Output: positiveOr(l.Output, DefaultOutput),
	}
}

func positiveOr[T int | int64](n, fallback T) T {
	if n > 0 {
		return n
	}
	return fallback
}

// meter hands out fuel and memory in batches, so that paying is one subtraction.
type meter struct {
	fuel    int   // left of the current batch
	granted int64 // all batches so far
	credit  int   // bytes that may be allocated before the next census
	printed int
	epoch   uint32 // numbers the censuses
}

// FuelUsed returns the fuel spent so far.
func (in *Interp) FuelUsed() int64 { return min(in.granted-int64(in.fuel), in.config.Limits.Fuel) }

// ResetBudgets forgets the fuel and output spent, as a REPL does between inputs.
func (in *Interp) ResetBudgets() { in.fuel, in.granted, in.printed = 0, 0, 0 }

func (in *Interp) spend(fuel int) {
	if in.fuel -= fuel; in.fuel < 0 {
		in.refuel()
	}
}

// spendBytes pays for a pass over n bytes of text.
func (in *Interp) spendBytes(n int) { in.spend(n / 16) }

// spendSearch pays for the worst case of looking for part in text, which only
// matters if both are long.
func (in *Interp) spendSearch(text, part string) {
	in.spend(max(len(text)-len(part), 0) * len(part) / 2048)
}

func (in *Interp) refuel() {
	used, limit := in.granted-int64(in.fuel), in.config.Limits.Fuel
	if used > limit {
		panic(in.halt(KindFuel, "out of fuel after %d steps; look for a loop or a sequence that never ends, or do less work", limit))
	}
	in.fuel = int(min(PollInterval, limit-used))
	in.granted = used + int64(in.fuel)
	if in.config.Poll != nil {
		if err := in.config.Poll(); err != nil {
			in.checkHost(Abort(err))
		}
	}
}

// alloc pays for n bytes, before they are allocated.
func (in *Interp) alloc(n int) {
	if in.credit -= n; in.credit < 0 {
		in.reclaim(n)
	}
	in.spend(n / bytesPerFuel)
}

// reclaim forgives the garbage, and checks that n more bytes fit.
func (in *Interp) reclaim(n int) {
	limit := in.config.Limits.Memory
	in.credit = 0
	live := in.liveBytes()
	if n > limit-live {
		panic(in.halt(KindMemory, "out of memory: the program needs more than %d bytes at once; look for a collection or a string that grows without end", limit))
	}
	// The floor keeps a program that lives near its limit from counting all the time.
	in.credit = max(limit-live-n, limit/4)
}

// emit prints text, or as much of it as the limit allows.
func (in *Interp) emit(text string) {
	if in.capture != nil {
		in.capture.write(text)
		return
	}
	room := in.config.Limits.Output - in.printed
	fits := len(text) <= room
	if !fits {
		text = wholeChars(text, room)
	}
	in.printed += len(text)
	if in.config.Output != nil {
		in.config.Output(text)
	}
	if !fits {
		panic(in.halt(KindOutput, "too much output: the program printed more than %d bytes", in.config.Limits.Output))
	}
}

// halt returns an error that no program can catch.
func (in *Interp) halt(kind ErrorKind, format string, args ...any) *Error {
	in.halted = in.errorHere(kind, fmt.Sprintf(format, args...))
	return in.halted
}
