package governance

import (
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/journal"
	"github.com/halter-run/halter/kernel/turn"
)

// court is a governor over a real store, with the loop "l" at the version "first".
type court struct {
	*Governor
	t     *testing.T
	suite *Suite
}

func draft(code string, reaching ...string) Draft {
	return Draft{
		&event.Program{Entry: "l.zio", Sources: map[string]string{"l.zio": code}},
		Facts{Modules: map[string]Module{"l.zio": {Code: event.Digest(code), Reaching: reaching}}},
	}
}

func sealed(n int) (lines []string) {
	for i := range n {
		lines = append(lines, line(fmt.Sprint(i), `, "split": "holdout"`))
	}
	return lines
}

func newCourt(t *testing.T) *court {
	store, err := journal.Open(t.TempDir())
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, store.Close()) })
	c := &court{New(store, nil), t, suiteOf(t, sealed(smallestHoldout())...)}
	require.NoError(t, c.Register("l", draft("first"), Policy{Zones{"l.zio": Learnable}, DefaultCostBound}, "owner"))
	return c
}

func (c *court) propose(parent string, next Draft) *Proposal {
	p, err := c.Propose("l", draft(parent), next, "author", "")
	require.NoError(c.t, err)
	return p
}

func (c *court) evaluate(p *Proposal, id string, pairs []Pair) error {
	terms := Terms{ID: id, Proposal: p.ID, Incumbent: Side{Version: p.Parent}, Proposed: Side{Version: p.Version}}
	require.NoError(c.t, c.Query(terms, c.suite))
	_, err := c.Conclude(terms, c.suite, pairs)
	return err
}

func (c *court) qualified(parent, code string) *Proposal {
	p := c.propose(parent, draft(code))
	require.NoError(c.t, c.evaluate(p, code, winning()))
	return p
}

func (c *court) approve(p *Proposal) error {
	_, err := c.Approve(Approval{Proposal: p.ID, By: "owner"})
	return err
}

func (c *court) active() string {
	program, err := c.Active("l")
	require.NoError(c.t, err)
	return program.Sources["l.zio"]
}

func TestRollbacksRetraceApprovals(t *testing.T) {
	c := newCourt(t)
	require.NoError(t, c.approve(c.qualified("first", "second")))
	third := c.qualified("second", "third")
	require.NoError(t, c.approve(third))
	assert.Equal(t, "third", c.active())
	for _, want := range []string{"second", "first"} {
		require.NoError(t, c.Rollback("l", "owner", ""))
		assert.Equal(t, want, c.active())
	}
	assert.ErrorContains(t, c.Rollback("l", "owner", ""), "nothing to roll back")

	version, err := c.Version(string(third.Version[:shortest]))
	require.NoError(t, err)
	assert.Equal(t, Version{third.Version, DigestOf(draft("second").Program), "author", draft("third").Program}, version)
}

func TestRolledBackProposalSaysSoAndMayBeApprovedAgain(t *testing.T) {
	c := newCourt(t)
	second, third := c.qualified("first", "second"), c.qualified("first", "third")
	for range 2 {
		require.NoError(t, c.approve(second))
		require.NoError(t, c.Rollback("l", "owner", ""))
	}
	again := c.propose("first", draft("second"))
	assert.Equal(t, WasRolledBack, again.Status)
	assert.False(t, again.WaitsForPerson())

	require.NoError(t, c.approve(third))
	assert.ErrorContains(t, c.approve(second), "stale")
}

func TestOfRacingApprovalsOneWinsAndTheRestAreStale(t *testing.T) {
	c := newCourt(t)
	var proposals []*Proposal
	for i := range Queries {
		proposals = append(proposals, c.qualified("first", fmt.Sprint(i)))
	}
	errs := make([]error, len(proposals))
	var all sync.WaitGroup
	for i, p := range proposals {
		all.Go(func() { errs[i] = c.approve(p) })
	}
	all.Wait()
	assert.NotEqual(t, "first", c.active())
	for i, err := range errs {
		if c.active() == fmt.Sprint(i) {
			assert.NoError(t, err)
		} else {
			assert.ErrorContains(t, err, "stale")
		}
	}
}

