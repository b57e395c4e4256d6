package editor

import (
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
)

// draft is the text being edited, split at the cursor.
type draft struct {
	before, after string
	history       []string
	// back is how far up the history the text is from, and unsent what was typed before going there.
	back   int
	unsent string
}

func (d *draft) text() string { return d.before + d.after }

// take empties the draft.
func (d *draft) take(remember bool) string {
	text := d.text()
	if n := len(d.history); remember && strings.TrimSpace(text) != "" && (n == 0 || d.history[n-1] != text) {
		d.history = append(d.history, text)
	}
	*d = draft{history: d.history}
	return text
}

// edit follows readline's keys.
func (d *draft) edit(key, pasted string) {
	lineStart := strings.LastIndexByte(d.before, '\n') + 1
	restOfLine, _, _ := strings.Cut(d.after, "\n")
	next, _, _, _ := uniseg.FirstGraphemeClusterInString(d.after, -1)
	switch key {
	case paste:
		d.before += pasted
	case enter: // after a backslash
		d.before = strings.TrimSuffix(d.before, `\`) + "\n"
	case "\n", "\x1b\r": // Ctrl-J, Alt-Enter
		d.before += "\n"
	case "\x1b[D", "\x1bOD", "\x02": // Left, Ctrl-B
		d.moveTo(lastCharacter(d.before))
	case "\x1b[C", "\x1bOC", "\x06": // Right, Ctrl-F
		d.moveTo(len(d.before) + len(next))
	case "\x1b[1;5D", "\x1b[1;3D", "\x1bb": // Ctrl-Left, Alt-Left, Alt-B
		d.moveTo(lastWord(d.before))
	case "\x1b[1;5C", "\x1b[1;3C", "\x1bf": // Ctrl-Right, Alt-Right, Alt-F
		d.moveTo(len(d.text()) - len(strings.TrimLeftFunc(strings.TrimLeftFunc(d.after, unicode.IsSpace), inWord)))
	case "\x1b[H", "\x1bOH", "\x1b[1~", "\x01": // Home, Ctrl-A
		d.moveTo(lineStart)
	case "\x1b[F", "\x1bOF", "\x1b[4~", "\x05": // End, Ctrl-E
		d.moveTo(len(d.before) + len(restOfLine))
	case "\x7f", "\b": // Backspace
		d.before = d.before[:lastCharacter(d.before)]
	case "\x1b[3~", ctrlD: // Delete
		d.after = d.after[len(next):]
	case "\x17", "\x1b\x7f": // Ctrl-W, Alt-Backspace
		d.before = d.before[:lastWord(d.before)]
	case "\x15": // Ctrl-U
		d.before = d.before[:lineStart]
	case "\x0b": // Ctrl-K
		d.after = d.after[len(restOfLine):]
	case "\x1b[A", "\x1bOA", "\x10": // Up, Ctrl-P
		if lineStart > 0 && !d.recalled() {
			d.moveTo(lineStart - 1)
		} else {
			d.recall(d.back + 1)
		}
	case "\x1b[B", "\x1bOB", "\x0e": // Down, Ctrl-N
		if restOfLine != d.after {
			d.moveTo(len(d.before) + len(restOfLine) + 1)
		} else {
			d.recall(d.back - 1)
		}
	}
}

func (d *draft) moveTo(at int) {
	text := d.text()
	d.before, d.after = text[:at], text[at:]
}

// recalled reports whether the draft is an entry of the history, untouched.
func (d *draft) recalled() bool { return d.back > 0 && d.before == d.history[len(d.history)-d.back] }

func (d *draft) recall(back int) {
	if back < 0 || back > len(d.history) {
		return
	}
	if d.back == 0 {
		d.unsent = d.text()
	}
	if d.before, d.after, d.back = d.unsent, "", back; back > 0 {
		d.before = d.history[len(d.history)-back]
	}
}

func inWord(r rune) bool { return !unicode.IsSpace(r) }

func lastWord(text string) int {
	return len(strings.TrimRightFunc(strings.TrimRightFunc(text, unicode.IsSpace), inWord))
}

func lastCharacter(text string) (start int) {
	line := strings.LastIndexByte(strings.TrimSuffix(text, "\n"), '\n') + 1
	for characters := uniseg.NewGraphemes(text[line:]); characters.Next(); {
		start, _ = characters.Positions()
	}
	return line + start
}
