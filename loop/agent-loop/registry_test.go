package agentloop_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	agentloop "github.com/halter-run/halter/loop/agent-loop"
)

func newFamily(t *testing.T, plan agentloop.Planner) *agentloop.Family {
	t.Helper()
	family, err := agentloop.NewFamily("mine", plan)
	require.NoError(t, err)
	return family
}

func TestFamilyIDs(t *testing.T) {
	for id, valid := range map[string]bool{
		"a": true, "team:fix-2_b": true, strings.Repeat("a", 128): true,
		"": false, "aBc": false, "a b": false, "a.zio": false, "aéb": false, strings.Repeat("a", 129): false,
	} {
		_, err := agentloop.NewFamily(id, agentloop.DefaultPlanner())
		assert.Equal(t, valid, err == nil, "%q", id)
	}
}

func TestAFamilyNeedsEveryStrategy(t *testing.T) {
	plan := agentloop.DefaultPlanner()
	plan.Gates = nil
	_, err := agentloop.NewFamily("mine", plan)
	assert.ErrorContains(t, err, "no Gates strategy")
}

func TestARegistryRejectsDuplicatesAndHandMadeFamilies(t *testing.T) {
	family := newFamily(t, agentloop.DefaultPlanner())
	_, err := agentloop.NewRegistry(family, family)
	assert.ErrorContains(t, err, `two families have the id "mine"`)
	_, err = agentloop.NewRegistry(&agentloop.Family{})
	assert.ErrorContains(t, err, "NewFamily")
}

func TestARegistryCannotBeChangedThroughWhatItReturns(t *testing.T) {
	registry := agentloop.Builtin()
	family, err := registry.Family("default")
	require.NoError(t, err)
	want := family.Describe()
	*family = agentloop.Family{}
	family, err = registry.Family("default")
	require.NoError(t, err)
	assert.Equal(t, want, family.Describe())
}

func TestAnUnknownFamilyIsAnsweredWithTheKnownOnes(t *testing.T) {
	registry := agentloop.Builtin()
	assert.Subset(t, registry.IDs(), []string{"default", "subagent", "unbound_default", "unbound_structured"})
	_, err := registry.Family("nope")
	assert.EqualError(t, err, `no loop family "nope": choose one of `+strings.Join(registry.IDs(), ", "))
}

func TestADescriptionFollowsTheComposition(t *testing.T) {
	plan := agentloop.DefaultPlanner()
	before := newFamily(t, plan).Describe()
	assert.Equal(t, before, newFamily(t, agentloop.DefaultPlanner()).Describe())
	assert.Contains(t, before, "state {turns:0 route:1 ")

	plan.Compaction = agentloop.CompactAt(70, 20)
	tuned := newFamily(t, plan).Describe()
	assert.NotEqual(t, before, tuned)
	assert.Contains(t, tuned, "fullPercent:70")

	plan.Gates = agentloop.DenyWhatWouldAsk()
	assert.NotEqual(t, tuned, newFamily(t, plan).Describe())
}

func TestADescriptionHoldsNoAddress(t *testing.T) {
	registry := agentloop.Builtin()
	for _, id := range registry.IDs() {
		family, err := registry.Family(id)
		require.NoError(t, err)
		assert.NotRegexp(t, `\)\(0x`, family.Describe(), "a pointer or func in a strategy differs from process to process")
	}
}