func TestApprovalNeedsEvidenceAndNoEvaluationOutvotesAnother(t *testing.T) {
	c := newCourt(t)
	p := c.propose("first", draft("second"))
	assert.ErrorContains(t, c.approve(p), "no evaluation")
	require.NoError(t, c.evaluate(p, "unlucky", winning()[:4]))
	require.NoError(t, c.evaluate(p, "lucky", winning()))
	assert.ErrorContains(t, c.approve(p), "failed the gain gate")
	assert.Equal(t, "first", c.active())
}

func TestApprovalBindsWhatThePersonSaw(t *testing.T) {
	c := newCourt(t)
	p := c.qualified("first", "second")
	for _, a := range []Approval{{Version: string(p.Parent)}, {Replaces: string(p.Version)}, {Evaluations: []string{}}} {
		a.Proposal, a.By = p.ID, "owner"
		_, err := c.Approve(a)
		assert.ErrorContains(t, err, "not what was expected")
	}
	_, err := c.Approve(Approval{Proposal: p.ID})
	assert.ErrorIs(t, err, turn.ErrInvalid, "it names nobody")
	_, err = c.Approve(Approval{p.ID, "owner", "", string(p.Version), string(p.Parent), []string{"second"}})
	assert.NoError(t, err)
}

func TestEvidenceMustBeAboutTheProposalAndItsParent(t *testing.T) {
	c := newCourt(t)
	p := c.propose("first", draft("second"))
	p.Parent = DigestOf(draft("a straw man").Program)
	assert.ErrorContains(t, c.evaluate(p, "e", winning()), "does not compare")
}

func TestGovernedProposalWaitsForConsent(t *testing.T) {
	c := newCourt(t)
	p := c.propose("first", draft("second", "harness-call"))
	assert.ErrorContains(t, c.evaluate(p, "e", winning()), "only with a person's consent")
	p, err := c.Consent(p.ID, "owner")
	require.NoError(t, err)
	assert.ErrorContains(t, c.approve(p), "no evaluation", "consent is not approval")
	require.NoError(t, c.evaluate(p, "e", winning()))
	assert.NoError(t, c.approve(p))
}

func TestDeclinedProposalStaysDeclined(t *testing.T) {
	c := newCourt(t)
	_, err := c.Decline(c.qualified("first", "second").ID, "owner", "hard to read")
	require.NoError(t, err)
	again := c.propose("first", draft("second"))
	assert.Equal(t, "hard to read", again.Reason)
	assert.ErrorContains(t, c.approve(again), "has been declined")
}

func TestPolicyCannotBeReplaced(t *testing.T) {
	assert.ErrorIs(t, newCourt(t).Register("l", draft("other"), Policy{CostBound: 99}, "owner"), journal.ErrConflict)
}

func TestHoldoutRunsOutOfQueriesHoweverItsSuiteIsEdited(t *testing.T) {
	c := newCourt(t)
	for i := range Queries {
		require.NoError(t, c.Query(Terms{ID: fmt.Sprint(i)}, c.suite))
		require.NoError(t, c.Query(Terms{ID: "0"}, c.suite), "a repeat is free")
	}
	assert.ErrorContains(t, c.Query(Terms{ID: "more"}, c.suite), "all 5 of its queries")
	assert.ErrorContains(t, c.Query(Terms{ID: "more"}, suiteOf(t, sealed(30)...)), "all 5 of its queries")
	assert.NoError(t, c.Query(Terms{ID: "more"}, suiteOf(t, sealed(30)[smallestHoldout():]...)))
}

func TestEvaluationOfASuiteThatChangedDoesNotCount(t *testing.T) {
	c := newCourt(t)
	write(t, "", c.suite.File, line("other", ""))
	assert.ErrorContains(t, c.evaluate(c.propose("first", draft("second")), "e", winning()), "changed during the evaluation")
}
