package main

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// user has a home, a project and a scripted model.
type user struct {
	*testing.T
	home, project string
	env           []string
}

func newUser(t *testing.T, replies ...string) *user {
	t.Parallel()
	u := &user{T: t, home: t.TempDir(), project: t.TempDir()}
	u.env = []string{"PATH=" + os.Getenv("PATH"), "HALTER_HOME=" + u.home, "HALTER_MODEL=script/" + u.write("replies.jsonl", strings.Join(replies, "\n"))}
	return u
}

func (u *user) write(name, text string) string {
	path := filepath.Join(u.home, name)
	require.NoError(u, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (u *user) command(args ...string) *exec.Cmd {
	command := exec.CommandContext(u.Context(), "halter", args...)
	command.Dir, command.Env = u.project, u.env
	return command
}

func (u *user) output(args ...string) string {
	output, err := u.command(args...).Output()
	require.NoError(u, err)
	return string(output)
}

// terminal is a command on a pseudo-terminal.
type terminal struct {
	*user
	running *exec.Cmd
	pty     *os.File
	screen  string
	seen    int
}

func (u *user) atTerminal(args ...string) *terminal {
	t := &terminal{user: u, running: u.command(args...)}
	var err error
	t.pty, err = pty.Start(t.running)
	require.NoError(u, err)
	stuck := time.AfterFunc(time.Minute, func() { _ = t.running.Process.Kill() })
	u.Cleanup(func() { stuck.Stop(); _ = t.pty.Close() })
	return t
}

// expect reads on until text appears.
func (t *terminal) expect(text string) *terminal {
	t.Helper()
	for buffer := make([]byte, 4096); !strings.Contains(t.screen[t.seen:], text); {
		n, err := t.pty.Read(buffer)
		require.NoError(t, err, "waiting for %q after:\n%s", text, t.screen)
		t.screen += string(buffer[:n])
	}
	t.seen += strings.Index(t.screen[t.seen:], text) + len(text)
	return t
}

func (t *terminal) press(keys string) *terminal {
	_, err := t.pty.WriteString(keys)
	require.NoError(t, err)
	return t
}

// exits returns all that was shown.
func (t *terminal) exits(status int) string {
	t.Helper()
	rest, _ := io.ReadAll(t.pty) // it ends in an error when the other side closes
	t.screen += string(rest)
	_ = t.running.Wait()
	require.Equal(t, status, t.running.ProcessState.ExitCode(), t.screen)
	return t.screen
}

func shell(command string) string {
	return `{"calls": [{"tool": "shell", "arguments": {"command": "` + command + `"}}]}`
}

const (
	done     = `{"text": "All done."}`
	question = "Allow it? "
	ctrlC    = "\x03"
	ctrlD    = "\x04"
)

// With no isolation every command asks, on any machine.
var unconfined = []string{"run", "--isolation", "none", "task"}

func TestApprovingOnceAsksAgainAndDenyingGivesAReason(t *testing.T) {
	u := newUser(t, shell("echo >first"), shell("echo >second"), done)
	screen := u.atTerminal(unconfined...).
		expect("$ echo >first").expect(question).press("\n").expect(question).press("y\n").
		expect("$ echo >second").expect(question).press("n\n").expect("Reason").press("one is enough\n").
		expect("Their reason: one is enough").exits(0)

	assert.Equal(t, 1, strings.Count(screen, "All done."))
	assert.FileExists(t, filepath.Join(u.project, "first"))
	assert.NoFileExists(t, filepath.Join(u.project, "second"))
}

func TestAlwaysCoversThisRunAndLaterOnes(t *testing.T) {
	u := newUser(t, shell("echo 1"), shell("echo 2"), done)
	screen := u.atTerminal(unconfined...).expect(`always: add "allow shell"`).expect(question).press("a\n").exits(0)

	assert.Equal(t, 1, strings.Count(screen, question))
	assert.Equal(t, "All done.\n", u.output(unconfined...))
}

func TestAlwaysIsNotOfferedWhereNoGrantWouldHelp(t *testing.T) {
	for name, config := range map[string]string{
		"rule": "[[grants]]\naction = \"ask\"\ntool = \"shell\"\n",
		"hook": "[[hooks]]\nname = \"careful\"\non = \"before_tool\"\nwhen = 'tool == \"shell\"'\naction = \"ask\"\nreason = \"look first\"\n",
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, shell("true"), done)
			path := u.write("config.toml", config)
			screen := u.atTerminal(unconfined...).expect(question).press("a\n").expect(question).press("y\n").exits(0)

			assert.NotContains(t, screen, "always:")
			after, err := os.ReadFile(path)
			require.NoError(t, err)
			assert.Equal(t, config, string(after))
		})
	}
}

func TestAQuestionCanBeLeftOrCancelled(t *testing.T) {
	u := newUser(t, shell("true"), done)
	assert.Contains(t, u.atTerminal(unconfined...).expect(question).press("l\n").exits(3), "halter approve")
	assert.Contains(t, u.atTerminal(unconfined...).expect(question).press(ctrlD).exits(3), "halter approve")
	u.atTerminal(unconfined...).expect(question).press(ctrlC).exits(130)
	assert.Regexp(t, `(?s)cancelled.*waiting.*waiting`, u.output("list"))
}

func TestCtrlCCancelsARunningCommand(t *testing.T) {
	u := newUser(t, shell("sleep 100"), done)
	u.atTerminal(append(unconfined, "--allow-tool", "shell")...).expect("→ shell sleep 100").press(ctrlC).exits(130)
	assert.Contains(t, u.output("list"), "cancelled")
}

