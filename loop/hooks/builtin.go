package hooks

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/halter-run/halter/contracts"
)

// Builtins installs the hooks that ship with Halter.
func (b *Builder) Builtins() {
	b.builtin(Hook[BuiltinSink]{Binding{Name: "hidden-text", On: contracts.AfterTool, Does: "redact"}, redactHiddenText})
}

// builtin is that class's installer. It is unexported, so only this package has the class.
func (b *Builder) builtin(h Hook[BuiltinSink]) {
	e := bind(Builtin, h.Binding, h.Check, func(d *draft, _ contracts.Ledger) BuiltinSink {
		return BuiltinSink{denier{d}, restrictor{d}, adviser{d}}
	})
	e.pure = true
	b.add(e)
}

// Unicode's tag characters mirror ASCII and show as nothing, so a page or a file
// can carry instructions that a model reads and a person cannot see. Their one
// honest use is in the flags of England, Scotland and Wales, which are gb, three letters and an end mark.
var (
	tags = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\x{E0000}-\x{E007F}]+`) })
	flag = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\x{E0067}\x{E0062}[\x{E0061}-\x{E007A}]{3}\x{E007F}$`)
	})
)

func redactHiddenText(_ context.Context, e Event, sink BuiltinSink) error {
	const tagPrefix = "\xf3\xa0" // in UTF-8
	if strings.Contains(e.Text, tagPrefix) {
		spans := tags().FindAllStringIndex(e.Text, -1)
		sink.restrictor.draft.redact(slices.DeleteFunc(spans, func(span []int) bool { return flag().MatchString(e.Text[span[0]:span[1]]) }))
	}
	return nil
}
