package consoletest

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"

	halter "github.com/halter-run/halter/app"
	fake "github.com/halter-run/halter/tools/fakeprovider"
	"github.com/halter-run/halter/tools/servetest"
)

// stepTo goes forward by key until the step has this title.
func (w *world) stepTo(title string) {
	w.t.Helper()
	for range 20 {
		if w.do(chromedp.KeyEvent(kb.ArrowRight)); strings.Contains(w.see("#step", ""), title) {
			return
		}
	}
	w.t.Fatalf("no step is called %q", title)
}

func TestSteppingThroughTheExampleAtFirstLaunch(t *testing.T) {
	w := newWorld(t, nil).open()
	w.see(".empty", "No runs yet")
	w.press("Playground")
	w.see(".badge", "scripted")
	w.see("[data-part=Task]", "twice 21")
	w.see("mark", "(defn agent-entry")

	w.stepTo("Turn 1: Ask the model")
	assert.Equal(t, "(harness-complete task feedback)", w.see("mark", ""))
	w.see("[data-part=Reply]", "(println (twice 21))")
	w.see("[data-part=Outcome]", "Nothing has run yet")

	w.stepTo("Turn 1: Have the host run it")
	assert.Equal(t, "(harness-execute (:language reply) source)", w.see("mark", ""))
	w.see("[data-part=Outcome] .badge", "failed")
	failure := w.see("[data-part=Outcome] .facts .output", "twice")

	w.stepTo("Turn 2: Ask the model")
	w.see("[data-part=Feedback]", failure)
	w.stepTo("Turn 2: Have the host run it")
	w.see("[data-part=Outcome]", "42")
	w.screenshot("playground")
	w.press("Back")
	w.see("[data-part=Outcome] .badge", "pending")

	w.press("Run to the end")
	w.see("[data-part=Answer]", "42")

	w.press("Runs")
	w.see(".task", "twice 21")
	w.press("Playground")
	w.see("#step", "given its task")
	assert.Len(t, servetest.Decode[[]halter.Run](w.server.Do("GET /v1/runs", "")), 1, "a second visit starts no run")
}

func TestEditingTheLoopAndRunningItAgain(t *testing.T) {
	w := newWorld(t, nil).open()
	w.press("Playground")
	w.press("Edit")
	w.do(chromedp.KeyEvent(kb.End, chromedp.KeyModifiers(kb.ModifierCtrl)))
	w.keys(".source textarea", "", "(def default-max-turns 1")
	w.press("Run again")
	w.see(".problem", "revise.zio:")
	w.screenshot("playground-edit")

	w.keys(".source textarea", "", `) (defn agent-entry [task budget] (agent-run (str "é😀" (:text (harness-complete "😀" nil))) 0))`)
	w.press("Run again")
	w.see(".below", "failed")
	w.stepTo("Ask the model")
	assert.Equal(t, `(harness-complete "😀" nil)`, w.see("mark", ""))
	w.press("Run to the end")
	w.see("[data-part=Error]", "exhausted")
	w.press("Open the run")
	w.see(".row", "Run failed")
	assert.Zero(t, w.count("#evidence .met"), "a loop that gives up has met nothing")
}

func TestSteppingThroughALoopInGo(t *testing.T) {
	w := newWorld(t, fake.ByTurn(calling("shell", fields{"command": "echo $((6 * 7))"}), done)).open()
	w.start(fields{"task": "Multiply."})
	w.press("Multiply.")
	w.press("Step through")
	w.see(".empty", "written in Go")
	w.stepTo("Turn 1: Have the host run it")
	w.see("[data-part=Outcome]", "42")
	w.stepTo("Turn 2: Claim to be done")
	w.see("[data-part=Verdict]", "accepted")
}
