package consoletest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"

	fake "github.com/halter-run/halter/tools/fakeprovider"
)

const noForcePush = `
[[hooks]]
name = "no-force-push"
on = "before_tool"
when = 'tool == "shell" && args.command.contains("--force")'
action = "deny"
reason = "History is shared."
`

func TestFromTheFormToApplyAndUndo(t *testing.T) {
	root := fake.ByTurn(
		calling("spawn", fields{"task": "Find where the greeting is set"}),
		calling("shell", fields{"command": "git push --force"}),
		fake.Text("It is fixed."),
		calling("edit_file", fields{"path": "greeting.txt", "old": "helo", "new": "hello"}),
		fake.Text("The greeting is now spelled correctly."),
	)
	w := newWorld(t, func(r *fake.Request) fake.Reply {
		if r.Last().Text == "Find where the greeting is set" {
			return fake.Text("In greeting.txt.")
		}
		return root(r)
	})
	w.Configure(noForcePush)
	w.Write("greeting.txt", "helo\n-- the team\n")
	w.open().do(chromedp.KeyEvent("n"))
	w.fill("task", "Fix the greeting")
	w.fill("check", "grep hello greeting.txt")
	w.fill("protect", "*.{go,md},Makefile")
	w.fill("review", " ")
	w.screenshot("new")
	w.press("Start run")

	w.see("#answer", "spelled correctly")
	w.see(".row", "Run completed")
	w.see(".finding", "no-force-push at before_tool: History is shared.")
	w.see("#evidence .met", "grep hello greeting.txt")
	w.see("#evidence .met", "*.{go,md}, Makefile")
	w.see("#evidence .finding", "check_failed")
	w.see(".children", "Find where the greeting is set")
	w.see(".diff .added", "+hello")
	w.screenshot("run")
	w.do(chromedp.EmulateViewport(390, 800))
	w.screenshot("run-narrow")
	assert.True(t, call[bool](w.page, `() => document.documentElement.scrollWidth <= innerWidth`), "it fits a phone")
	assert.Equal(t, 5, w.count(".turn"))
	w.keys("[type=checkbox]", "", " ")
	assert.Equal(t, 1, w.count(".turn"), "only the refused call is a problem")

	w.press("Apply")
	w.see(".row, h2", "Changes applied")
	assert.Contains(t, w.Read("greeting.txt"), "hello")
	w.press("Undo")
	w.see("h2", "Changes undone")
	assert.Contains(t, w.Read("greeting.txt"), "helo")

	w.press("Find where the greeting is set")
	w.see("#answer", "In greeting.txt.")
	assert.NotContains(t, w.see("#evidence", "accepted"), "grep", "the check was not run on the subagent's claim")
	w.press("Runs")
	w.see("td", "completed")
	w.screenshot("runs")
}

func TestSteeringCancellingAndDiscarding(t *testing.T) {
	steered := make(chan struct{})
	first := calling("write_file", fields{"path": "draft.txt", "content": "draft\n"})
	first.Text, first.Hold = "Drafting it", steered
	w := newWorld(t, fake.ByTurn(first, fake.Reply{Text: "Still thinking", Hold: make(chan struct{})})).open()
	w.press("New run")
	w.fill("task", "Write a draft")
	w.fill("dir", "missing")
	w.press("Start run")
	w.see(".problem", "missing")
	w.fill("dir", strings.Repeat(kb.Backspace, len("missing"))+kb.Enter)

	w.see(".turn", "Drafting it")
	w.fill("text", "Keep it short"+kb.Enter)
	w.see(".steering", "Sent")
	close(steered)
	assert.Contains(t, w.told(2), "Keep it short")
	w.see(".turn", "Still thinking")
	assert.Equal(t, "Drafting it", w.see(".turn .said", ""), "streamed text is shown once")
	w.screenshot("live")

	w.press("Cancel")
	w.press("Cancel run")
	w.see(".below", "cancelled")
	w.press("Discard")
	w.press("Discard changes")
	w.see("h2", "Changes discarded")
	assert.NotContains(t, w.Snapshot(), "draft.txt")

	w.press("Continue thread")
	w.fill("task", "Start over")
	w.press("Start run")
	assert.Contains(t, w.told(3), "Start over")
	assert.Contains(t, string(w.model.Requests()[2].Body), "Write a draft")
}

func TestPagingThroughRuns(t *testing.T) {
	w := newWorld(t, fake.ByTurn(done)).open()
	for i := range 51 {
		w.start(fields{"task": fmt.Sprintf("Task %d.", i), "no_workspace": true})
	}
	w.see(".task", "Task 50.")
	w.press("Older")
	w.see("button", "Newer")
	w.see(".task", "Task 0.")
	assert.Equal(t, 1, w.count(".task"))
	w.press("Newer")
	w.see(".task", "Task 50.")
}

func TestWhatIsMissingIsSaid(t *testing.T) {
	w := newWorld(t, nil).open()
	w.do(chromedp.Navigate(w.server.URL + "/#/runs/nothing"))
	w.see(".problem", "not found")
	w.press("Proposals")
	w.see(".empty", "No loop is registered")
	w.server.Kill()
	w.see("#trouble", "The server does not answer")
}

func TestOpeningARunOfTenThousandTurns(t *testing.T) {
	const turns = 10_000
	w := newWorld(t, nil)
	var script, lines strings.Builder
	for i := 1; i < turns; i++ {
		fmt.Fprintf(&lines, "line %d\n", i)
		fmt.Fprintf(&script, `{"calls": [{"tool": "read_file", "arguments": {"path": "lines.txt", "offset": %d, "limit": 1}}]}`+"\n", i)
	}
	w.Write("lines.txt", lines.String())
	w.Write("long.jsonl", script.String()+`{"text": "All read."}`)
	w.Run("run", "--model", "script/long.jsonl", "--max-turns", fmt.Sprint(turns), "Read every line").Exited(0)

	w.open().see(".task", "Read every line")
	now := func() float64 { return call[float64](w.page, `() => performance.now()`) }
	began := now()
	w.press("Read every line")
	w.see(".turn", "Turn 1")
	shown := now()
	w.see("#extent", "10,000 turns")
	longest := call[float64](w.page, `(since) => {
		const observer = new PerformanceObserver(() => {});
		observer.observe({type: "longtask", buffered: true});
		return Math.max(0, ...observer.takeRecords().filter((task) => task.startTime > since).map((task) => task.duration));
	}`, began)
	t.Logf("first turns after %.0f ms, all read after %.0f ms, longest task %.0f ms", shown-began, now()-began, longest)
	assert.Less(t, w.count("*"), 3000, "the page does not grow with the run")
	w.screenshot("long")

	w.press("Last")
	w.see(".turn", "Turn 10,000")
	w.press("Step through")
	w.press("Run to the end")
	w.press("Back")
	w.see("#step", "Turn 10,000: Claim to be done")
	assert.Less(t, w.count("*"), 3000)
}
