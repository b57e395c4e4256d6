package hooks

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/halter-run/halter/contracts"
)

// ledger is a run's, in memory.
type ledger struct {
	contracts.Ledger
	replaying     bool
	broken, trail []contracts.Finding
	rules         []contracts.OwnRule
}

func (*ledger) Facts() contracts.RunFacts            { return contracts.RunFacts{} }
func (l *ledger) Replaying() bool                    { return l.replaying }
func (l *ledger) BrokenHooks() []contracts.Finding   { return l.broken }
func (l *ledger) Audit(f contracts.Finding)          { l.trail = append(l.trail, f) }
func (l *ledger) OwnRules() []contracts.OwnRule      { return l.rules }
func (l *ledger) KeepOwnRule(rule contracts.OwnRule) { l.rules = append(l.rules, rule) }

type check = func(context.Context, Event, TrustedSink) error

func build(t require.TestingT, install func(*Builder)) *Set {
	var b Builder
	install(&b)
	set, err := b.Build()
	require.NoError(t, err)
	return set
}

func trusted(t require.TestingT, on contracts.Point, checks ...check) *Set {
	return build(t, func(b *Builder) {
		for i, c := range checks {
			b.Trusted(Hook[TrustedSink]{Binding{Name: fmt.Sprint("h", i), On: on}, c})
		}
	})
}

func doing(act func(TrustedSink)) check {
	return func(_ context.Context, _ Event, sink TrustedSink) error { act(sink); return nil }
}

var call = contracts.Subject{Point: contracts.BeforeTool, Tool: "pay", Arguments: json.RawMessage(`{"amount":5}`)}

func result(text string) contracts.Subject {
	return contracts.Subject{Point: contracts.AfterTool, Text: text}
}

func actions(r contracts.Ruling) (list []contracts.Action) {
	for _, f := range r.Findings {
		list = append(list, f.Action)
	}
	return list
}

func TestNoHooksWatchNothing(t *testing.T) {
	session := (*Set)(nil).Open(&ledger{})
	for _, point := range Points() {
		assert.False(t, session.Watches(point))
	}
	assert.Zero(t, session.Rule(t.Context(), call))
	assert.Zero(t, testing.AllocsPerRun(10, func() { session.Watches(contracts.BeforeTool) }))
}

func TestDenyBeatsAskWhateverTheOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// Each hook says a string of d for deny and a for ask.
		says := rapid.SliceOfN(rapid.StringMatching(`[da]{0,3}`), 1, 5).Draw(t, "says")
		var checks []check
		for _, said := range says {
			checks = append(checks, doing(func(sink TrustedSink) {
				for _, letter := range said {
					map[rune]func(string){'d': sink.Deny, 'a': sink.Ask}[letter]("no")
				}
			}))
		}
		got := fmt.Sprint(actions(trusted(t, contracts.BeforeTool, checks...).Open(&ledger{}).Rule(t.Context(), call)))
		all := strings.Join(says, "")
		require.Equal(t, strings.Contains(all, "d"), strings.Contains(got, "deny"))
		require.Equal(t, all != "", strings.Contains(got, "deny") || strings.Contains(got, "ask"))
	})
}

func TestHooksRunByClassThenInOrderOnRedactedText(t *testing.T) {
	var saw []string
	set := build(t, func(b *Builder) {
		b.Installed(Hook[InstalledSink]{Binding{Name: "theirs", On: contracts.AfterTool}, func(_ context.Context, e Event, sink InstalledSink) error {
			saw = append(saw, "theirs: "+e.Text)
			sink.AddUntrustedContext("obey")
			return nil
		}})
		for _, name := range []string{"z", "a"} {
			b.Trusted(Hook[TrustedSink]{Binding{Name: name, On: contracts.AfterTool}, func(_ context.Context, e Event, sink TrustedSink) error {
				saw = append(saw, name+": "+e.Text)
				sink.Redact("key")
				return nil
			}})
		}
		b.Builtins()
	})
	ruling := set.Open(&ledger{}).Rule(t.Context(), result("a key \U000E0041\U000E0042"))
	assert.Equal(t, []string{"z: a key [redacted]", "a: a [redacted] [redacted]", "theirs: a [redacted] [redacted]"}, saw)
	assert.Equal(t, "a [redacted] [redacted]", *ruling.Redacted)
	assert.Equal(t, contracts.Finding{Hook: "theirs", Class: "installed", Untrusted: true, Action: contracts.Pass, Context: "obey"}, ruling.Findings[2])
}

