package mcp

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/halter-run/halter/kernel/secret"
)

const (
	// A server gets this long to leave after its input ends, and then after SIGTERM.
	inputGrace = 200 * time.Millisecond
	termGrace  = 2 * time.Second
	tailSize   = 2 << 10
)

// guardScript leads the server's process group, and kills the group when its
// own input ends, as it does however Halter dies. A parent-death signal would
// miss the children of launchers such as npx, and macOS has none.
const guardScript = `trap '' TERM HUP; read _; kill -s KILL 0`

// startProcess runs an unsandboxed server.
func (c *Client) startProcess() (link, error) {
	guard := exec.Command("/bin/sh", "-c", guardScript)
	guard.Env = []string{}
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := guard.StdinPipe()
	if err == nil {
		err = guard.Start()
	}
	if err != nil {
		return link{}, err
	}
	killGroup := func() {
		lifeline.Close()
		_ = guard.Wait() // it ends by killing itself
	}

	// Not StdoutPipe, which Wait would close with the last answer unread.
	stdout, serverOut, err := os.Pipe()
	if err != nil {
		killGroup()
		return link{}, err
	}
	defer serverOut.Close()
	stderr := newTail(c.options.Secrets)
	server := exec.Command(c.server.Command[0], c.server.Command[1:]...)
	server.Dir, server.Stdout, server.Stderr, server.WaitDelay = c.options.Dir, serverOut, stderr, inputGrace
	server.Env = append(harmless(c.options.Environ), c.ownVariables()...)
	server.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: guard.Process.Pid}
	stdin, err := server.StdinPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		stdout.Close()
		killGroup()
		return link{}, err
	}

	exited, lastWords := make(chan struct{}), ""
	go func() {
		defer close(exited)
		if exit, ok := errors.AsType[*exec.ExitError](server.Wait()); ok && exit.Exited() {
			lastWords = fmt.Sprintf(" (%v)", exit)
		}
		lastWords += stderr.finish()
		lifeline.Close() // its children may hold its output open
	}()
	leaves := func(grace time.Duration) bool {
		select {
		case <-exited:
			return true
		case <-time.After(grace):
			return false
		}
	}
	stop := func() {
		stdin.Close()
		if !leaves(inputGrace) {
			_ = syscall.Kill(-guard.Process.Pid, syscall.SIGTERM) // the guard is unreaped, so the group is still ours
			leaves(termGrace)
		}
		_ = server.Process.Kill() // it may have left the group
		killGroup()
		<-exited
		stdout.Close()
	}
	return link{&sdk.IOTransport{Reader: stdout, Writer: stdin}, stop, func() string { return lastWords }}, nil
}

// harmless keeps the variables that programs need in order to run. The result is never nil, which would mean all.
func harmless(environ []string) []string {
	needed := []string{"HOME", "LANG", "LC_ALL", "LOGNAME", "PATH", "SHELL", "SSL_CERT_DIR", "SSL_CERT_FILE", "TMPDIR", "TZ", "USER"}
	return slices.DeleteFunc(append([]string{}, environ...), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return !slices.Contains(needed, name)
	})
}

// ownVariables are those that the server's definition and secrets give it.
func (c *Client) ownVariables() []string {
	var env []string
	for _, name := range slices.Sorted(maps.Keys(c.server.Env)) {
		env = append(env, name+"="+c.server.Env[name])
	}
	for _, s := range c.options.Secrets {
		env = append(env, s.Name+"="+s.Value)
	}
	return env
}

// tail keeps the end of standard error. It redacts before it cuts, since nobody
// could recognize half a secret afterwards.
type tail struct {
	redacted *secret.Stream
	text     string
}

func newTail(secrets []secret.Secret) *tail {
	var values []string
	for _, s := range secrets {
		values = append(values, s.Value)
	}
	return &tail{redacted: secret.NewRedactor(values).Stream()}
}

func (t *tail) Write(chunk []byte) (int, error) {
	t.text += t.redacted.Write(string(chunk))
	t.text = t.text[max(0, len(t.text)-tailSize):]
	return len(chunk), nil
}

func (t *tail) finish() string {
	text := strings.TrimSpace(strings.ToValidUTF8(t.text+t.redacted.Flush(), ""))
	if text == "" {
		return ""
	}
	return "\nIts standard error ended with:\n" + text
}
