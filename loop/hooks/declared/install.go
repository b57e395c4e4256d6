package declared

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/loop/hooks"
	"github.com/halter-run/halter/loop/hooks/command"
	"github.com/halter-run/halter/loop/hooks/predicate"
	"github.com/halter-run/halter/loop/hooks/wasm"
)

// Installer adds specs to a builder, whose Build reports their mistakes.
type Installer struct {
	Builder *hooks.Builder
	// Environ is the user's environment, for commands.
	Environ []string
	// CacheDir keeps compiled guests.
	CacheDir string
	// Eager compiles guests at once, and not on first use.
	Eager bool

	engine *wasm.Engine
}

// Trusted installs one of the user's own rules or commands.
func (i *Installer) Trusted(s Spec) { i.install(s, i.trusted) }

// Installed installs a third party's rule or guest.
func (i *Installer) Installed(s Spec) { i.install(s, i.installed) }

func (i *Installer) install(s Spec, as func(Spec, hooks.Binding) error) {
	b := hooks.Binding{Name: s.Name, Version: s.version(""), On: s.Point(), Does: s.does(), Source: s.Source}
	err := s.Validate()
	if err == nil {
		b.Applies, err = command.Matcher(s.Matcher)
	}
	if err == nil {
		err = as(s, b)
	}
	if err != nil {
		i.Builder.Fail(b.Blame(err))
	}
}

func (i *Installer) trusted(s Spec, b hooks.Binding) error {
	switch s.Kind() {
	case WASM:
		return errors.New("a WASM guest cannot be trusted: install it with halter hooks install")
	case Command:
		return i.command(s, b)
	}
	r, err := rule(s, b, hooks.TrustedSink.AddContext)
	if err == nil {
		i.Builder.TrustedRule(r)
	}
	return err
}

func (i *Installer) installed(s Spec, b hooks.Binding) error {
	switch s.Kind() {
	case Command:
		return errors.New("an installed hook cannot run a command: it can be a rule or a WASM guest")
	case WASM:
		return i.guest(s, b)
	}
	r, err := rule(s, b, hooks.InstalledSink.AddUntrustedContext)
	if err == nil {
		i.Builder.InstalledRule(r)
	}
	return err
}

func (i *Installer) command(s Spec, b hooks.Binding) error {
	b.Timeout = cmp.Or(s.Timeout, command.DefaultTimeout)
	c := &command.Command{
		Line: s.Command, Dir: s.Dir, Event: string(s.On), Environ: i.Environ,
		Unjailed: s.Unjailed, Lenient: s.Lenient, Timeout: b.Timeout,
	}
	scripts, err := c.Load()
	if err != nil {
		return err
	}
	if b.Version = s.version(scripts); s.Observe {
		i.Builder.TrustedObserver(hooks.Observer[hooks.Jail]{Binding: b, Observe: c.Observe})
	} else {
		i.Builder.Trusted(hooks.Hook[hooks.TrustedSink]{Binding: b, Check: c.Check})
	}
	return nil
}

func (i *Installer) guest(s Spec, b hooks.Binding) error {
	if i.engine == nil {
		i.engine = wasm.NewEngine(i.CacheDir)
		i.Builder.Own(i.engine)
	}
	g, err := i.engine.Load(s.Dir, s.WASM, s.Timeout)
	if err == nil && i.Eager {
		err = g.Compile()
	}
	if err != nil {
		return err
	}
	if b.Version, b.Timeout = s.version(g.Version), wasm.Allowance; s.Observe {
		i.Builder.InstalledObserver(hooks.Observer[hooks.Trail]{Binding: b, Observe: g.Observe})
	} else {
		i.Builder.Installed(hooks.Hook[hooks.InstalledSink]{Binding: b, Check: g.Check})
	}
	return nil
}

// ruleSink is what the classes that declare rules have in common.
type ruleSink interface {
	hooks.Sink
	Deny(reason string)
	Ask(reason string)
	RedactMatches(*regexp.Regexp)
}

func rule[S ruleSink](s Spec, b hooks.Binding, addContext func(S, string)) (r hooks.Rule[S], err error) {
	r.Binding = b
	if s.When != "" {
		if r.When, err = predicate.Condition(s.When, b.On); err != nil {
			return r, fmt.Errorf("when: %w", err)
		}
	}
	switch s.Kind() {
	case Cap:
		r.Cap, err = s.cap()
	case Context:
		r.Then = func(sink S, _ string) { addContext(sink, s.Context) }
	case Redaction:
		var pattern *regexp.Regexp
		pattern, err = regexp.Compile(s.Redact)
		r.Then = func(sink S, _ string) { sink.RedactMatches(pattern) }
	default:
		decide := S.Deny
		if s.Action == contracts.Ask {
			decide = S.Ask
		}
		r.Then = func(sink S, doubt string) { decide(sink, cmp.Or(s.Reason, s.When, "a rule covers it")+doubt) }
	}
	return r, err
}

func (s Spec) cap() (c *hooks.Cap, err error) {
	c = &hooks.Cap{Counter: s.Counter, Limit: s.Limit, Window: s.Window, Reason: cmp.Or(s.Reason, "it would go over the "+s.does())}
	if s.Amount != "" {
		if c.Amount, err = predicate.Number(s.Amount); err != nil {
			return nil, fmt.Errorf("amount: %w", err)
		}
	}
	return c, nil
}

// version does not change when a hook is only moved.
func (s Spec) version(code string) string {
	s.Source, s.Dir = "", ""
	return hooks.Version(fmt.Appendf(nil, "%#v%s", s, code))
}

func (s Spec) does() string {
	kind := s.Kind()
	switch {
	case kind == Gate:
		return string(s.Action)
	case kind == Cap:
		window := strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(s.Window.String())
		return fmt.Sprintf("cap of %s in %s", strconv.FormatFloat(s.Limit, 'f', -1, 64), window)
	case s.Observe:
		kind += " observer"
	}
	if s.Unjailed {
		kind += ", outside the jail"
	}
	return string(kind)
}