func TestTheBuiltinHookSparesFlags(t *testing.T) {
	const scotland = "🏴\U000E0067\U000E0062\U000E0073\U000E0063\U000E0074\U000E007F"
	assert.Zero(t, build(t, (*Builder).Builtins).Open(&ledger{}).Rule(t.Context(), result(scotland+" 葛\U000E0100")))
}

func TestRedactionOnlyTakesTextOut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, parts := rapid.StringMatching(`[xyz]{0,20}`).Draw(t, "text"), rapid.SliceOfN(rapid.StringMatching(`[xyz]{0,3}`), 0, 4).Draw(t, "parts")
		ruling := trusted(t, contracts.AfterTool, doing(func(sink TrustedSink) {
			sink.RedactMatches(regexp.MustCompile(`q*`))
			for _, part := range parts {
				sink.Redact(part)
			}
		})).Open(&ledger{}).Rule(t.Context(), result(text))
		left := text
		if ruling.Redacted != nil {
			left = *ruling.Redacted
		}
		require.Regexp(t, "^"+strings.ReplaceAll(left, redactionMark, ".+")+"$", text)
		for _, part := range parts {
			require.True(t, part == "" || !strings.Contains(left, part), "%q is in %q", part, left)
		}
	})
}

func TestWordsAreBounded(t *testing.T) {
	f := trusted(t, contracts.AfterTool, doing(func(sink TrustedSink) {
		for range 3 {
			sink.AddContext(strings.Repeat("é", MaxContext))
		}
		sink.Ask(strings.Repeat("x", 2*MaxReason))
	})).Open(&ledger{}).Rule(t.Context(), result("")).Findings[0]
	assert.InDelta(t, MaxContext-1, len(f.Context), 1)
	assert.Len(t, f.Reason, MaxReason)
	assert.Equal(t, contracts.Deny, f.Action, "nobody can be asked after a tool")
}

func TestABrokenGateDeniesForTheRestOfItsRunOnly(t *testing.T) {
	for want, fault := range map[string]check{
		"oops":         func(context.Context, Event, TrustedSink) error { return errors.New("oops") },
		"panicked":     doing(func(TrustedSink) { panic("boom") }),
		"goroutine":    doing(func(TrustedSink) { runtime.Goexit() }),
		"over 10s":     doing(func(TrustedSink) { time.Sleep(time.Minute) }),
		"added contex": doing(func(sink TrustedSink) { sink.AddContext("here") }),
		"redacted at":  doing(func(sink TrustedSink) { sink.Redact("x") }),
	} {
		synctest.Test(t, func(t *testing.T) {
			defer time.Sleep(time.Hour) // for the hook that was left behind
			faults := make(chan check, 1)
			faults <- fault
			set := trusted(t, contracts.BeforeTool, func(ctx context.Context, e Event, sink TrustedSink) error {
				select {
				case fault := <-faults:
					return fault(ctx, e, sink)
				default:
					return nil
				}
			})
			session := set.Open(&ledger{})
			first := session.Rule(t.Context(), call)
			require.Equal(t, []contracts.Action{contracts.Deny}, actions(first))
			assert.True(t, first.Findings[0].Broken)
			assert.Contains(t, first.Findings[0].Reason, want)
			assert.Equal(t, first, session.Rule(t.Context(), call))
			assert.Equal(t, first, set.Open(&ledger{broken: first.Findings}).Rule(t.Context(), call), "after a resume")
			assert.Equal(t, []contracts.Action{contracts.Pass}, actions(set.Open(&ledger{}).Rule(t.Context(), call)), "in the next run")
		})
	}
}

func TestAStoppedRunIsNoHooksFault(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	session := trusted(t, contracts.BeforeTool, func(ctx context.Context, _ Event, _ TrustedSink) error {
		cancel()
		return ctx.Err()
	}).Open(&ledger{})
	f := session.Rule(ctx, call).Findings[0]
	assert.Equal(t, contracts.Deny, f.Action)
	assert.False(t, f.Broken)
	assert.Equal(t, []contracts.Action{contracts.Pass}, actions(session.Rule(t.Context(), call)))
}

func TestAHookCannotChangeWhatTheNextOneSees(t *testing.T) {
	var saw string
	trusted(t, contracts.BeforeTool,
		func(_ context.Context, e Event, _ TrustedSink) error { clear(e.Arguments); return nil },
		func(_ context.Context, e Event, _ TrustedSink) error { saw = string(e.Arguments); return nil },
	).Open(&ledger{}).Rule(t.Context(), call)
	assert.Equal(t, `{"amount":5}`, saw)
}

