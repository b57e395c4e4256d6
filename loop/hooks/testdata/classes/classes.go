// Package classes has each class use the powers that it has, and try each one
// that it lacks. The compiler must reject exactly the lines that say how.
package classes

import (
	"context"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/loop/hooks"
)

var (
	ctx     context.Context
	command contracts.HookCommand
)

func builtin(s hooks.BuiltinSink) {
	s.Deny("")
	s.Ask("")
	s.Redact("")
	s.AddContext("")
	s.Allow()                 // error: undefined
	s.RunJailed(ctx, command) // error: undefined
}

func trusted(s hooks.TrustedSink) {
	s.Deny("")
	s.Ask("")
	s.Redact("")
	s.AddContext("")
	s.RunJailed(ctx, command)
	s.Allow()         // error: undefined
	s.Replace("", "") // error: undefined
	_ = s.Jail.ledger // error: unexported
}

func installed(s hooks.InstalledSink) {
	s.Deny("")
	s.Ask("")
	s.Redact("")
	s.AddUntrustedContext("")
	s.Allow()                 // error: undefined
	s.AddContext("")          // error: undefined
	s.RunJailed(ctx, command) // error: undefined
	_ = hooks.TrustedSink(s)  // error: cannot convert
	_ = hooks.BuiltinSink(s)  // error: cannot convert
	_ = s.(hooks.TrustedSink) // error: not an interface
	_ = s.Trail.draft         // error: unexported
}

func selfAuthored(s hooks.SelfSink) {
	s.Deny("")
	s.Allow()                  // error: undefined
	s.Ask("")                  // error: undefined
	s.Redact("")               // error: undefined
	s.Note("")                 // error: undefined
	s.AddContext("")           // error: undefined
	s.AddUntrustedContext("")  // error: undefined
	s.RunJailed(ctx, command)  // error: undefined
	_ = hooks.InstalledSink(s) // error: cannot convert
}

func observers(ours hooks.Jail, theirs hooks.Trail) {
	ours.RunJailed(ctx, command)
	theirs.Note("")
	ours.Deny("")                  // error: undefined
	theirs.Deny("")                // error: undefined
	theirs.RunJailed(ctx, command) // error: undefined
}

type forged struct{ hooks.TrustedSink }

func installers(b *hooks.Builder) {
	b.Trusted(hooks.Hook[hooks.TrustedSink]{})
	b.Installed(hooks.Hook[hooks.InstalledSink]{})
	b.Installed(hooks.Hook[hooks.TrustedSink]{})      // error: cannot use
	b.Trusted(hooks.Hook[hooks.InstalledSink]{})      // error: cannot use
	b.Trusted(hooks.Hook[hooks.BuiltinSink]{})        // error: cannot use
	b.Installed(hooks.Hook[hooks.SelfSink]{})         // error: cannot use
	b.InstalledRule(hooks.Rule[hooks.TrustedSink]{})  // error: cannot use
	b.InstalledObserver(hooks.Observer[hooks.Jail]{}) // error: cannot use
	b.builtin(hooks.Hook[hooks.BuiltinSink]{})        // error: unexported
	_ = hooks.Hook[forged]{}                          // error: does not satisfy
	_ = hooks.Binding{Class: hooks.Builtin}           // error: unknown field
}
