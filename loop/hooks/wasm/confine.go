package wasm

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
)

// The parts of WASM's binary format that confine rewrites.
const (
	header       = "\x00asm\x01\x00\x00\x00"
	tableSection = 4
	codeSection  = 10
	emptyLoop    = "\x03\x40\x0b"
	hasMaximum   = 1
)

const (
	maxTableEntries = 1 << 20
	maxLocals       = 50_000
)

// confine closes two ways round wazero's bounds. It checks the deadline only in
// loops, so each function gets an empty one, which stops recursion too. And its
// limit on memory leaves out tables, so they are fixed at their first size.
func confine(module []byte) ([]byte, error) {
	rest, ok := bytes.CutPrefix(module, []byte(header))
	if !ok {
		return nil, errors.New("it does not start as one")
	}
	var err error
	in, out := &reader{rest, &err}, []byte(header)
	for len(in.rest) > 0 && err == nil {
		id, section := in.number(), in.sized()
		content := section.rest
		switch id {
		case tableSection:
			content = fixTables(section)
		case codeSection:
			content = addLoops(section)
		}
		out = appendSized(binary.AppendUvarint(out, id), content)
	}
	return out, err
}

func fixTables(in *reader) []byte {
	count := in.number()
	out := binary.AppendUvarint(nil, count)
	for entries := uint64(0); count > 0 && *in.err == nil; count-- {
		kind, flags, size := in.number(), in.number(), in.number()
		if flags == hasMaximum {
			in.number()
		}
		if entries += size; entries > maxTableEntries {
			*in.err = fmt.Errorf("its tables have over %d entries", maxTableEntries)
		}
		for _, n := range []uint64{kind, hasMaximum, size, size} {
			out = binary.AppendUvarint(out, n)
		}
	}
	return out
}

func addLoops(in *reader) []byte {
	count := in.number()
	out := binary.AppendUvarint(nil, count)
	for ; count > 0 && *in.err == nil; count-- {
		body := in.sized()
		whole := body.rest
		for groups, locals := body.number(), uint64(0); groups > 0 && *in.err == nil; groups-- {
			if locals += body.number(); locals > maxLocals {
				*in.err = fmt.Errorf("a function has over %d locals", maxLocals)
			}
			body.number() // their type
		}
		out = appendSized(out, bytes.Join([][]byte{whole[:len(whole)-len(body.rest)], body.rest}, []byte(emptyLoop)))
	}
	return out
}

func appendSized(out, content []byte) []byte {
	return append(binary.AppendUvarint(out, uint64(len(content))), content...)
}

// reader shares its error with the readers of its parts.
type reader struct {
	rest []byte
	err  *error
}

var errMalformed = errors.New("it is cut short or malformed")

func (r *reader) number() uint64 {
	n, length := binary.Uvarint(r.rest)
	if length <= 0 || length > binary.MaxVarintLen32 {
		*r.err = errMalformed
		return 0
	}
	r.rest = r.rest[length:]
	return n
}

func (r *reader) sized() *reader {
	size := r.number()
	if size > uint64(len(r.rest)) {
		*r.err, size = errMalformed, 0
	}
	part := &reader{r.rest[:size], r.err}
	r.rest = r.rest[size:]
	return part
}
