package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/yuin/goldmark/v2/parser"

	halter "github.com/halter-run/halter/app"
	"github.com/halter-run/halter/app/internal/cli/editor"
)

// liveChat is a chat that has the terminal to itself.
type liveChat struct {
	*chat
	history  *inputHistory
	markdown markdown
	replying bool
	// aside prints while a turn is using the console's stream.
	aside stream
	// timeline is the last run's.
	timeline *timeline
	// late is what was entered too late for a turn, and comes next.
	late []editor.Input
}

// runsRecalled is how much of a thread is shown on picking it up.
const runsRecalled = 3

func (ch *chat) atTerminal() (err error) {
	l := &liveChat{chat: ch, history: &inputHistory{ch.host}, markdown: markdown{parser: parser.New(), paint: ch.err.paint}}
	if l.editor, err = editor.Open(os.Stdin, os.Stderr, l.history.read(), printable); err != nil {
		return err
	}
	l.err.sink = l.editor
	l.aside = *l.err
	defer func() {
		l.editor.Close()
		l.err.sink = l.err.file
		if len(l.runs) > 0 {
			l.err.say(dim, "to pick this up:\n  halter chat --thread %s", l.request.Thread)
		}
	}()

	dir, _ := filepath.Abs(l.request.Workspace.Dir)
	l.err.say(bold, "Halter in %s", dir)
	l.err.say(dim, "Type while it works to steer it. Ctrl-C stops a turn; /help has more.")
	l.complain(l.recall())
	for {
		l.editor.SetStatus(l.status(""), false)
		switch input := l.next(); {
		case errors.Is(input.Err, editor.ErrInterrupt):
			l.complain(l.giveUp())
		case input.Err != nil:
			return nil
		default:
			l.complain(l.enter(strings.TrimRight(input.Text, " \t\n")))
		}
	}
}

func (l *liveChat) complain(err error) {
	if err != nil {
		l.err.say(red, "%v", err)
	}
}

func (l *liveChat) next() (input editor.Input) {
	if len(l.late) > 0 && l.signals.Err() == nil {
		input, l.late = l.late[0], l.late[1:]
		return input
	}
	select {
	case input = <-l.editor.Inputs:
		l.remember(input.Text)
		return input
	case <-l.signals.Done():
		return editor.Input{Err: io.EOF}
	}
}

func (l *liveChat) remember(text string) {
	if err := l.history.add(text); err != nil {
		l.aside.say(yellow, "the history was not saved: %v", err)
	}
}

// recall shows the end of a thread that is picked up, and goes on with its last run if that is unfinished.
func (l *liveChat) recall() error {
	skipped := max(len(l.runs)-runsRecalled, 0)
	if skipped > 0 {
		l.err.say(dim, "· %s not shown", english.Plural(skipped, "earlier turn", ""))
	}
	for _, run := range l.runs[skipped:] {
		l.begin(run)
		if err := l.timeline.catchUp(l.host); err != nil {
			return err
		}
		if run.Status.Final() {
			l.conclude(run)
		}
	}
	if l.unfinished() {
		return l.goOn()
	}
	return nil
}

func (l *liveChat) begin(run halter.Run) {
	l.timeline = l.newTimeline(run.ID)
	l.timeline.prose, l.timeline.showTask = l, true
	l.err.say(plain, "")
}

// enter acts on what was typed between turns.
func (l *liveChat) enter(text string) error {
	if isSlashCommand(text) {
		return l.command(text)
	}
	if l.unfinished() {
		if text == "" {
			return l.goOn()
		}
		if err := l.host.Steer(l.last().ID, text); !errors.Is(err, halter.ErrConflict) { // unless it was finished elsewhere
			if err != nil {
				return err
			}
			return l.goOn()
		}
	}
	if text == "" {
		return nil
	}
	run, err := l.start(text)
	if err != nil {
		return err
	}
	l.begin(run)
	return l.turn()
}

// goOn resumes the last run, or only watches it if another process is driving it.
func (l *liveChat) goOn() error {
	if err := l.host.Resume(l.last().ID, l.request.Limits); err != nil && !errors.Is(err, halter.ErrConflict) {
		return err
	}
	return l.turn()
}

// giveUp is Ctrl-C between turns.
func (l *liveChat) giveUp() error {
	if !l.unfinished() {
		l.err.say(dim, "Ctrl-D leaves")
		return nil
	}
	run, err := l.host.Cancel(l.signals, l.last().ID)
	if err == nil {
		l.runs[len(l.runs)-1] = run
		l.conclude(run)
	}
	return err
}

