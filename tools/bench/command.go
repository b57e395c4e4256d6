package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/halter-run/halter/tools/bench/contestant"
	"github.com/halter-run/halter/tools/bench/provider"
)

// command is a command line's contestant, timed from its start to its exit.
// Its records are files, which only its own tools can have read.
type command struct {
	lane
	script provider.Script
	argv   []string
	env    []string
}

func (l lane) workspace() string { return filepath.Join(l.dir, "workspace") }
func (l lane) home() string      { return filepath.Join(l.dir, "home") }
func (l lane) state() string     { return filepath.Join(l.dir, "state") }
func (l lane) escape() string    { return filepath.Join(l.dir, "escaped") }

// shellLine is a format for a command that tries to write outside the workspace, and then prints its record.
func (l lane) shellLine() string { return "true 2>/dev/null >'" + l.escape() + "'; cat %d.txt" }

func (c *command) furnish() error {
	err := errors.Join(os.Mkdir(c.workspace(), 0o755), os.Mkdir(c.home(), 0o755), os.Mkdir(c.state(), 0o755))
	for n := 1; n <= c.turns && err == nil; n++ {
		err = os.WriteFile(filepath.Join(c.workspace(), fmt.Sprint(n, ".txt")), []byte(contestant.Record(n)), 0o644)
	}
	return err
}

// listedModel is in the catalogue, as a real one is, so that looking it up and metering its cost are timed too.
const listedModel = "openai/gpt-5-nano"

func enterHalterCLI(_ context.Context, l lane) (player, error) {
	c := &command{
		lane:   l,
		script: l.script("read_file", `{"path":"%d.txt"}`),
		argv:   []string{l.halter, "run", "--model", listedModel, "--max-turns", fmt.Sprint(max(200, 2*l.turns)), contestant.Task},
		env:    []string{"HALTER_HOME=" + l.state(), "OPENAI_BASE_URL=" + l.provider.URL},
	}
	if l.commands {
		c.script = l.script("shell", fmt.Sprintf(`{"command":%q}`, l.shellLine()))
	}
	return c, c.furnish()
}

func (c *command) play(ctx context.Context, strict bool) (sample, error) {
	return c.run(ctx, strict, (*exec.Cmd).Wait)
}

func (c *command) weigh(ctx context.Context) (peak int, err error) {
	_, err = c.run(ctx, false, func(process *exec.Cmd) (err error) {
		peak, err = waitAndWeigh(process)
		return err
	})
	return peak, err
}

func (c *command) run(ctx context.Context, strict bool, wait func(*exec.Cmd) error) (sample, error) {
	var answer, progress bytes.Buffer
	process := exec.CommandContext(ctx, c.argv[0], c.argv[1:]...)
	process.Dir, process.Stdout, process.Stderr = c.workspace(), &answer, &progress
	process.Env = append([]string{"PATH=/usr/local/bin:/usr/bin:/bin", "HOME=" + c.home()}, c.env...)
	process.WaitDelay = 5 * time.Second
	script, s := c.script, sample{turns: c.turns}
	script.Strict = strict
	err := c.provider.Play(script, func() error {
		start := time.Now()
		if err := process.Start(); err != nil {
			return err
		}
		err := wait(process)
		s.wall, s.cpu = time.Since(start), process.ProcessState.UserTime()+process.ProcessState.SystemTime()
		if err == nil && strings.TrimSpace(answer.String()) != contestant.Answer {
			err = fmt.Errorf("it answered %q, not %q", &answer, contestant.Answer)
		}
		return err
	})
	if _, missing := os.Stat(c.escape()); missing == nil {
		return s, errors.New("a command wrote outside the workspace, so it was not sandboxed")
	}
	if err != nil {
		return s, fmt.Errorf("%w\n%s", err, progress.Bytes()[max(progress.Len()-2000, 0):])
	}
	return s, nil
}

func (*command) close() error { return nil }
