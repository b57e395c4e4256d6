package consoletest

import (
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"

	fake "github.com/halter-run/halter/tools/fakeprovider"
)

func TestApprovingOneCallAndDenyingAnother(t *testing.T) {
	w := newWorld(t, fake.ByTurn(
		calling("write_file", fields{"path": "notes.txt", "content": "Release 1.4\n\n\tShip on Tuesday.\n"}),
		calling("write_file", fields{"path": "deploy.txt", "content": "now"}),
		done,
	))
	w.Configure(askToWrite)
	w.open().press("Inbox")
	w.see(".empty", "Nothing is waiting")

	w.start(fields{"task": "Write the release notes"})
	w.see("#waiting", "1")
	assert.Equal(t, "Release 1.4\n\n\tShip on Tuesday.\n", w.see(".gate .exact", "Release"))
	w.screenshot("inbox")
	assert.NoFileExists(t, filepath.Join(w.Workspace, "notes.txt"))
	w.press("Approve once")

	w.see(".gate", "deploy.txt")
	assert.Contains(t, w.see(".gate:first-child", "approved"), "notes.txt", "the next call does not take the place of the answered one")
	w.fill("reason", "Not on a Friday"+kb.Enter)
	assert.Contains(t, w.told(3), "Not on a Friday")

	w.press("Write the release notes")
	w.see("#answer", "Done.")
	w.see(".call", "refused")
	assert.Contains(t, w.Read("notes.txt"), "Ship on Tuesday.")
	assert.NoFileExists(t, filepath.Join(w.Workspace, "deploy.txt"))
}

func TestRaisingABudget(t *testing.T) {
	w := newWorld(t, fake.ByTurn(done)).open()
	w.start(fields{"task": "Go.", "max_tokens": 1})
	w.press("Inbox")
	w.see(".gate", "Out of budget")
	w.fill("max_tokens", "1000000"+kb.Enter)
	w.see(".gate", "resumed")
	w.press("Go.")
	w.see("#answer", "Done.")
}

func TestHostileTextStaysText(t *testing.T) {
	const markup = `<img src=x onerror="window.ran=1"><script>window.ran=1</script>`
	disguised := "echo safe \u202e; fr- mr\u202c\u200b\u200b\x1b[2K\rp\u0430ypal\u00a0\U000e0041 " + markup
	writes := calling("write_file", fields{"path": "<b>.txt", "content": disguised + "\n"})
	writes.Text = markup
	w := newWorld(t, fake.ByTurn(writes, calling("read_file", fields{"path": "<b>.txt"}), fake.Text(markup)))
	w.Configure(askToWrite)
	w.open().start(fields{"task": markup})
	const shown = "echo safe U+202E; fr- mrU+202CU+200B ×2U+001B[2KU+000Dp\u0430ypalU+00A0U+E0041 " + markup
	staysText := func() {
		assert.Zero(t, w.count("main img, main script, main b"))
		assert.False(t, call[bool](w.page, `() => "ran" in window`))
	}

	w.see(".task", markup)
	staysText()
	w.press(markup)
	assert.Equal(t, shown+"\n", w.see(".gate .exact", "echo safe"))
	assert.Equal(t, "\u0430", w.see(".gate .not-ascii", ""), "a Cyrillic letter is marked")
	w.screenshot("hostile")
	staysText()

	w.press("Approve once")
	w.see("#answer", markup)
	w.see(".diff .added", shown)
	w.see(".row", "Run completed")
	w.press("read_file")
	w.see(".details .output", markup)
	staysText()

	w.press("Step through")
	w.see("[data-part=Task]", markup)
	staysText()
	assert.True(t, call[bool](w.page, `async () => {
		const { callArguments } = await import("/console/calls.js");
		return callArguments({arguments: '{"account": 9007199254740993}'}).textContent.endsWith("9007199254740993");
	}`), "a number is not rounded")
}
