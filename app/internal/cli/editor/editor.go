// Package editor keeps a message being typed at the foot of a terminal, while output scrolls past above it.
//
// The Terminal of x/term cannot serve here: it holds one line, drops what is typed past 4,096 characters,
// takes every character to be one column wide, and has no place for a line of output that is still growing.
package editor

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"
)

// ErrInterrupt is Ctrl-C.
var ErrInterrupt = errors.New("interrupted")

// Input is a message, or else ErrInterrupt, or io.EOF for Ctrl-D and a terminal that has gone.
type Input struct {
	Text string
	Err  error
}

// Editor owns a terminal until Close. It is safe for concurrent use.
type Editor struct {
	// Inputs delivers all that is entered, except the answers to Ask.
	Inputs <-chan Input

	in, out *os.File
	cooked  *term.State
	visible func(string) string

	mu           sync.Mutex
	draft        draft
	tail, status string
	busy, closed bool
	question     *question
	// above holds the widths of the rows drawn above the cursor, and column is the cursor's.
	above  []int
	column int
}

type question struct {
	prompt string
	answer chan Input
	// open is false while an earlier draft is being finished, so that no part of that is taken for the answer.
	open bool
}

const (
	pasteOn  = "\x1b[?2004h"
	pasteOff = "\x1b[?2004l"
)

// Open takes a terminal over. History is oldest first, and visible makes typed text safe to show.
func Open(in, out *os.File, history []string, visible func(string) string) (*Editor, error) {
	cooked, err := term.MakeRaw(int(in.Fd()))
	if err != nil {
		return nil, err
	}
	inputs := make(chan Input)
	e := &Editor{Inputs: inputs, in: in, out: out, cooked: cooked, visible: visible, draft: draft{history: history}}
	e.change(pasteOn, func() {})
	go e.read(inputs)
	return e, nil
}

// Close gives the terminal back as it was.
func (e *Editor) Close() {
	e.change(pasteOff, func() { e.closed = true })
	_ = term.Restore(int(e.in.Fd()), e.cooked)
}

// Write prints whole lines above the message. Of control sequences they may hold only styles.
func (e *Editor) Write(lines []byte) (int, error) {
	e.change(string(lines), func() {})
	return len(lines), nil
}

// Stream prints whole lines, and under them a tail that the next call replaces.
func (e *Editor) Stream(lines, tail string) { e.change(lines, func() { e.tail = tail }) }

// SetStatus sets the line above the message. Unless something is busy, Ctrl-C first clears the message.
func (e *Editor) SetStatus(status string, busy bool) {
	e.change("", func() { e.status, e.busy = status, busy })
}

// Ask takes the next line that is begun after the call. Ctrl-D gives io.EOF.
func (e *Editor) Ask(ctx context.Context, prompt string) (string, error) {
	q := &question{prompt: prompt, answer: make(chan Input, 1)}
	e.change("", func() { e.question = q })
	select {
	case answer := <-q.answer:
		return answer.Text, answer.Err
	case <-ctx.Done():
		e.change("", func() {
			if e.question != nil && q.open {
				e.draft.take(false)
			}
			e.question = nil
		})
		return "", context.Cause(ctx)
	}
}

func (e *Editor) read(inputs chan<- Input) {
	keys := bufio.NewReader(e.in)
	for {
		key, pasted, err := readKey(keys)
		if err != nil {
			inputs <- Input{Err: io.EOF}
			return
		}
		var entered *Input
		e.change("", func() { entered = e.press(key, pasted) })
		if entered != nil {
			inputs <- *entered
		}
	}
}

// press returns what the key has entered, if that is for Inputs.
func (e *Editor) press(key, pasted string) *Input {
	asked := e.question != nil && e.question.open
	var entered Input
	switch {
	case key == ctrlC && (e.busy || e.draft.text() == ""):
		return &Input{Err: ErrInterrupt}
	case key == ctrlC:
		e.draft.take(false)
		return nil
	case key == ctrlD && e.draft.text() == "":
		entered.Err = io.EOF
	case key == enter && !strings.HasSuffix(e.draft.before, `\`):
		entered.Text = e.draft.take(!asked)
	default:
		e.draft.edit(key, pasted)
		return nil
	}
	if !asked {
		return &entered
	}
	e.question.answer <- entered
	e.question = nil
	return nil
}
