package agentloop_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const rejected = `
	model -> text
	claim -> rejected=check_failed
	notify unfinished check_failed
`

func TestRepetitionIsWarnedAboutAndThenStopped(t *testing.T) {
	for _, cycle := range []string{"a ", "a b ", "a=1 a=2 b ", "a b c d "} {
		rounds := work(strings.Repeat(cycle, 3))
		play(t, "default", work("x y")+rounds+"notify repeating"+rounds+"exit failed no_progress")
	}
}

func TestAModelThatHeedsTheWarningGoesOn(t *testing.T) {
	play(t, "default", work("a a a")+"notify repeating"+work("a a b a a")+completes)
}

func TestPollingWhoseOutputChangesIsProgress(t *testing.T) {
	var polls string
	for i := range 100 {
		polls += fmt.Sprintf(" status=%d", i)
	}
	play(t, "default", work(polls)+completes)
}

func TestThreeRejectionsInARowFailTheRunWithTheLast(t *testing.T) {
	exit := play(t, "default", rejected+rejected+work("edit")+rejected+rejected+`
		model -> text
		claim -> rejected=protected_path
		exit failed protected_path`)
	assert.Equal(t, "protected_path", exit.Failure.Message)
}

func TestPendingInputNeedsNoNoticeAndIsNoFault(t *testing.T) {
	play(t, "default", strings.Repeat("model -> text\nclaim -> rejected=input_pending\n", 5)+completes)
}

func TestAPersonsMessageGivesAFreshStart(t *testing.T) {
	const input = "drain -> messages=1"
	play(t, "default", rejected+rejected+input+rejected+rejected+work("a a")+input+work("a a")+completes)
}
