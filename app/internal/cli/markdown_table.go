package cli

import (
	"slices"
	"strings"

	"github.com/rivo/uniseg"
	"github.com/yuin/goldmark/v2/ast"
)

// endTable aligns the rows that were held. Those of a table too wide for that are shown as text.
func (m *markdown) endTable(columns int) string {
	type cell struct {
		painted string
		width   int
	}
	held := m.table
	m.table = nil
	isRule := func(row string) bool { return strings.Trim(row, "|-: ") == "" && strings.Contains(row, "-") }
	var rows [][]cell
	var widths []int
	for i, row := range held {
		if isRule(row) {
			continue
		}
		base := plain
		if i == 0 && slices.ContainsFunc(held, isRule) {
			base = bold
		}
		var cells []cell
		row = strings.ReplaceAll(strings.TrimSpace(row), `\|`, "\x00")
		for column, text := range strings.Split(strings.TrimSuffix(row[1:], "|"), "|") {
			var c cell
			for _, s := range m.cell(strings.ReplaceAll(strings.TrimSpace(text), "\x00", "|"), base) {
				c = cell{c.painted + m.paint(s.style, s.text), c.width + uniseg.StringWidth(printable(s.text))}
			}
			if cells = append(cells, c); column == len(widths) {
				widths = append(widths, 0)
			}
			widths[column] = max(widths[column], c.width)
		}
		rows = append(rows, cells)
	}
	total := 0
	for _, width := range widths {
		total += width + 2
	}
	var lines strings.Builder
	for _, cells := range rows {
		for column, c := range cells {
			switch lines.WriteString(c.painted); {
			case column == len(cells)-1:
				lines.WriteString("\n")
			case total-2 > columns:
				lines.WriteString(m.paint(dim, " | "))
			default:
				lines.WriteString(strings.Repeat(" ", widths[column]-c.width+2))
			}
		}
	}
	return lines.String()
}

func (m *markdown) cell(text string, base style) []span {
	source := []byte(text)
	if paragraph, ok := m.parser.Parse(source).FirstChild().(*ast.Paragraph); ok {
		return inline(paragraph, source, base)
	}
	return []span{{base, text}}
}
