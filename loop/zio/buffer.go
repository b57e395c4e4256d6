package zio

// buffer is where a builtin gathers values or text. It is held in a frame, so
// what it has gathered counts as live memory.
type buffer struct {
	mark
	in     *Interp
	paid   int
	values []Value
	bytes  []byte
	// previewLimit, if set, makes print stop near that length and run no code.
	previewLimit int
}

// newBuffer returns a buffer that is held until the frame below it is popped.
func (in *Interp) newBuffer() *buffer {
	b := in.spare
	if in.spare = nil; b == nil {
		b = &buffer{in: in}
	}
	in.hold(b)
	return b
}

// grown returns s with room for n more elements of the given size, paid for.
// It sets capacities itself: append's choice varies between Go releases.
func grown[T any](b *buffer, s []T, n, size int) []T {
	if n <= cap(s)-len(s) {
		return s
	}
	room := max(len(s)+n, cap(s)+max(cap(s)/2, min(cap(s), 1<<14)), 96/size)
	b.in.alloc((room - cap(s)) * size)
	b.paid += (room - cap(s)) * size
	return append(make([]T, 0, room), s...)
}

func (b *buffer) add(v Value) { b.values = append(grown(b, b.values, 1, slotSize), v) }

func (b *buffer) write(text string) { b.bytes = append(grown(b, b.bytes, len(text), 1), text...) }

// string returns the text gathered, and ends the use of b.
func (b *buffer) string() *str {
	b.in.alloc(objectSize + len(b.bytes))
	s := &str{text: string(b.bytes)}
	if cap(b.bytes) <= 256 {
		b.bytes, b.in.spare = b.bytes[:0], b
	}
	return s
}

// collect returns the items of coll, held as by newBuffer.
func (in *Interp) collect(coll Value) []Value { return in.drain(&coll) }

// drain is collect for a slot that may be used up; see walk.
func (in *Interp) drain(slot *Value) []Value {
	b := in.newBuffer()
	if n, ok := knownCount(*slot); ok {
		b.values = grown(b, b.values, min(n, maxMemory), slotSize)
	}
	coll := *slot
	*slot = nil
	for v := range in.items(coll) {
		b.add(v)
	}
	return b.values
}
