package agentloop_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestARunIsWarnedOnItsLastTurnAndThenFails(t *testing.T) {
	exit := play(t, "default", "measure -> turns=4"+work("a b c")+"notify last_turn"+work("d")+"exit failed max_turns")
	assert.Equal(t, "the run reached its limit of model calls (200); raise --max-turns to allow more", exit.Failure.Message)
}

func TestAShortRunIsNotWarned(t *testing.T) {
	play(t, "default", "measure -> turns=3"+work("a b")+completes)
}

func TestRunningOutOfTurnsMentionsTheLastRejection(t *testing.T) {
	exit := play(t, "default", `
		measure -> turns=2
		model -> text
		claim -> rejected=check_failed
		notify unfinished check_failed`+work("a")+`
		exit failed max_turns`)
	assert.Contains(t, exit.Failure.Message, "its last claim of completion was rejected: check_failed")
}

func TestASubagentWrapsUpWhileItsParentStillHasATurn(t *testing.T) {
	play(t, "subagent", "measure -> turns=5"+work("a b c")+`
		notify last_turn
		prompt no_tools`+completes)
}

func TestAStructuredRunKeepsItsLastTurnForTheAnswer(t *testing.T) {
	play(t, "unbound_structured", `
		measure -> turns=4
		model -> call=a
		invoke a parallel deny_asks
		model -> call=b
		invoke b parallel deny_asks
		model -> text
		claim -> rejected=schema_mismatch
		notify unfinished schema_mismatch
		notify last_turn
		prompt no_tools`+completes)
}
