package hooks

import (
	"strings"
	"testing"

	"github.com/halter-run/halter/contracts"
)

// BenchmarkATurnWithNoHooks is all that this package does in a turn when only the builtin hook is there.
func BenchmarkATurnWithNoHooks(b *testing.B) {
	session := build(b, (*Builder).Builtins).Open(&ledger{})
	host, points, ended := session.Wrap(quiet{}), Points(), result(strings.Repeat("output\n", 600))
	for b.Loop() {
		_, _ = host.DrainInput()
		_, _ = host.MeasureContext()
		_, _ = host.BuildPrompt(contracts.PromptRequest{})
		_, _ = host.CallModel(contracts.ModelRequest{})
		_, _ = host.Invoke(contracts.Batch{})
		_ = host.SaveCheckpoint(contracts.Checkpoint{})
		for _, point := range points {
			if session.Watches(point) {
				session.Rule(b.Context(), ended)
			}
		}
	}
}
