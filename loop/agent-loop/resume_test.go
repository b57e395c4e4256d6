package agentloop_test

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/halter-run/halter/contracts"
	agentloop "github.com/halter-run/halter/loop/agent-loop"
	"github.com/halter-run/halter/loop/agent-loop/looptest"
)

// TestMain fixes the seed, unless -rapid.seed gives another.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

type step struct{ asked, answer string }

// troubledRun answers with every kind of trouble, each of them rare enough for most runs to pass a checkpoint.
func troubledRun(t *rapid.T, turns int) func(string) string {
	oneOf := func(answers ...string) string { return rapid.SampledFrom(answers).Draw(t, "answer") }
	return func(asked string) string {
		switch name, _, _ := strings.Cut(asked, " "); name {
		case "drain":
			return oneOf("", "", "", "", "", "", "", "messages=1")
		case "measure":
			turns--
			return fmt.Sprintf("%s %s turns=%d", oneOf("window=1000", "window=0"), oneOf("used=100", "used=900"), turns)
		case "compact":
			return fmt.Sprintf("%s window=1000 turns=%d", oneOf("used=300", "used=850", "fail=compaction_failed"), turns)
		case "model":
			return oneOf("call=a", "call=b", "call=a call=b", "text", "", "truncated call=a",
				"fail=malformed_call", "fail=context_overflow", "fail=provider_unavailable")
		case "invoke":
			return oneOf("1", "2", "3")
		case "claim":
			return oneOf("rejected=check_failed", "rejected=protected_path", "rejected=input_pending")
		}
		return ""
	}
}

func TestResumingFromAnyCheckpointAsksForTheSameSteps(t *testing.T) {
	registry, resumed := agentloop.Builtin(), 0
	rapid.Check(t, func(t *rapid.T) {
		family, err := registry.Family(rapid.SampledFrom(registry.IDs()).Draw(t, "family"))
		require.NoError(t, err)
		info := contracts.RunInfo{MaxTurns: rapid.IntRange(33, 130).Draw(t, "turns"), Fallbacks: 50}

		var journal []step
		var resumeAt []int
		answer := troubledRun(t, info.MaxTurns+1)
		first := &looptest.Host{Info: info, Answer: func(asked string) string {
			journal = append(journal, step{asked, answer(asked)})
			if asked == "checkpoint" {
				resumeAt = append(resumeAt, len(journal))
			}
			return journal[len(journal)-1].answer
		}}
		exit := agentloop.Execute(family, first)
		require.NotEqual(t, contracts.OpenCalls, exit.Failure.Kind)

		for i, at := range append([]int{0}, resumeAt...) {
			rest := journal[at:]
			again := &looptest.Host{Info: info, Checkpoints: first.Checkpoints[:i:i], Answer: func(asked string) string {
				require.NotEmpty(t, rest, "asked for %q after the end", asked)
				next := rest[0]
				rest = rest[1:]
				require.Equal(t, next.asked, asked)
				return next.answer
			}}
			require.Equal(t, exit, agentloop.Execute(family, again))
			require.Empty(t, rest)
			require.Equal(t, first.Checkpoints, again.Checkpoints)
		}
		resumed += len(resumeAt)
	})
	assert.Positive(t, resumed, "no run got as far as a checkpoint")
}

func TestALongRunTakesFiveStepsATurnAndItsCheckpointsDoNotGrow(t *testing.T) {
	family, err := agentloop.Builtin().Family("default")
	require.NoError(t, err)
	steps := 0
	host := &looptest.Host{Info: contracts.RunInfo{MaxTurns: 2000}, Answer: func(asked string) string {
		if steps++; asked == "model" {
			return fmt.Sprint("call=", steps)
		}
		return ""
	}}
	assert.Equal(t, contracts.MaxTurns, agentloop.Execute(family, host).Failure.Kind)
	require.Len(t, host.Checkpoints, 2000/32)
	const warningAndLastLook = 3
	assert.Equal(t, 5*2000+len(host.Checkpoints)+warningAndLastLook, steps)
	assert.Len(t, host.Checkpoints[2000/32-1].Fingerprints, len(host.Checkpoints[0].Fingerprints))
}

func TestADamagedCheckpointFailsTheRun(t *testing.T) {
	family, err := agentloop.Builtin().Family("default")
	require.NoError(t, err)
	exit := agentloop.Execute(family, &looptest.Host{Checkpoints: []contracts.Checkpoint{{Counters: []int{1}}}})
	assert.Equal(t, contracts.JournalDamaged, exit.Failure.Kind)
}
