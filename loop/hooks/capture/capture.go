// Package capture collects the output of a hook's program, within a bound.
package capture

// Limit is how many bytes a Buffer keeps.
const Limit = 1 << 20

// Buffer keeps the start of what is written to it. A JSON answer that is cut no longer parses, and so fails closed.
type Buffer struct{ kept []byte }

func (b *Buffer) Write(p []byte) (int, error) {
	b.kept = append(b.kept, p[:min(len(p), Limit-len(b.kept))]...)
	return len(p), nil
}

func (b *Buffer) String() string { return string(b.kept) }
