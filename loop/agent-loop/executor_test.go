package agentloop_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/halter-run/halter/contracts"
)

func TestCallsRunAsOneBatchAndAnAnswerIsClaimed(t *testing.T) {
	exit := play(t, "default", `
		drain
		measure
		prompt
		model -> text call=read call=edit
		invoke read edit parallel
		drain
		measure
		prompt
		model -> text
		claim
		exit completed`)
	assert.Equal(t, contracts.Exit{Kind: contracts.ExitCompleted, Evidence: "reply"}, exit)
}

func TestASignalAtAnyStepEndsTheLoop(t *testing.T) {
	steps := []string{
		"drain", "measure -> window=1000 used=900", "compact keep=200 -> used=300", "prompt",
		"model -> call=ls truncated", "invoke ls parallel", "notify truncated", "model -> text", "claim",
	}
	for signal, exit := range map[string]string{"parked": "blocked", "cancelled": "cancelled", "suspended": "failed loop_error"} {
		for i, line := range steps {
			step, _, _ := strings.Cut(line, "->")
			play(t, "default", fmt.Sprintf("%s\n%s -> %s\nexit %s", strings.Join(steps[:i], "\n"), step, signal, exit))
		}
	}
}

func TestUnboundFamiliesDenyWhatWouldAsk(t *testing.T) {
	for _, id := range []string{"unbound_default", "unbound_structured"} {
		play(t, id, `
			model -> call=fetch
			invoke fetch parallel deny_asks -> refused`+completes)
	}
}

func TestEmptyRepliesAreRetriedThreeTimesInARow(t *testing.T) {
	thrice := strings.Repeat("model\nnotify empty_reply\n", 3)
	play(t, "default", thrice+work("ls")+thrice+`
		model
		exit failed empty_reply`)
}

func TestATruncatedReplyIsNeverClaimedAndItsCallsAreClosedFirst(t *testing.T) {
	play(t, "default", `
		model -> truncated text
		notify truncated
		model -> truncated call=write
		invoke write parallel -> refused
		notify truncated
		model -> truncated
		notify truncated
		model -> truncated call=write
		invoke write parallel -> refused
		exit failed exhausted`)
}

func TestMalformedCallsAreRetriedThreeTimesInARow(t *testing.T) {
	thrice := strings.Repeat("model -> fail=malformed_call\nnotify malformed_call malformed_call\n", 3)
	play(t, "default", thrice+work("ls")+thrice+`
		model -> fail=malformed_call
		exit failed malformed_call`)
}

func TestAnUnavailableProviderGivesWayToEachFallbackInTurn(t *testing.T) {
	play(t, "default", `
		model -> fail=provider_unavailable
		model route=1 -> call=ls
		invoke ls parallel
		measure -> window=1000 used=900
		compact keep=200 route=1 -> used=300
		model route=1 -> fail=provider_unavailable
		model route=2 -> fail=provider_unavailable
		exit failed provider_unavailable`)
}

func TestARejectedRequestTakesNoFallback(t *testing.T) {
	play(t, "default", `
		model -> fail=provider_rejected
		exit failed provider_rejected`)
}