// turn shows the last run until it ends or waits, and passes on to it what is typed meanwhile.
func (l *liveChat) turn() error {
	ctx, stop := context.WithCancelCause(l.signals)
	defer stop(nil)
	var run halter.Run
	over := make(chan error)
	go func() {
		var err error
		run, err = l.attend(ctx, l.host, l.timeline)
		over <- err
	}()
	began, tick := time.Now(), time.NewTicker(time.Second/4)
	defer tick.Stop()
	for {
		l.host.steady(func() {
			if now, err := l.host.Get(l.last().ID); err == nil {
				l.runs[len(l.runs)-1] = now
			}
		})
		doing := fmt.Sprintf("working %s (Ctrl-C stops)", time.Since(began).Truncate(time.Second))
		if ctx.Err() != nil {
			doing = "stopping"
		}
		l.editor.SetStatus(l.status(doing), true)

		select {
		case <-tick.C:
		case input := <-l.editor.Inputs:
			switch {
			case errors.Is(input.Err, editor.ErrInterrupt):
				stop(errInterrupted)
			case input.Err != nil, input.Text == "/exit":
				l.late = []editor.Input{{Err: io.EOF}}
				stop(errTerminated)
			case strings.TrimSpace(input.Text) != "":
				l.host.steady(func() { l.steer(input, ctx.Err() != nil) })
			}
		case err := <-over:
			l.endReply()
			if err == nil {
				l.runs[len(l.runs)-1] = run
				l.conclude(run)
			}
			return err
		}
	}
}

func (l *liveChat) steer(input editor.Input, stopping bool) {
	l.remember(input.Text)
	err := halter.ErrConflict
	if !stopping && !isSlashCommand(input.Text) {
		err = l.host.Steer(l.last().ID, input.Text)
	}
	switch {
	case errors.Is(err, halter.ErrConflict), errors.Is(err, halter.ErrClosed):
		l.late = append(l.late, input)
		l.aside.say(dim, "· kept for when this turn is over: %s", clip(input.Text, 40))
	case err != nil:
		l.aside.say(red, "%v", err)
	default:
		l.aside.say(dim, "· sent, for the model's next call: %s", clip(input.Text, 40))
	}
}

// conclude says how a turn came out.
func (l *liveChat) conclude(run halter.Run) {
	if len(run.Result) > 0 && string(run.Result) != l.timeline.lastReply {
		l.err.say(plain, "result: %s", run.Result)
	}
	listChanges(l.err, run)
	if run.Stage == "staged" && len(run.Changes) > 0 && run.ID == l.last().ID {
		l.err.say(dim, "/diff, /apply or /discard them, or go on working with them")
	}
	switch run.Status {
	case halter.Failed:
		l.err.say(red, "%s", ending(string(run.Status), run.Error))
	case halter.Cancelled:
		l.err.say(yellow, "stopped")
	case halter.Waiting:
		for _, gate := range slices.DeleteFunc(slices.Clone(run.Gates), isApproval) {
			describeGate(l.err, gate)
		}
	}
}

// status is the line above the message: what is going on, and what the thread has used.
func (l *liveChat) status(doing string) string {
	if doing == "" && l.unfinished() {
		doing = "waiting (Enter goes on, Ctrl-C stops)"
	}
	tokens, cost, priced := 0, 0.0, true
	for _, run := range l.runs {
		tokens += run.Usage.InputTokens + run.Usage.OutputTokens
		if priced = priced && run.Usage.CostUSD != nil; priced {
			cost += *run.Usage.CostUSD
		}
	}
	spent := "cost unknown"
	if priced {
		spent = dollars(&cost)
	}
	parts := []string{doing, spent, humanize.Comma(int64(tokens)) + " tokens", cmp.Or(l.request.Model, l.host.options.Model, l.last().Model)}
	return l.aside.paint(dim, oneLine(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")))
}

func (l *liveChat) addToReply(text string) {
	if !l.replying {
		l.err.say(plain, "")
	}
	l.replying = true
	columns, _ := l.editor.Size()
	l.editor.Stream(l.markdown.add(text, columns))
}

func (l *liveChat) endReply() {
	l.replying = false
	columns, _ := l.editor.Size()
	l.editor.Stream(l.markdown.end(columns), "")
}
