package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	halter "github.com/halter-run/halter/app"
)

func init() { register((*console).chatCommand) }

// chat is a conversation: a thread, with a run for each message.
type chat struct {
	*console
	host    *host
	signals context.Context
	// request is the next run's, but for its task.
	request halter.Request
	// runs are the thread's, oldest first.
	runs []halter.Run
}

func (c *console) chatCommand() *cobra.Command {
	var flags requestFlags
	var latest bool
	command := &cobra.Command{
		Use: "chat [flags]", Short: "Work with an agent, a message at a time", GroupID: groupRuns, Args: takes(),
		Long: `Work with an agent, a message at a time. Each message is a run, with these flags, in one thread.
Type while it works to steer it. Piped input is a message a line.`,
		Example: "  halter chat --check \"go test ./...\"\n  halter chat --continue",
		RunE: func(*cobra.Command, []string) error {
			request, err := flags.request("")
			if err != nil {
				return err
			}
			ch := &chat{console: c, request: request}
			if err := ch.findThread(latest, flags.given("dir")); err != nil {
				return err
			}
			if ch.host, err = c.open(request.Workspace.Dir); err != nil {
				return err
			}
			defer ch.host.Close()
			ch.signals = catchSignals()
			if c.interactive() && c.out.terminal && !c.json && os.Getenv("TERM") != "dumb" {
				return ch.atTerminal()
			}
			return ch.byLines()
		},
	}
	command.Flags().BoolVarP(&latest, "continue", "c", false, "pick up this folder's latest thread")
	flags.addTo(command)
	command.MarkFlagsMutuallyExclusive("continue", "thread")
	return command
}

// findThread reads the thread to pick up, if any, and takes its folder unless one was named.
func (ch *chat) findThread(latest, dirGiven bool) error {
	if !latest && ch.request.Thread == "" {
		return nil
	}
	h, err := ch.openStore()
	if err != nil {
		return err
	}
	defer h.Close()
	workspace := ch.request.Workspace
	if latest {
		if ch.request.Thread, err = latestThread(h, workspace.Dir); err != nil {
			return err
		}
	}
	if ch.runs, err = h.Thread(ch.request.Thread); err != nil {
		return err
	}
	switch last := ch.last(); {
	case !dirGiven:
		workspace.Dir = cmp.Or(last.Dir, workspace.Dir)
	case ch.unfinished() && !sameFolder(last.Dir, workspace.Dir):
		return usagef("run %s of this thread is unfinished in another folder: leave --dir out, or cancel it", last.ID)
	}
	return nil
}

func latestThread(h *host, dir string) (string, error) {
	for run, err := range h.Runs(halter.ListOptions{Scope: new("")}) {
		if err != nil || sameFolder(run.Dir, dir) {
			return run.Thread, err
		}
	}
	return "", usagef("this folder has no thread to continue; `halter chat` starts one")
}

func sameFolder(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func (ch *chat) last() (run halter.Run) {
	if len(ch.runs) > 0 {
		run = ch.runs[len(ch.runs)-1]
	}
	return run
}

func (ch *chat) unfinished() bool { return len(ch.runs) > 0 && !ch.last().Status.Final() }

// start makes a message the thread's next run. Only the first one has the attachments.
func (ch *chat) start(message string) (halter.Run, error) {
	ch.request.Task = message
	run, err := ch.host.Start(ch.request)
	if err == nil {
		ch.request.Thread, ch.request.Attachments, ch.runs = run.Thread, nil, append(ch.runs, run)
	}
	return run, err
}

// byLines takes a message a line, prints as run does, and stops at the first run that does not complete.
func (ch *chat) byLines() error {
	if ch.unfinished() {
		if err := ch.resume(ch.host, ch.last().ID, ch.request.Limits); err != nil {
			return err
		}
	}
	for {
		if ch.interactive() {
			ch.err.write(bold, "> ")
		}
		line, err := unlessDone(ch.signals, func() (string, error) { return ch.plainLine("") })
		switch line = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff")); {
		case errors.Is(err, io.EOF), errors.Is(err, errTerminated):
			return nil
		case errors.Is(err, errInterrupted):
			return exitCancelled
		case err != nil:
			return err
		case line == "":
			continue
		}
		run, err := ch.start(line)
		if err != nil {
			return err
		}
		ch.err.say(dim, "run %s, in thread %s", run.ID, run.Thread)
		if err := ch.follow(ch.signals, ch.host, ch.newTimeline(run.ID)); err != nil {
			return err
		}
	}
}
