package scale

import (
	"fmt"
	"testing"
)

// BenchmarkWorkspaceWithADataFile is of one text file of 2 GB.
func BenchmarkWorkspaceWithADataFile(b *testing.B) {
	const row = "2026-01-01,12345,some value,another value,3.14159"
	p, rows := newProject(b), scaled(b, 2_000_000_000)/len(row+"\n")
	p.Shell(fmt.Sprintf("{ yes '%s' | head -n %d; echo needle; } >data.csv; sync data.csv", row, rows))
	call := func(tool string, arguments fields) []fields { return []fields{{"tool": tool, "arguments": arguments}} }

	p.run(b, "read-start", row, call("read_file", fields{"path": "data.csv"}))
	p.run(b, "read-end", "needle", call("read_file", fields{"path": "data.csv", "offset": rows}))
	p.run(b, "search", fmt.Sprintf("data.csv:%d:", rows+1), call("search", fields{"pattern": "needle"}))
	p.peer(b, "rg", "rg", "-n", "needle", ".")
	p.run(b, "count", fmt.Sprint(rows+1, " data.csv"), []fields{shell("wc -l data.csv")})
	p.peer(b, "wc", "wc", "-l", "data.csv")
	p.run(b, "append", "modified  data.csv", []fields{shell("echo more >>data.csv")}, "--review")
	p.review(b, "diff", "too large to show")
	p.review(b, "apply", `"applied"`)
	p.review(b, "undo", `"undone"`)
	p.peer(b, "cp", "sh", "-c", "cp data.csv ~/copy && sync ~/copy")
}
