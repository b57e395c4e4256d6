package looptest_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/loop/agent-loop/looptest"
)

// askAndClaim never invokes the calls that it is given.
func askAndClaim(host contracts.Host) contracts.Exit {
	reply, err := host.CallModel(contracts.ModelRequest{})
	exit := contracts.Exit{Kind: contracts.ExitCompleted, Evidence: reply.Ref}
	if err == nil {
		_, err = host.ClaimExit(exit)
	}
	if err != nil {
		return contracts.ExitFor(err)
	}
	return exit
}

func TestPlayNamesTheFirstDifference(t *testing.T) {
	for transcript, want := range map[string]string{
		"model -> text\n\n# why\nnotify truncated": `line 4: want "notify truncated", but the loop asks for "claim"`,
		"model -> text":                               `the transcript has ended, but the loop asks for "claim"`,
		"model -> text\nclaim\nexit cancelled":        `line 3: want "exit cancelled", but the loop asks for "exit completed"`,
		"model -> text\nclaim\nexit completed\nmodel": `line 4: want "model", but the loop has returned`,
	} {
		_, err := looptest.Play(transcript, contracts.RunInfo{}, askAndClaim)
		assert.EqualError(t, err, want)
	}
}

func TestHostRefusesAClaimWhileACallIsOpen(t *testing.T) {
	_, err := looptest.Play("model -> call=ls\r\nexit failed open_calls\r\n", contracts.RunInfo{}, askAndClaim)
	assert.NoError(t, err)
}

func TestHostRunsALoopsOwnCallsAndRepeatsASignal(t *testing.T) {
	_, err := looptest.Play(`
		open shell
		delegate reviewer
		invoke shell spawn -> refused
		drain -> parked
		exit blocked
	`, contracts.RunInfo{}, func(host contracts.Host) contracts.Exit {
		own, err := host.OpenCall(contracts.CallRequest{Tool: "shell"})
		require.NoError(t, err)
		child, err := host.Delegate(contracts.Delegation{Agent: "reviewer"})
		require.NoError(t, err)
		outcomes, err := host.Invoke(contracts.Batch{Calls: []contracts.Ref{own.Ref, child.Ref}})
		require.NoError(t, err)
		assert.Equal(t, contracts.CallRefused, outcomes[0].Status)
		assert.Equal(t, contracts.CallCompleted, outcomes[1].Status)

		_, err = host.DrainInput()
		require.ErrorIs(t, err, contracts.Parked)
		assert.Equal(t, contracts.Parked, host.PendingSignal())
		return askAndClaim(host)
	})
	assert.NoError(t, err)
}
