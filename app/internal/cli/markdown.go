package cli

import (
	"strings"

	"github.com/rivo/uniseg"
	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
)

// markdown styles a reply as it arrives. It goes a line at a time, so that nothing printed has to be taken back.
type markdown struct {
	parser parser.Parser
	paint  func(style, string) string

	unfinished string
	// fence opened the code block under way. A table's rows are held until the width of its columns is known.
	fence string
	table []string
}

// span is text in one style.
type span struct {
	style style
	text  string
}

const (
	// maxParsed bounds the work that each new piece of a reply can cause.
	maxParsed    = 8 << 10
	maxTableRows = 100
)

// add takes more of the reply. It returns the lines that are now settled, and the rest as it looks so far.
func (m *markdown) add(text string, columns int) (settled, tail string) {
	var lines strings.Builder
	text, m.unfinished = m.unfinished+text, ""
	for line := range strings.Lines(text) {
		if strings.HasSuffix(line, "\n") || len(line) > maxParsed {
			lines.WriteString(m.line(strings.TrimRight(line, "\r\n"), columns))
		} else {
			m.unfinished = line
		}
	}
	preview := *m
	return lines.String(), preview.end(columns)
}

// end returns the rest of the reply, and makes ready for another.
func (m *markdown) end(columns int) (rest string) {
	if m.unfinished != "" {
		rest = m.line(strings.TrimSuffix(m.unfinished, "\r"), columns)
	}
	m.unfinished, m.fence = "", ""
	return rest + m.endTable(columns)
}

func (m *markdown) line(line string, columns int) string {
	text := strings.TrimLeft(line, " \t")
	if m.fence != "" {
		if strings.HasPrefix(text, m.fence) && strings.Trim(text, m.fence[:1]+" ") == "" {
			m.fence = ""
			return m.paint(dim, line) + "\n"
		}
		return m.paint(cyan, line) + "\n"
	}
	if strings.HasPrefix(text, "|") && len(m.table) < maxTableRows && len(text) <= maxParsed {
		m.table = append(m.table, text)
		return ""
	}
	table := m.endTable(columns)
	if len(text) > maxParsed {
		return table + m.paint(plain, line) + "\n"
	}
	return table + m.block(line[:len(line)-len(text)], text, columns)
}

// block shows a line that is outside code and tables.
func (m *markdown) block(margin, text string, columns int) string {
	source, hanging := []byte(text), margin
	for node := m.parser.Parse(source).FirstChild(); node != nil; node = node.FirstChild() {
		switch node := node.(type) {
		case *ast.Blockquote:
			margin, hanging = margin+"│ ", hanging+"│ "
		case *ast.List:
		case *ast.ListItem:
			marker := "•"
			if list := node.Parent().(*ast.List); list.IsOrdered() {
				marker = strings.Fields(text[list.Pos():])[0]
			}
			margin, hanging = margin+marker+" ", hanging+strings.Repeat(" ", uniseg.StringWidth(marker)+1)
		case *ast.Heading:
			return m.wrap(inline(node, source, bold), margin, hanging, columns)
		case *ast.Paragraph:
			return m.wrap(inline(node, source, plain), margin, hanging, columns)
		case *ast.ThematicBreak:
			return m.paint(dim, margin+strings.Repeat("─", min(columns, 40))) + "\n"
		default: // a fence, HTML or a link's definition is shown as it was written
			written := text[max(node.Pos(), 0):]
			if code, ok := node.(*ast.CodeBlock); ok && code.CodeBlockKind == ast.CodeBlockKindFenced {
				m.fence = strings.TrimSuffix(written, strings.TrimLeft(written, "`~"))
				return m.paint(dim, margin+written) + "\n"
			}
			return m.paint(plain, margin+written) + "\n"
		}
	}
	return m.paint(plain, strings.TrimRight(margin, " \t")) + "\n"
}

// inline spells out where a link leads, so that its text cannot disguise that.
func inline(parent ast.Node, source []byte, outer style) (spans []span) {
	with := func(inner style) style { return style(strings.TrimPrefix(string(outer+";"+inner), ";")) }
	for node := range parent.Children() {
		switch node := node.(type) {
		case *ast.Text:
			spans = append(spans, span{outer, node.Value.Value(source)})
		case *ast.CodeSpan:
			spans = append(spans, span{with(cyan), node.Value.Value(source)})
		case *ast.RawHTML:
			spans = append(spans, span{outer, node.Value.Value(source)})
		case *ast.AutoLink:
			spans = append(spans, span{with(underlined), node.Label.Value(source)})
		case *ast.Strong:
			spans = append(spans, inline(node, source, with(bold))...)
		case *ast.Emphasis:
			spans = append(spans, inline(node, source, with(italic))...)
		case *ast.Link:
			spans = append(append(spans, inline(node, source, with(underlined))...), span{dim, " (" + node.Destination.Value(source) + ")"})
		case *ast.Image:
			spans = append(append(spans, inline(node, source, outer)...), span{dim, " (" + node.Destination.Value(source) + ")"})
		}
	}
	return spans
}

// wrap breaks a line at spaces, and leaves a word that is wider than the terminal whole.
func (m *markdown) wrap(spans []span, margin, hanging string, columns int) string {
	var lines strings.Builder
	lines.WriteString(m.paint(dim, margin))
	used, atSpace := uniseg.StringWidth(margin), false
	for i, s := range spans {
		row := ""
		words := strings.SplitAfter(printable(s.text), " ")
		for j, word := range words {
			whole := word
			if j == len(words)-1 && i+1 < len(spans) { // the word goes on in another style
				rest, _, _ := strings.Cut(spans[i+1].text, " ")
				whole += rest
			}
			if atSpace && word != "" && used+uniseg.StringWidth(whole) > columns {
				lines.WriteString(m.paint(s.style, strings.TrimRight(row, " ")) + "\n" + m.paint(dim, hanging))
				row, used = "", uniseg.StringWidth(hanging)
			}
			if word != "" {
				row, used, atSpace = row+word, used+uniseg.StringWidth(word), strings.HasSuffix(word, " ")
			}
		}
		lines.WriteString(m.paint(s.style, row))
	}
	return lines.String() + "\n"
}
