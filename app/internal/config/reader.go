package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/agnivade/levenshtein"
)

// maxMistakes is how many mistakes of one file are worth reading.
const maxMistakes = 20

// reader is the state of reading one file.
type reader struct {
	source
	trusted  bool
	lines    map[place]int
	mistakes []mistake
	leftOut  []Setting
}

type mistake struct {
	line    int
	message string
}

// value is what a file has under a key.
type value struct {
	*reader
	key   toml.Key
	entry int
	data  any
}

// keys says what to do with each key that a table may have.
type keys map[string]func(value)

// parse returns the file's root table.
func (s source) parse(trusted bool) (value, error) {
	var root map[string]any
	meta, err := toml.Decode(s.text, &root)
	if syntax, ok := errors.AsType[toml.ParseError](err); ok {
		return value{}, fmt.Errorf("%s:%d: %s", s.path, syntax.Position.Line, syntax.Message)
	}
	return value{reader: &reader{source: s, trusted: trusted, lines: s.lines(meta)}, data: root}, err
}

// finish returns what was left out and what was wrong, in the file's order.
func (r *reader) finish() ([]Setting, error) {
	slices.SortStableFunc(r.leftOut, func(a, b Setting) int { return a.Line - b.Line })
	slices.SortStableFunc(r.mistakes, func(a, b mistake) int { return a.line - b.line })
	var errs []error
	for _, m := range r.mistakes[:min(len(r.mistakes), maxMistakes)] {
		errs = append(errs, fmt.Errorf("%s:%d: %s", r.path, m.line, m.message))
	}
	return r.leftOut, errors.Join(errs...)
}

// line falls back on the line of an inline array, whose entries have none of their own.
func (v value) line() int {
	return cmp.Or(v.lines[place{v.key.String(), v.entry}], v.lines[place{v.key[:1].String(), 0}], 1)
}

func (v value) errorf(format string, args ...any) {
	v.mistakes = append(v.mistakes, mistake{v.line(), v.key.String() + ": " + fmt.Sprintf(format, args...)})
}

// counts reports whether a setting takes effect, and notes it if it does not.
func (v value) counts(restricts bool) bool {
	if !v.trusted && !restricts {
		v.leftOut = append(v.leftOut, Setting{v.key.String(), v.line()})
	}
	return v.trusted || restricts
}

// each visits the keys of a table.
func (v value) each(visit func(name string, v value)) {
	table, ok := v.data.(map[string]any)
	if !ok {
		v.errorf("expected a table, not %s", describe(v.data))
	}
	for _, name := range slices.Sorted(maps.Keys(table)) {
		visit(name, value{v.reader, append(slices.Clip(v.key), name), v.entry, table[name]})
	}
}

// table reads a table of known keys, and reports whether it found no mistake.
func (v value) table(known keys) bool {
	before := len(v.mistakes)
	v.each(func(name string, child value) {
		if read := known[name]; read != nil {
			read(child)
		} else {
			child.errorf("unknown key; %s", suggest(name, slices.Sorted(maps.Keys(known))))
		}
	})
	return len(v.mistakes) == before
}

// entries visits the tables of an array of them.
func (v value) entries(visit func(value)) {
	var entries []any
	switch data := v.data.(type) {
	case []any:
		entries = data
	case []map[string]any:
		for _, table := range data {
			entries = append(entries, table)
		}
	default:
		v.errorf("write each one under [[%s]], with two brackets", v.key)
	}
	for i, entry := range entries {
		visit(value{v.reader, v.key, i + 1, entry})
	}
}

// suggest names the nearest valid key, and lists all of them if it is not near.
func suggest(name string, valid []string) string {
	name = strings.ToLower(name[:min(len(name), 64)])
	distance := func(key string) int { return levenshtein.ComputeDistance(name, key) }
	nearest := slices.MinFunc(valid, func(a, b string) int { return distance(a) - distance(b) })
	if distance(nearest) <= 2 {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return fmt.Sprintf("the nearest is %q, and the keys here are %s", nearest, strings.Join(valid, ", "))
}

// kind reads one sort of value. Its error says what it expected.
type kind[T any] func(data any) (T, error)

// read hands on a value that is of its kind.
func read[T any](as kind[T], use func(value, T)) func(value) {
	return func(v value) {
		if parsed, err := as(v.data); err != nil {
			v.errorf("%v", err)
		} else {
			use(v, parsed)
		}
	}
}

// set stores a value, whoever wrote it.
func set[T any](to *T, as kind[T]) func(value) {
	return read(as, func(_ value, parsed T) { *to = parsed })
}

// ifTrusted stores a value of a trusted file.
func ifTrusted[T any](to *T, as kind[T]) func(value) {
	return read(as, func(v value, parsed T) {
		if v.counts(false) {
			*to = parsed
		}
	})
}

// limit stores a value of a trusted file, or one no higher than would otherwise hold.
func limit[T cmp.Ordered](to *T, as kind[T], byDefault T) func(value) {
	return read(as, func(v value, parsed T) {
		if v.counts(parsed <= cmp.Or(*to, byDefault)) {
			*to = parsed
		}
	})
}

// extend adds to a list.
func extend(to *[]string, as kind[string], restricts bool) func(value) {
	return read(listOf(as), func(v value, parsed []string) {
		if v.counts(restricts) {
			*to = append(*to, parsed...)
		}
	})
}

// named reads tables such as [mcp.NAME], of a trusted file. Each replaces an
// earlier one whole, so that one file's key never goes to another's endpoint.
func named[T any](to map[string]T, name kind[string], readOne func(string, value) T) func(value) {
	return func(v value) {
		v.each(func(key string, entry value) {
			if _, err := name(key); err != nil {
				entry.errorf("%v", err)
			} else if parsed := readOne(key, entry); entry.counts(false) {
				to[key] = parsed
			}
		})
	}
}
