package wasm

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// module assembles a command of two functions, _start() and f(i32), from their instructions.
func module(table, start, f string) []byte {
	code := appendSized(appendSized([]byte{2}, []byte("\x00"+start+"\x0b")), []byte("\x00"+f+"\x0b"))
	out := []byte(header)
	for _, section := range []struct {
		id      byte
		content string
	}{{1, "\x02\x60\x00\x00\x60\x01\x7f\x00"}, {3, "\x02\x00\x01"}, {tableSection, table}, {7, "\x01\x06_start\x00\x00"}, {codeSection, string(code)}} {
		out = appendSized(append(out, section.id), []byte(section.content))
	}
	return out
}

const oneEntry = "\x01\x70\x00\x01"

func run(t *testing.T, code []byte, timeout time.Duration) error {
	engine := NewEngine(t.TempDir())
	defer engine.Close()
	_, err := engine.run(t.Context(), &Guest{code: code, timeout: timeout}, nil)
	return err
}

func TestRecursionWithNoLoopIsStopped(t *testing.T) {
	// f(n) calls f(n-1) twice. From 28 that is some seconds, after which _start traps if nothing has stopped it.
	const recur = "\x20\x00\x41\x01\x6b\x10\x01"
	code := module(oneEntry, "\x41\x1c\x10\x01\x00", "\x20\x00\x04\x40"+recur+recur+"\x0b")
	assert.ErrorContains(t, run(t, code, 10*time.Millisecond), "took over 10ms")
}

func TestATableCannotGrow(t *testing.T) {
	// It traps unless table.grow by one gives -1.
	assert.NoError(t, run(t, module(oneEntry, "\xd0\x70\x41\x01\xfc\x0f\x00\x41\x7f\x47\x04\x40\x00\x0b", ""), time.Minute))
	assert.ErrorContains(t, run(t, module("\x01\x70\x00\x81\x80\x40", "", ""), time.Minute), "tables have over")
}

func TestADamagedModuleIsRefusedOrStaysInProportion(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		code := module(oneEntry, "\x01", "\x01")
		code[rapid.IntRange(0, len(code)-1).Draw(t, "place")] = rapid.Byte().Draw(t, "byte")
		if confined, err := confine(code[:rapid.IntRange(0, len(code)).Draw(t, "length")]); err == nil {
			require.Less(t, len(confined), 2*len(code))
		}
	})
}