func TestSignalsWorkWhileNobodyReadsTheProgress(t *testing.T) {
	u := newUser(t, `{"text": "`+strings.Repeat("word ", 1<<18)+`", "calls": [{"tool": "shell", "arguments": {"command": "sleep 100"}}]}`, done)
	command := u.command(append(unconfined, "--allow-tool", "shell")...)
	progress, err := command.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, command.Start())
	_, err = io.ReadFull(progress, make([]byte, 100))
	require.NoError(t, err)

	require.NoError(t, command.Process.Signal(os.Interrupt))
	require.Eventually(t, func() bool { return strings.Contains(u.output("list"), "cancelled") }, time.Minute, 10*time.Millisecond)
	go func() {
		for command.Process.Signal(os.Interrupt) == nil {
			time.Sleep(50 * time.Millisecond)
		}
	}()
	_ = command.Wait()
	assert.Equal(t, 130, command.ProcessState.ExitCode())
}

func TestSIGTERMLeavesTheRunResumable(t *testing.T) {
	u := newUser(t, shell("sleep 100"), done)
	at := u.atTerminal(append(unconfined, "--allow-tool", "shell", "--json")...).expect("→ shell sleep 100")
	require.NoError(t, at.running.Process.Signal(syscall.SIGTERM))
	screen := at.exits(3)

	id := regexp.MustCompile(`halter resume (\w+)`).FindStringSubmatch(screen)
	require.NotNil(t, id, screen)
	assert.Contains(t, screen, `"id": "`+id[1])
	assert.Equal(t, "All done.\n", u.output("resume", id[1]))
}

func TestTextCannotCommandTheTerminal(t *testing.T) {
	const hostile = `a\u001b]0;title\u0007\u009b2J\u202e\rb`
	u := newUser(t, `{"text": "`+hostile+`", "calls": [{"tool": "write_file", "arguments": {"path": "`+hostile+`", "content": "`+hostile+`"}}]}`, `{"text": "`+hostile+`"}`)
	u.env = append(u.env, "NO_COLOR=1")
	u.write("config.toml", "[[grants]]\naction = \"ask\"\ntool = \"write_file\"\n")
	screen := u.atTerminal("run", "\x1b[2Jtask").expect(question).press("y\n").exits(0)

	var runs []struct{ ID, Answer string }
	require.NoError(t, json.Unmarshal([]byte(u.output("list", "--json")), &runs))
	id := runs[0].ID
	for _, args := range [][]string{{"list"}, {"show", id}, {"show", "--json", id}, {"resume", id}, {"why", id}, {"diff", id}, {"undo", id}} {
		screen += u.atTerminal(args...).exits(0)
	}
	assert.NotRegexp(t, `[\x1b\x07\x{9b}\x{202e}]|\r[^\n]`, screen)

	const exact = "a\x1b]0;title\x07\u009b2J\u202e\rb"
	assert.Equal(t, exact, runs[0].Answer)
	assert.Equal(t, exact+"\n", u.output("resume", id), "a pipe gets the answer as it is")
}

func TestColourIsOnlyForTerminals(t *testing.T) {
	u := newUser(t, done)
	assert.Contains(t, u.atTerminal("run", "task").exits(0), "\x1b[")
	piped, err := u.command("run", "task").CombinedOutput()
	require.NoError(t, err)
	assert.NotContains(t, string(piped), "\x1b")
}

func TestClosedPipesDoNotStopARun(t *testing.T) {
	u := newUser(t, `{"text": "Writing.", "calls": [{"tool": "write_file", "arguments": {"path": "file", "content": ""}}]}`, done)
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	require.NoError(t, reader.Close())
	defer writer.Close()
	command := u.command("run", "task")
	command.Stdout, command.Stderr = writer, writer

	require.NoError(t, command.Run())
	assert.FileExists(t, filepath.Join(u.project, "file"))
}

func TestTrustAsksAtATerminal(t *testing.T) {
	u := newUser(t)
	require.NoError(t, os.WriteFile(filepath.Join(u.project, "halter.toml"), []byte("max_turns = 999\n"), 0o600))
	u.atTerminal("trust").expect("max_turns = 999").expect("[y/N]").press("\n").exits(1)
	assert.Contains(t, u.output("trust", "--dry-run"), "is not trusted")
	u.atTerminal("trust").expect("[y/N]").press("y\n").exits(0)
	assert.Contains(t, u.output("trust", "--dry-run"), "is trusted")
}

func TestATypedSecretIsNotEchoed(t *testing.T) {
	u := newUser(t)
	screen := u.atTerminal("secret", "set", "TOKEN").expect("(hidden): ").press("s3cr3t-s3cr3x\x7ft\r").exits(0)
	assert.NotContains(t, screen, "s3cr3t")
	assert.Contains(t, u.output("secret", "list"), "TOKEN")
}

func TestAWrongKeyGivesTheFixAndStillARunObject(t *testing.T) {
	u := newUser(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"error": {"message": "bad key"}}`, http.StatusUnauthorized)
	}))
	defer server.Close()
	u.env = append(u.env, "HALTER_MODEL=", "ANTHROPIC_BASE_URL="+server.URL, "ANTHROPIC_API_KEY=wrong-wrong-wrong")
	var progress strings.Builder
	command := u.command("run", "--json", "task")
	command.Stderr = &progress
	output, _ := command.Output()

	assert.Equal(t, 1, command.ProcessState.ExitCode())
	assert.Contains(t, string(output), `"kind":"provider_rejected"`)
	assert.Regexp(t, `\Arun \w+\nusing anthropic/\S+, the default.*\nfailed .*bad key.*ANTHROPIC_API_KEY.*\n\z`, progress.String())
	assert.Contains(t, u.atTerminal("doctor").exits(1), "ANTHROPIC_API_KEY")
}
