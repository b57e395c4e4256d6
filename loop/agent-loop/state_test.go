package agentloop

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/contracts"
)

func TestACheckpointHoldsEveryFieldOfTheState(t *testing.T) {
	saved := contracts.Checkpoint{Refs: []contracts.Ref{"ref"}, Fingerprints: []contracts.Fingerprint{7}}
	var s state
	for i := range s.counters() {
		saved.Counters = append(saved.Counters, i+1)
	}
	require.NoError(t, s.restore(saved))
	for field, value := range reflect.ValueOf(s).Fields() {
		require.False(t, value.IsZero(), "a checkpoint loses state.%s", field.Name)
	}
	require.Equal(t, saved, s.checkpoint())
}

func TestEveryStrategyOfAPlannerHasASlot(t *testing.T) {
	plan := DefaultPlanner()
	var want []slot
	for field, value := range reflect.ValueOf(plan).Fields() {
		want = append(want, slot{field.Name, value.Interface()})
	}
	require.Equal(t, want, plan.slots())
}
