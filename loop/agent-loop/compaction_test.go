package agentloop_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCompactionStartsAtFourFifthsOfTheWindow(t *testing.T) {
	play(t, "default", `
		measure -> window=1000 used=799`+work("a")+`
		measure -> used=800
		compact keep=200 -> used=300`+work("b")+`
		measure -> used=950
		compact keep=200 -> used=300`+completes)
}

func TestAnUnknownWindowIsCompactedOnlyAfterAnOverflow(t *testing.T) {
	play(t, "default", `
		measure -> window=0 used=100000
		model -> fail=context_overflow
		compact keep=10000 -> used=12000`+work("a")+completes)
}

func TestEachOverflowCompactsHarderUntilTheRetriesRunOut(t *testing.T) {
	play(t, "default", `
		measure -> window=8000 used=4000
		model -> fail=context_overflow
		compact keep=400
		model -> fail=context_overflow
		compact keep=200
		model -> fail=context_overflow
		compact keep=100
		model -> fail=context_overflow
		exit failed context_overflow`)
}

func TestACompactionThatDoesNotHelpKeepsTheWorkAndWaits(t *testing.T) {
	for _, answer := range []string{"fail=compaction_failed", "fail=provider_unavailable", "used=850"} {
		play(t, "default", `
			measure -> window=1000 used=900
			compact keep=200 -> `+answer+work("a b c d e f g h")+`
			compact keep=200 -> used=300`+completes)
	}
}

func TestAnOverflowCutsTheWaitShort(t *testing.T) {
	play(t, "default", `
		measure -> window=1000 used=1200
		compact keep=200 -> fail=compaction_failed
		model -> fail=context_overflow
		compact keep=100 -> used=300`+completes)
}

func TestAPromptThatOverflowedIsNotSentAgainUncompacted(t *testing.T) {
	exit := play(t, "default", `
		model -> fail=context_overflow
	`+strings.Repeat("compact keep=0 -> fail=compaction_failed\n", 3)+`
		exit failed context_overflow`)
	assert.Contains(t, exit.Failure.Message, "compaction failed")
}

func TestTheLastTurnIsNotSpentOnASummary(t *testing.T) {
	play(t, "default", "measure -> window=1000 used=900 turns=1"+completes)
}
