package hooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"sync"

	"github.com/halter-run/halter/contracts"
)

// Builder collects hooks through one installer for each class. The zero value is ready.
type Builder struct {
	entries []*entry
	closers []io.Closer
	errs    []error
}

// Trusted installs one of the user's own hooks.
func (b *Builder) Trusted(h Hook[TrustedSink]) { b.add(bind(Trusted, h.Binding, h.Check, trustedSink)) }

// Installed installs a third party's hook.
func (b *Builder) Installed(h Hook[InstalledSink]) {
	b.add(bind(Installed, h.Binding, h.Check, installedSink))
}

// TrustedObserver installs one of the user's own observers.
func (b *Builder) TrustedObserver(o Observer[Jail]) {
	b.add(observing(bind(Trusted, o.Binding, o.Observe, func(_ *draft, ledger contracts.Ledger) Jail { return Jail{ledger} })))
}

// InstalledObserver installs a third party's observer.
func (b *Builder) InstalledObserver(o Observer[Trail]) {
	b.add(observing(bind(Installed, o.Binding, o.Observe, func(d *draft, _ contracts.Ledger) Trail { return Trail{d} })))
}

// Fail adds a mistake, for Build to report with the rest.
func (b *Builder) Fail(err error) { b.errs = append(b.errs, err) }

// Own has the set close something that its hooks use.
func (b *Builder) Own(c io.Closer) { b.closers = append(b.closers, c) }

func trustedSink(d *draft, ledger contracts.Ledger) TrustedSink {
	return TrustedSink{denier{d}, restrictor{d}, adviser{d}, Trail{d}, Jail{ledger}}
}

func installedSink(d *draft, _ contracts.Ledger) InstalledSink {
	return InstalledSink{denier{d}, restrictor{d}, annotator{d}, Trail{d}}
}

func bind[S any](class Class, b Binding, hook func(context.Context, Event, S) error, sink func(*draft, contracts.Ledger) S) *entry {
	e := &entry{Binding: b, class: class}
	if hook != nil {
		e.call = func(ctx context.Context, o *occasion, d *draft) error {
			return hook(ctx, o.private(), sink(d, o.ledger))
		}
	}
	return e
}

func observing(e *entry) *entry {
	e.observer = true
	return e
}

func (b *Builder) add(e *entry) {
	err := e.check()
	if slices.ContainsFunc(b.entries, func(other *entry) bool { return other.class == e.class && other.Name == e.Name }) {
		err = errors.New("another hook has that name")
	}
	if err != nil {
		b.Fail(e.Blame(err))
	}
	e.Timeout = cmp.Or(e.Timeout, DefaultTimeout)
	b.entries = append(b.entries, e)
}

var validName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN][\pL\pN_./-]*$`) })

func aboutTool(point contracts.Point) bool {
	return point == contracts.BeforeTool || point == contracts.AfterTool
}

func (e *entry) check() error {
	const maxName = 128
	switch {
	case len(e.Name) > maxName || !validName().MatchString(e.Name):
		return fmt.Errorf("a name is 1 to %d letters, digits and the marks _ . / -", maxName)
	case e.On == OnPort && !e.observer:
		return errors.New("only an observer can attach to port")
	case e.On != OnPort && !slices.Contains(Points(), e.On):
		return fmt.Errorf("there is no point %q: use one of %v", e.On, Points())
	case e.Applies != nil && !aboutTool(e.On):
		return fmt.Errorf("there is no tool to match at %s", e.On)
	case e.Timeout < 0:
		return errors.New("its timeout is negative")
	case e.call == nil:
		return errors.New("it has no function")
	}
	return nil
}

// Build returns the set, or all that was wrong with its hooks.
func (b *Builder) Build() (*Set, error) {
	set := &Set{at: map[contracts.Point][]*entry{}, closers: b.closers}
	if err := errors.Join(b.errs...); err != nil {
		return nil, errors.Join(err, set.Close())
	}
	slices.SortStableFunc(b.entries, func(x, y *entry) int { return x.rank() - y.rank() })
	for _, e := range b.entries {
		set.at[e.On] = append(set.at[e.On], e)
	}
	return set, nil
}
