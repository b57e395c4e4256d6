package scale

import (
	"fmt"
	"testing"
)

// BenchmarkOutput is of a command that prints up to 1 GB.
func BenchmarkOutput(b *testing.B) {
	p := newProject(b)
	for _, megabytes := range []int{10, 100, 1000} {
		command := fmt.Sprintf("yes a line of a long log | head -c %dMB", megabytes)
		p.run(b, fmt.Sprint(megabytes, "MB"), "completed: a line", []fields{shell(command)})
		p.peer(b, fmt.Sprint("pipe-", megabytes, "MB"), "bash", "-c", command+" | cat >/dev/null")
	}
}
