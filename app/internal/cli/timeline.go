package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	halter "github.com/halter-run/halter/app"
)

// timeline shows the events of a run and its subagents, each once.
type timeline struct {
	run string
	to  *stream
	// label is empty for the root, "1" for its first subagent and "1.2" for that one's second.
	label string
	// full adds what a person who was not watching needs: messages, reasons and every verdict.
	full  bool
	quiet bool
	// prose, if set, shows the root's replies in place of to.
	prose    prose
	showTask bool

	cursor   int
	ended    bool
	calls    map[string]*openCall
	children []*timeline
	// streamed is the part of the reply under way that has been shown, and lastReply the latest whole one.
	streamed  strings.Builder
	lastReply string
}

// prose shows replies, a piece at a time.
type prose interface {
	addToReply(text string)
	endReply()
}

func (s *stream) addToReply(text string) { s.write(plain, text) }
func (s *stream) endReply()              { s.endLine() }

const (
	lineWidth     = 160
	evidenceLines = 10
	// longTask is the size past which a task is a paste or has an attachment, and is not worth repeating.
	longTask = 4 << 10
)

func (c *console) newTimeline(run string) *timeline {
	return &timeline{run: run, to: c.err, calls: map[string]*openCall{}}
}

// skipHistory passes over what has happened so far.
func (t *timeline) skipHistory(h *host) error {
	t.quiet = true
	defer func() { t.quiet, t.lastReply = false, "" }()
	return t.catchUp(h)
}

// catchUp shows what has been recorded since it last looked, without waiting for more.
func (t *timeline) catchUp(h *host) error {
	for e, err := range h.HistoryAfter(t.run, t.cursor) {
		if err != nil {
			return err
		}
		t.add(h, e)
	}
	t.catchUpChildren(h)
	return nil
}

// catchUpChildren leaves a damaged subagent to be reported by its parent's call.
func (t *timeline) catchUpChildren(h *host) {
	runs, _ := h.Children(t.run)
	for i, run := range runs {
		if i == len(t.children) {
			label := strings.TrimPrefix(fmt.Sprintf("%s.%d", t.label, i+1), ".")
			t.children = append(t.children, &timeline{run: run.ID, to: t.to, label: label, full: t.full, calls: map[string]*openCall{}})
		}
		if child := t.children[i]; !child.ended {
			child.quiet = t.quiet
			_ = child.catchUp(h)
		}
	}
}

func (t *timeline) say(style style, format string, args ...any) {
	if t.quiet {
		return
	}
	prefix := ""
	if t.label != "" {
		prefix = "  [" + t.label + "] "
	}
	t.to.say(style, "%s", indent(prefix, fmt.Sprintf(format, args...)))
}

func (t *timeline) add(h *host, e halter.Event) {
	t.cursor = max(t.cursor, e.Cursor)
	for _, call := range e.Calls {
		t.calls[call.ID] = &openCall{ToolCall: call}
	}
	switch e.Kind {
	case halter.EventText:
		t.streamed.WriteString(e.Text)
		t.replies().addToReply(e.Text)
	case halter.EventRetraction:
		t.retract()
	case halter.EventNote:
		t.say(dim, "· %s", e.Text)
	case halter.EventReply:
		t.reply(e.Text)
	case halter.EventCallStarted:
		t.callStarted(e)
	case halter.EventCallEnded:
		t.callEnded(h, e)
	case halter.EventMessage:
		t.message(e)
	case halter.EventFindings:
		t.findings(e)
	case halter.EventCompacted:
		t.say(dim, "· summarized the conversation so far, to fit the model's window")
	case halter.EventVerdict:
		t.verdict(e)
	case halter.EventEnded:
		t.ended = true
		if t.label != "" {
			t.say(dim, "%s", ending(e.Status, e.Error))
		}
	case halter.EventGate:
		if t.full {
			t.say(yellow, "? gate %s: %s", e.Gate.ID, e.Gate.Reason)
		}
	case halter.EventModelCall, halter.EventCallOpened:
	default:
		if t.full {
			t.say(dim, "· %s", oneLine(fmt.Sprint(e.Kind, " ", e.Status, " ", clip(e.Text, lineWidth))))
		}
	}
}

func (t *timeline) replies() prose { return cmp.Or[prose](t.prose, t.to) }

func (t *timeline) retract() {
	if t.streamed.Len() > 0 {
		t.replies().endReply()
		t.say(yellow, "· that reply was cut short and does not count")
	}
	t.streamed.Reset()
}

func (t *timeline) reply(text string) {
	rest, continues := strings.CutPrefix(text, t.streamed.String())
	if !continues {
		t.retract()
	}
	t.streamed.Reset()
	t.lastReply = text
	switch {
	case t.quiet || text == "":
	case t.label == "":
		t.replies().addToReply(rest)
		t.replies().endReply()
	case t.full:
		t.say(plain, "%s", text)
	}
}

func (t *timeline) message(e halter.Event) {
	switch {
	case e.From == "task" && t.label != "":
		t.say(dim, "subagent %s: %s", t.run, clip(e.Text, lineWidth))
	case e.From == "task" && t.showTask && len(e.Text) > longTask:
		t.say(bold, "> %s (%s)", clip(e.Text, lineWidth), humanize.IBytes(uint64(len(e.Text))))
	case e.From == "person", e.From == "task" && (t.full || t.showTask):
		t.say(bold, "%s", indent("> ", e.Text))
	case t.full:
		t.say(dim, "· told the model: %s", clip(e.Text, lineWidth))
	}
}

// findings shows the hooks' audit trail. While a run is watched, a refusal or a gate already gives the hook's reason.
func (t *timeline) findings(e halter.Event) {
	point := e.Status
	if call := t.calls[e.Call]; call != nil {
		point += " " + call.Tool
	}
	for _, f := range e.Findings {
		line := fmt.Sprintf("· hook %s (%s) at %s: %s", f.Hook, f.Class, point, f.Action)
		if f.Reason != "" {
			line += ": " + clip(f.Reason, lineWidth)
		}
		if f.Context != "" {
			line += "; added: " + clip(f.Context, lineWidth)
		}
		if f.Redactions > 0 {
			line += fmt.Sprintf("; redactions: %d", f.Redactions)
		}
		if f.Broken {
			t.say(yellow, "%s; it is broken", line)
		} else if t.full {
			t.say(dim, "%s", line)
		}
	}
}

func (t *timeline) verdict(e halter.Event) {
	switch {
	case e.Error != nil:
		t.say(yellow, "✗ claim rejected (%s): %s", e.Error.Kind, excerpt(e.Error.Message, evidenceLines))
	case e.Status == "checked":
		t.say(green, "✓ the check passed")
	case t.full:
		t.say(green, "✓ claim accepted")
	}
}

// excerpt keeps the first line of evidence and its end, where a failing command says why.
func excerpt(text string, tail int) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	if len(lines) > tail+2 {
		lines = append([]string{lines[0], "…"}, lines[len(lines)-tail:]...)
	}
	for i, line := range lines {
		if len(line) > 4*lineWidth {
			lines[i] = clip(line, 4*lineWidth)
		}
	}
	return strings.Join(lines, "\n    ")
}
