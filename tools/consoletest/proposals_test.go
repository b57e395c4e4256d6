package consoletest

import (
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
	"github.com/halter-run/halter/tools/governtest"
)

func TestApprovingOneProposalAndDecliningAnother(t *testing.T) {
	w := newWorld(t, governtest.Pupil)
	terse, err := os.ReadFile("../governtest/testdata/terse.zio")
	require.NoError(t, err)
	w.Run("loop", "init", w.Write("terse.zio", string(terse))).Exited(0)
	propose := func(feedback string) (p halter.Proposal) {
		file := w.Write("next.zio", strings.Replace(string(terse), `{:error "it did not work"}`, feedback, 1))
		w.Run("loop", "propose", "terse", file, "--json").Exited(0).Decode(&p)
		return p
	}
	frank, mute := propose("outcome"), propose("nil")
	w.Run("loop", "eval", frank.ID, "--suite", "terse.suite.jsonl").Exited(0)

	w.open().press("Proposals")
	w.see("td", "qualified")
	w.screenshot("proposals")
	w.keys("a[href$='"+mute.ID+"']", "", kb.Enter)
	w.see(".badge", "needs evaluation")
	assert.NotContains(t, w.see("aside .actions:has(button)", "Decline"), "Approve")
	w.keys("textarea", "", "It says even less")
	w.press("Decline")
	w.see(".facts", "It says even less")

	w.press("Proposals")
	w.keys("a[href$='"+frank.ID+"']", "", kb.Enter)
	w.see("del", `{:error "it did not work"}`)
	w.see("ins", "outcome")
	w.see(".plot .incumbent", "21% (8% to 48%)")
	w.see(".plot .proposed", "100% (78% to 100%)")
	assert.Equal(t, 4, w.count("td > .badge.good:not(details *)"), "the gates")
	w.screenshot("proposal")
	w.keys("input", "", "the owner")
	w.press("Approve")
	w.see(".below", "approved")

	var loop halter.Loop
	w.Run("loop", "show", "terse", "--json").Exited(0).Decode(&loop)
	assert.Equal(t, frank.Version, loop.Active)
	assert.Contains(t, loop.History[len(loop.History)-1].By, "the owner")
}

func TestConsentingToAGovernedChange(t *testing.T) {
	w := newWorld(t, nil)
	w.Run("loop", "init", w.Write("mine.zio", "(defn agent-entry [task budget] task)")).Exited(0)
	w.Run("loop", "propose", "mine", w.Write("next.zio", `(defn agent-entry [task budget] (harness-call "shell" {:command task}))`)).Exited(0)

	w.open().press("Proposals")
	w.see("td", "needs consent")
	w.keys(".task a", "", kb.Enter)
	w.see("p", "Gains the use of harness-call")
	w.press("Consent to a trial")
	w.see(".below", "needs evaluation")
}
