package hooktest

import (
	"context"
	"fmt"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
	fake "github.com/halter-run/halter/tools/fakeprovider"
)

const turns = 20

// quickWorld has the cheapest turn there is: a provider that answers at once, and a read-only tool that does nothing.
func quickWorld(b *testing.B, hooks ...halter.Hook) *world {
	model := fake.Start(fake.Config{Fast: true, Reply: func(r *fake.Request) fake.Reply {
		if r.Turn == turns-1 {
			return fake.Text("Done.")
		}
		return fake.Calling("look", fmt.Sprintf(`{"command":"cd pkg && go test -run Test%d ./...","path":"pkg/a.go","amount":5}`, r.Turn))
	}})
	b.Cleanup(model.Close)
	type arguments struct {
		Command string  `json:"command"`
		Path    string  `json:"path"`
		Amount  float64 `json:"amount"`
	}
	w := newWorld(b)
	w.options.Providers = map[string]halter.Provider{"fake": {API: "chat", BaseURL: model.URL}}
	w.options.Tools = []halter.Tool{halter.NewTool("look", "Looks.", func(_ context.Context, _ halter.Call, in arguments) (string, error) {
		return in.Command, nil
	}, halter.ReadOnly)}
	w.restart(hooks...)
	return w
}

// clocks returns the elapsed time, and the process's processor time, which other programs hardly disturb.
func clocks(b *testing.B) [2]time.Duration {
	var used syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &used))
	return [2]time.Duration{b.Elapsed(), time.Duration(used.Utime.Nano() + used.Stime.Nano())}
}

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1e6
}

// compare pairs a run with no hooks and one with them, in either order by turns, so that the machine's noise falls on both.
func compare(b *testing.B, hooked *world) {
	worlds := [2]*world{quickWorld(b), hooked}
	var plain, added [2][]time.Duration // by clock
	for round := 0; b.Loop(); round++ {
		var took [2][2]time.Duration // by world and clock
		for _, i := range []int{round % 2, 1 - round%2} {
			began := clocks(b)
			require.Equal(b, turns-1, worlds[i].completes("Go.").Usage.ToolCalls)
			for clock, now := range clocks(b) {
				took[i][clock] = (now - began[clock]) / turns
			}
		}
		for clock := range plain {
			plain[clock], added[clock] = append(plain[clock], took[0][clock]), append(added[clock], took[1][clock]-took[0][clock])
		}
	}
	b.ReportMetric(0, "ns/op")
	for clock, name := range []string{"elapsed", "cpu"} {
		b.ReportMetric(median(plain[clock]), name+"-µs/plain-turn")
		b.ReportMetric(median(added[clock]), name+"-µs-added")
		b.ReportMetric(100*median(added[clock])/median(plain[clock]), name+"-%-added")
	}
}

// BenchmarkNoHooks compares like with like, which shows the noise in the others.
func BenchmarkNoHooks(b *testing.B) { compare(b, quickWorld(b)) }

func BenchmarkTenRules(b *testing.B) {
	tenRules(b, `args.command.contains("git push")`, `args.command.matches("rm +-rf")`, `args.command.startsWith("curl ")`)
}

func BenchmarkTenRulesThatParseAShellLine(b *testing.B) {
	tenRules(b, `runs(args.command, "git push")`, `runs(args.command, "rm -rf") || opaque(args.command)`, `commands(args.command).exists(c, c.startsWith("curl "))`)
}

func tenRules(b *testing.B, three ...string) {
	var hooks []halter.Hook
	for i, when := range append(three,
		`tool == "shell" && args.command.contains("--force")`,
		`tool == "fetch" && !args.url.startsWith("https://")`,
		`tool in ["write_file", "edit_file"] && args.path.endsWith(".lock")`,
		`args.path.matches("(^|/)[.]env$")`,
		`args.amount > 100`,
		`args.recipient.endsWith("@example.com")`,
		`run.depth > 2 && run.scope != "acme"`,
	) {
		hooks = append(hooks, rule(fmt.Sprint("rule", i), "deny", when))
	}
	compare(b, quickWorld(b, hooks...))
}

func BenchmarkCommand(b *testing.B) {
	compare(b, quickWorld(b, halter.DeclareHook(command("PreToolUse", "true"))))
}

// BenchmarkGuest runs the example twice a turn.
func BenchmarkGuest(b *testing.B) {
	w := quickWorld(b)
	w.installExample()
	compare(b, w)
}