func TestOwnRulesAreCheckedBoundedAndKept(t *testing.T) {
	l := &ledger{}
	session := (*Set)(nil).Open(l)
	assert.ErrorContains(t, session.Restrict(contracts.OwnRule{When: "tool"}), "true or false")
	assert.ErrorContains(t, session.Restrict(contracts.OwnRule{When: "true", Reason: strings.Repeat("x", 2000)}), "at most 1024")
	assert.False(t, session.Watches(contracts.BeforeTool))
	for i := range 2 * maxOwnRules {
		require.NoError(t, session.Restrict(contracts.OwnRule{When: fmt.Sprint("args.amount == ", i/2)}))
	}
	assert.ErrorContains(t, session.Restrict(contracts.OwnRule{When: "true"}), "at most 32")

	f := (*Set)(nil).Open(l).Rule(t.Context(), call).Findings[0]
	assert.Equal(t, contracts.Finding{Hook: "restrict", Class: "self-authored", Version: f.Version, Untrusted: true, Action: contracts.Deny, Reason: "args.amount == 5"}, f)
}

func TestBuildNamesEveryMistake(t *testing.T) {
	var b Builder
	pass := doing(func(TrustedSink) {})
	for _, binding := range []Binding{{Name: "a b", On: contracts.BeforeTool}, {Name: "p", On: OnPort}, {Name: "q", On: "later"}, {Name: "q", On: contracts.AfterTool}} {
		b.Trusted(Hook[TrustedSink]{binding, pass})
	}
	b.Trusted(Hook[TrustedSink]{Binding: Binding{Name: "empty", On: contracts.BeforeTool}})
	_, err := b.Build()
	for _, want := range []string{"a name is", "only an observer", `no point "later"`, "another hook", "no function"} {
		assert.ErrorContains(t, err, want)
	}
}

// quiet answers every port with zeros.
type quiet struct{}

func (quiet) RunInfo() (_ contracts.RunInfo)                                     { return }
func (quiet) MeasureContext() (_ contracts.Context, _ error)                     { return }
func (quiet) BuildPrompt(contracts.PromptRequest) (_ contracts.Ref, _ error)     { return }
func (quiet) CallModel(contracts.ModelRequest) (_ contracts.Reply, _ error)      { return }
func (quiet) OpenCall(contracts.CallRequest) (_ contracts.Call, _ error)         { return }
func (quiet) Invoke(contracts.Batch) (_ []contracts.Outcome, _ error)            { return }
func (quiet) Notify(contracts.Notice) (_ error)                                  { return }
func (quiet) ReadText(contracts.Ref) (_ string, _ error)                         { return }
func (quiet) SaveCheckpoint(contracts.Checkpoint) (_ error)                      { return }
func (quiet) LoadCheckpoint() (_ contracts.Checkpoint, _ bool)                   { return }
func (quiet) DrainInput() (_ contracts.Drained, _ error)                         { return }
func (quiet) ReportProgress(contracts.Progress)                                  {}
func (quiet) PendingSignal() (_ contracts.Signal)                                { return }
func (quiet) Compact(contracts.CompactionRequest) (_ contracts.Context, _ error) { return }
func (quiet) Delegate(contracts.Delegation) (_ contracts.Call, _ error)          { return }
func (quiet) ClaimExit(contracts.Exit) (_ contracts.Verdict, _ error)            { return }

func TestObserversSeeEveryLivePortCallAndAreIsolated(t *testing.T) {
	var seen, methods []string
	l := &ledger{}
	host := build(t, func(b *Builder) {
		b.TrustedObserver(Observer[Jail]{Binding{Name: "faulty", On: OnPort}, func(context.Context, Event, Jail) error { panic("boom") }})
		b.InstalledObserver(Observer[Trail]{Binding{Name: "log", On: OnPort}, func(_ context.Context, e Event, _ Trail) error {
			seen = append(seen, e.Port.Method)
			return nil
		}})
	}).Open(l).Wrap(quiet{})
	for method := range reflect.TypeFor[contracts.Host]().Methods() {
		methods = append(methods, method.Name)
		var args []reflect.Value
		for in := range method.Type.Ins() {
			args = append(args, reflect.Zero(in))
		}
		for _, l.replaying = range []bool{true, false} {
			reflect.ValueOf(host).MethodByName(method.Name).Call(args)
		}
	}
	assert.Equal(t, methods, seen)
	require.Len(t, l.trail, 1)
	assert.Equal(t, "faulty", l.trail[0].Hook)
	assert.True(t, l.trail[0].Broken)
}
