package main

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	enter = "\r"
	up    = "\x1b[A"
)

// chatting starts a chat in which commands run without a jail, and so ask unless they are allowed.
func (u *user) chatting(flags ...string) *terminal {
	return u.atTerminal(append([]string{"chat", "--isolation", "none"}, flags...)...).expect("/help")
}

// idle waits until no turn is under way, which is when the status starts with the cost.
func (t *terminal) idle() *terminal {
	t.Helper()
	return t.expect("\n\x1b[2m$")
}

func (t *terminal) leaves() string {
	t.Helper()
	return t.idle().press(ctrlD).exits(0)
}

type listedRun struct{ ID, Thread, Status, Title string }

func (u *user) runs() (newestFirst []listedRun) {
	require.NoError(u, json.Unmarshal([]byte(u.output("list", "--json")), &newestFirst))
	return newestFirst
}

// holding returns a reply with a command that lasts until release.
func holding(t *testing.T) (reply string, release func()) {
	flag := filepath.Join(t.TempDir(), "released")
	return shell("until test -e " + flag + "; do sleep 0.05; done"), func() { require.NoError(t, os.WriteFile(flag, nil, 0o600)) }
}

func TestAChatIsOneThreadWithStyledRepliesAndACost(t *testing.T) {
	u := newUser(t, `{"text": "It is **fixed**."}`)
	screen := u.chatting().
		press("frst\x02\x02\x02i" + enter).expect("It is \x1b[1mfixed\x1b[0m.").idle().
		press("\x1b[200~two\r\nlines\x1b[201~" + enter).expect("> two\r\n> lines").expect("fixed").leaves()

	runs := u.runs()
	require.Len(t, runs, 2)
	assert.Equal(t, "first", runs[1].Title)
	assert.Equal(t, runs[0].Thread, runs[1].Thread)
	assert.Regexp(t, `\$0\.00 · [1-9][\d,]* tokens`, screen)
	assert.Contains(t, screen, "\x1b[?2004l")
	assert.Contains(t, screen, "halter chat --thread "+runs[0].Thread)
}

func TestTypingSteersTheTurn(t *testing.T) {
	held, release := holding(t)
	u := newUser(t, held, done)
	at := u.chatting("--allow-tool", "shell").press("task" + enter).expect("→ shell").press("use tabs" + enter).expect("· sent")
	release()
	at.expect("> use tabs\r\n").expect("All done.").leaves()

	runs := u.runs()
	require.Len(t, runs, 1)
	assert.Contains(t, u.output("show", runs[0].ID), "> use tabs")
}

func TestAChatShowsAnEditAsADiffAndCanUndoIt(t *testing.T) {
	u := newUser(t, `{"calls": [{"tool": "edit_file", "arguments": {"path": "a", "old": "keep\nold", "new": "keep\nnew"}}]}`, shell("echo 1"), shell("echo 2"), done)
	u.write("config.toml", "[[grants]]\naction = \"ask\"\ntool = \"edit_file\"\n")
	path := filepath.Join(u.project, "a")
	require.NoError(t, os.WriteFile(path, []byte("keep\nold\n"), 0o600))
	content := func() string {
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		return string(data)
	}

	at := u.chatting().press("task" + enter).expect("     keep").expect("    -old").expect("    +new").expect(question).press("y" + enter).
		expect("$ echo 1").expect(question).press("a" + enter).expect("1 change applied").idle()
	assert.Equal(t, "keep\nnew\n", content())
	assert.NotContains(t, at.screen, "$ echo 2")
	at.press("/undo" + enter).expect("1 change undone").leaves()
	assert.Equal(t, "keep\nold\n", content())
}

func TestAHalfTypedMessageIsNotTakenForAnAnswer(t *testing.T) {
	held, release := holding(t)
	u := newUser(t, held, shell("echo >ran"), done)
	at := u.chatting().press("task" + enter).expect(question).press("y" + enter).expect("→ shell").press("oka").expect("> oka")
	release()

	at.expect("A question waits").press("y" + enter).expect("next call: okay").expect(question).press("n" + enter).expect("Reason").press(enter).
		expect("All done.").leaves()
	assert.NoFileExists(t, filepath.Join(u.project, "ran"))
}

func TestCtrlCStopsTheTurnAndNotTheChat(t *testing.T) {
	u := newUser(t, shell("sleep 100"), done)
	u.chatting().
		press("one" + enter).expect(question).press(ctrlC).expect("stopped").idle().
		press("two" + enter).expect(question).press("y" + enter).expect("→ shell sleep 100").press(ctrlC).expect("stopped").idle().
		press("never sent" + ctrlC).leaves()

	runs := u.runs()
	require.Len(t, runs, 2)
	assert.Equal(t, []string{"cancelled", "cancelled"}, []string{runs[0].Status, runs[1].Status})
}

