package editor

import (
	"fmt"
	"strings"

	"github.com/rivo/uniseg"
	"golang.org/x/term"
)

// eraseDown starts at the second column, since some terminals answer an erasure
// from the top left corner by copying the screen into their scrollback.
const eraseDown = "\x1b[1C\x1b[J\r\x1b[K"

// Size returns the columns that a row may fill, and the terminal's rows.
// The last column stays empty, since terminals differ on where the cursor goes after it.
func (e *Editor) Size() (columns, rows int) {
	width, height, err := term.GetSize(int(e.out.Fd()))
	if err != nil || width < 2 || height < 1 {
		width, height = 80, 24
	}
	return width - 1, height
}

// change erases the foot of the screen, applies update, prints output, and draws the foot again.
func (e *Editor) change(output string, update func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return
	}
	update()
	if e.question != nil && e.draft.text() == "" {
		e.question.open = true
	}
	columns, height := e.Size()
	up := e.column / (columns + 1)
	for _, width := range e.above {
		up += 1 + max(width-1, 0)/(columns+1) // a window that was narrowed has folded them
	}
	frame := "\r" + move(up, 'A') + eraseDown + output
	if !e.closed {
		frame += e.foot(columns, height)
	}
	_, _ = e.out.WriteString(strings.ReplaceAll(frame, "\n", "\r\n"))
}

// foot draws the tail, the status and the draft. It fits the screen, or it could not be erased.
func (e *Editor) foot(columns, height int) string {
	prompt, status := "> ", e.status
	if q := e.question; q != nil && q.open {
		prompt, status = q.prompt, ""
	} else if q != nil {
		status = "A question waits until you send or clear this message."
	}
	var rows []string
	if e.tail != "" {
		rows = fold(strings.TrimSuffix(e.tail, "\n"), columns)
	}
	if status != "" {
		rows = append(rows, "", fold(status, columns)[0]+resetOf(status))
	}
	typed := func(text string) []string {
		return fold(prompt+strings.ReplaceAll(e.visible(text), "\n", "\n  "), columns)
	}
	// Only what can be on the screen is laid out, however much was pasted.
	room := 4 * columns * height
	before := strings.ToValidUTF8(e.draft.before[max(len(e.draft.before)-room, 0):], "")
	after := strings.ToValidUTF8(e.draft.after[:min(len(e.draft.after), room)], "")
	upToCursor := typed(before)
	cursor := len(rows) + len(upToCursor) - 1
	rows = append(rows, typed(before+after)...)

	first := max(min(len(rows)-height, cursor-height/2), cursor-height+1, 0)
	rows, cursor = rows[first:min(first+height, len(rows))], cursor-first
	e.above, e.column = e.above[:0], width(upToCursor[len(upToCursor)-1])
	for _, row := range rows[:cursor] {
		e.above = append(e.above, width(row))
	}
	return strings.Join(rows, "\n") + "\r" + move(len(rows)-1-cursor, 'A') + move(e.column, 'C')
}

// resetOf ends the style of text that may have been cut.
func resetOf(text string) string {
	if strings.Contains(text, "\x1b") {
		return "\x1b[0m"
	}
	return ""
}

func move(n int, direction byte) string {
	if n <= 0 {
		return ""
	}
	return fmt.Sprintf("\x1b[%d%c", n, direction)
}

// fold breaks styled text into rows.
func fold(text string, columns int) (rows []string) {
	for line := range strings.SplitSeq(strings.ReplaceAll(text, "\t", "    "), "\n") {
		start, used := 0, 0
		for at := 0; at < len(line); {
			size, wide := measure(line[at:])
			if used += wide; used > columns && at > start {
				rows, start, used = append(rows, line[start:at]), at, wide
			}
			at += size
		}
		rows = append(rows, line[start:])
	}
	return rows
}

func width(row string) (columns int) {
	for row != "" {
		size, wide := measure(row)
		row, columns = row[size:], columns+wide
	}
	return columns
}

// measure returns the bytes and the columns of the style or the character that text starts with.
func measure(text string) (size, columns int) {
	if text[0] == '\x1b' {
		return max(strings.IndexByte(text, 'm'), 0) + 1, 0
	}
	cluster, _, columns, _ := uniseg.FirstGraphemeClusterInString(text, -1)
	return len(cluster), columns
}
