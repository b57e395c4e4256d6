package scale

import (
	"fmt"
	"testing"
)

// BenchmarkWorkspaceOfOneFile is of what the jail's start and each command cost.
func BenchmarkWorkspaceOfOneFile(b *testing.B) {
	p := newProject(b)
	p.Write("file", "text\n")
	for _, commands := range []int{0, 1, 20, 200} {
		var calls []fields
		for i := range commands {
			calls = append(calls, shell(fmt.Sprint("echo ", i)))
		}
		model := p.script(b, p.Home+"/model", calls...)
		p.command(b, fmt.Sprint(commands, "-commands"), "Done.", "run", "--max-turns", "300", "--model", model, "Work.")
	}
}