func TestAThreadIsPickedUpWhereItWaits(t *testing.T) {
	u := newUser(t, shell("echo >made"), done)
	u.atTerminal("chat", "--continue").exits(2)
	u.chatting().press("make it" + enter).expect(question).press("l" + enter).expect("waiting (Enter").press(ctrlD).exits(0)
	waiting := u.runs()[0]
	elsewhere := u.command("run", "--unattended", "--isolation", "none", "--dir", t.TempDir(), "a later task")
	require.NoError(t, elsewhere.Run())

	u.chatting("--continue").expect("> make it").expect("$ echo >made").expect(question).press("y" + enter).expect("All done.").leaves()
	assert.FileExists(t, filepath.Join(u.project, "made"))

	project := u.project
	u.project = t.TempDir()
	assert.Contains(t, u.chatting("--thread", waiting.Thread).expect("> make it").expect("All done.").leaves(), project)
}

func TestAnInterruptedTurnIsPickedUp(t *testing.T) {
	for name, interrupt := range map[string]func(*terminal){
		"leaving": func(at *terminal) { at.press(ctrlD).exits(0) },
		"SIGTERM": func(at *terminal) {
			require.NoError(at, at.running.Process.Signal(syscall.SIGTERM))
			assert.Contains(at, at.exits(0), "\x1b[?2004l")
		},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, shell("sleep 100"), done)
			interrupt(u.chatting("--allow-tool", "shell").press("task" + enter).expect("→ shell"))
			u.chatting("--continue").expect("All done.").leaves()
			assert.Equal(t, "completed", u.runs()[0].Status)
		})
	}
}

func TestNothingInAChatCanCommandTheTerminal(t *testing.T) {
	const hostile = `a\u001b]0;title\u0007\u009b2J\u202e\rb &#27;[31m &#x9b; [x](&#7;) ` + "`\\u001bc`"
	u := newUser(t, `{"text": "`+hostile+`\n| `+hostile+` |\n~~~`+hostile+`\n`+hostile+`", "calls": [{"tool": "write_file", "arguments": {"path": "a\u001bc", "content": "`+hostile+`"}}]}`,
		shell("printf '"+hostile+"'; false"), done)
	u.env = append(u.env, "NO_COLOR=1")
	u.write("config.toml", "[[grants]]\naction = \"ask\"\ntool = \"write_file\"\n")
	screen := u.chatting().press("\x1b[200~\x1b[2J\x07task\x1b[201~" + enter).expect(question).press("y" + enter).
		expect("$ printf").expect(question).press("y" + enter).expect("applied").expect("\n$").press("/diff" + enter).expect("+a").press(ctrlD).exits(0)
	screen += u.chatting("--continue").expect("applied").press(up + up).expect("task").press(ctrlC + ctrlD).exits(0)

	assert.Contains(t, screen, `\u001b]0;title`)
	editorsOwn := regexp.MustCompile(`\r(\x1b\[\d+A)?\x1b\[\d+C(\x1b\[J\r\x1b\[K)?|\r\n|\x1b\[\?2004[hl]`)
	assert.NotRegexp(t, `[\x1b\x07\r\x{9b}\x{202e}]`, editorsOwn.ReplaceAllString(screen, ""))
}

func TestHistoryLastsAndHoldsNoSecret(t *testing.T) {
	const key = "sk-0123456789abcdef"
	u := newUser(t, done)
	u.env = append(u.env, "OPENAI_API_KEY="+key)
	u.chatting().press("try " + key + enter).expect("All done.").leaves()

	path := filepath.Join(u.home, "chat-history.json")
	saved, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.JSONEq(t, `["try [redacted]"]`, string(saved))
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())

	u.chatting().press(up + " again" + enter).expect("All done.").leaves()
	assert.Equal(t, "try [redacted] again", u.runs()[0].Title)
}

func TestPipedInputIsAMessageALine(t *testing.T) {
	u := newUser(t, `{"text": "**Raw**"}`)
	command := u.command("chat")
	var progress strings.Builder
	command.Stdin, command.Stderr = strings.NewReader("\ufeffone\r\n\r\n/two"), &progress
	answers, err := command.Output()
	require.NoError(t, err)

	assert.Equal(t, "**Raw**\n**Raw**\n", string(answers))
	assert.NotContains(t, progress.String(), "\x1b")
	runs := u.runs()
	assert.Equal(t, []string{"/two", "one", runs[0].Thread}, []string{runs[0].Title, runs[1].Title, runs[1].Thread})
}

func TestCompletionsKnowRunsGatesModelsAndLoops(t *testing.T) {
	u := newUser(t, shell("true"), done)
	command := u.command("chat", "--isolation", "none", "--thread", "$(hostile)")
	command.Stdin, command.Stderr = strings.NewReader("first\nnever sent\n"), io.Discard
	require.Error(t, command.Run())
	assert.Equal(t, 3, command.ProcessState.ExitCode())
	require.Len(t, u.runs(), 1)

	offers := func(words ...string) string { return u.output(append([]string{"__complete"}, words...)...) }
	assert.Contains(t, offers("resume", ""), u.runs()[0].ID+"\twaiting: first\n")
	assert.Regexp(t, `\A\w+\tshell true\n`, offers("approve", ""))
	assert.Contains(t, offers("chat", "--model", "anthropic/"), "anthropic/claude")
	assert.Contains(t, offers("run", "--loop", "rev"), "revise\t")
	assert.NotContains(t, offers("chat", "--thread", ""), "hostile")
	for _, shell := range []string{"bash", "zsh", "fish"} {
		assert.Contains(t, u.output("completion", shell), "__complete")
	}
}
