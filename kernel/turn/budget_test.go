package turn

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
)

func TestOverlappingCallsNeverSpendPastACap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		price := func(name string) float64 { return float64(rapid.IntRange(0, 100_000).Draw(t, name)) / 1000 }
		prices := &contracts.Prices{Input: price("input"), CacheWrite: price("write"), Output: price("output")}
		prices.CacheRead = prices.Input / 10
		m := &meter{limits: event.Limits{
			MaxTurns:  rapid.IntRange(1, 50).Draw(t, "turns"),
			MaxTokens: rapid.IntRange(1, 500_000).Draw(t, "tokens"),
			MaxCost:   event.Money(rapid.Int64Range(1, 5e9).Draw(t, "cost")),
		}}
		type call struct {
			quote  Quote
			output int
		}
		var underWay []call
		t.Repeat(map[string]func(*rapid.T){
			"reserve": func(t *rapid.T) {
				quote := Quote{Prices: prices, Prompt: Size{Most: rapid.IntRange(1, 50_000).Draw(t, "prompt")}}
				a, _ := m.hold(quote, rapid.IntRange(1, 64_000).Draw(t, "wanted"))
				require.False(t, a.wait && len(underWay) == 0, "it would wait for ever")
				if a.output > 0 {
					underWay = append(underWay, call{quote, a.output})
				}
			},
			"settle": func(t *rapid.T) {
				if len(underWay) == 0 {
					t.Skip()
				}
				c := underWay[0]
				underWay = underWay[1:]
				used := contracts.Tokens{Input: c.quote.Prompt.Most, Output: c.output - rapid.IntRange(0, c.output).Draw(t, "unused")}
				used.CacheWrite = rapid.IntRange(0, used.Input).Draw(t, "written")
				used.CacheRead = rapid.IntRange(0, used.Input-used.CacheWrite).Draw(t, "read")
				m.release(0, c.quote.worst(c.output), event.Amount{Cost: event.Price(used, prices).Cost, Tokens: used.Input + used.Output})
			},
			"": func(t *rapid.T) {
				total := m.spent.Plus(m.held)
				require.LessOrEqual(t, total.Cost, m.limits.MaxCost)
				require.LessOrEqual(t, total.Tokens, m.limits.MaxTokens)
				require.LessOrEqual(t, m.turns, m.limits.MaxTurns)
			},
		})
	})
}
