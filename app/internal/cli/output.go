package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"unicode"

	"golang.org/x/term"
)

// style is the parameter of an SGR sequence.
type style string

const (
	plain  style = ""
	bold   style = "1"
	dim    style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"

	italic     style = "3"
	underlined style = "4"
)

// stream is standard output or error. Only data lets control characters through, and never to a terminal.
type stream struct {
	file *os.File
	// sink takes what is shown to a person: the file, or an editor that is drawing on it.
	sink             io.Writer
	terminal, colour bool
	midLine          bool
}

func newStream(file *os.File) *stream {
	s := &stream{file: file, sink: file, terminal: isTerminal(file)}
	s.colour = s.terminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	return s
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// write shows text for a person. A reader who has gone away is no reason to stop.
func (s *stream) write(style style, text string) {
	if text == "" {
		return
	}
	s.midLine = !strings.HasSuffix(text, "\n")
	_, _ = io.WriteString(s.sink, s.paint(style, text))
}

// paint makes text printable, and styles it.
func (s *stream) paint(style style, text string) string {
	if text = printable(text); s.colour && style != plain && text != "" {
		return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
	}
	return text
}

// say writes a line of its own.
func (s *stream) say(style style, format string, args ...any) {
	s.endLine()
	s.write(style, fmt.Sprintf(format, args...)+"\n")
}

func (s *stream) endLine() {
	if s.midLine {
		s.write(plain, "\n")
	}
}

// Write passes data on: byte for byte to a pipe or a file, and printable to a terminal.
func (s *stream) Write(data []byte) (int, error) {
	if !s.terminal {
		return s.file.Write(data)
	}
	_, err := s.file.WriteString(printable(string(data)))
	return len(data), err
}

// table aligns rows in columns, one line each.
func (s *stream) table(rows [][]string) {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = printable(oneLine(cell))
		}
		// An empty last cell keeps its tab: without it the columns below would be aligned afresh.
		fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	_ = columns.Flush() // a Builder takes everything
	var trimmed strings.Builder
	for line := range strings.Lines(text.String()) {
		trimmed.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	s.write(plain, trimmed.String())
}

// sharesFile reports whether what is written to the two ends up in one place.
func (s *stream) sharesFile(other *stream) bool {
	a, errA := s.file.Stat()
	b, errB := other.file.Stat()
	return errA == nil && errB == nil && os.SameFile(a, b)
}

// printable spells out the characters that could command a terminal or reorder
// a line. It spells them as JSON does, so JSON keeps its meaning.
func printable(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r > '~' || r < ' ' && r != '\n' && r != '\t' }) {
		return text
	}
	var safe strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// print writes data as JSON under --json, and otherwise calls forPeople.
func (c *console) print(data any, forPeople func()) error {
	if !c.json {
		forPeople()
		return nil
	}
	indentation := ""
	if c.out.terminal {
		indentation = "  "
	}
	text, err := encode(data, indentation)
	if err == nil {
		_, err = io.WriteString(c.out, printable(text))
	}
	return err
}

func encode(data any, indentation string) (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indentation)
	err := encoder.Encode(data)
	return text.String(), err
}

// clip puts text on one line of at most width characters.
func clip(text string, width int) string {
	line := []rune(oneLine(text[:min(len(text), 16*width)]))
	if len(line) <= width && len(text) <= 16*width {
		return string(line)
	}
	return string(line[:min(len(line), width-1)]) + "…"
}

func indent(prefix, text string) string {
	return prefix + strings.ReplaceAll(strings.TrimRight(text, "\r\n"), "\n", "\n"+prefix)
}
