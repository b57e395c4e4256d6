package scale

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

const editScript = `for f in %s; do echo edited >>$f; done`

// BenchmarkWorkspaceOfManyFiles is of 100,000 source files of about 2 KB, twenty in a folder.
func BenchmarkWorkspaceOfManyFiles(b *testing.B) {
	p, files := newProject(b), scaled(b, 100_000)
	p.writeSources(files)
	var (
		command   = []fields{shell("echo $((6 * 7))-ran")}
		search    = []fields{{"tool": "search", "arguments": fields{"pattern": "needle"}}}
		editTen   = []fields{shell(fmt.Sprintf(editScript, "src/0/0/?.go"))}
		editTenth = fmt.Sprintf(editScript, "src/*/*/{0,1}.go")
		guards    = []string{"--protect", "*_test.go", "--check", "grep edited src/0/0/0.go", "--review"}
	)
	reviewAll := func(b *testing.B, p project) {
		p.review(b, "diff", "+edited")
		p.review(b, "apply", `"applied"`)
		p.review(b, "undo", `"undone"`)
	}

	b.Run("plain", func(b *testing.B) {
		p.run(b, "command", "42-ran", command)
		p.run(b, "search", "needle.txt:1:", search)
		p.peer(b, "rg", "rg", "needle", ".")
		p.inACopy().run(b, "search-in-a-copy", "needle.txt:1:", search)
		p.peer(b, "cp", "sh", "-c", "cp -a . ~/copy && sync -f .")
	})

	// The threshold puts the objects in one pack, as a clone has them.
	p.Shell(`git init -q && git -c core.bigFileThreshold=1 -c core.compression=0 add . &&
		git -c gc.auto=0 -c user.name=test -c user.email=test@example.com commit -qm start && git status`)
	b.Run("git", func(b *testing.B) {
		p.run(b, "command", "42-ran", command)
		p.peer(b, "git-status", "git", "status")
		p.run(b, "protect-and-check", "src/0/0/9.go", editTen, guards...)
		p.review(b, "discard", `"discarded"`)
	})
	for _, kind := range []struct {
		name string
		project
	}{{"overlay", p}, {"copy", p.inACopy()}} {
		b.Run("git-"+kind.name+"-10-edits", func(b *testing.B) {
			kind.run(b, "run", "src/0/0/9.go", editTen, "--review")
			reviewAll(b, kind.project)
		})
	}
	b.Run("git-overlay-a-tenth-edited", func(b *testing.B) {
		p.run(b, "run", "src/0/0/1.go", []fields{shell(editTenth)}, "--review")
		reviewAll(b, p)
		p.peer(b, "edit", "bash", "-c", editTenth)
		p.peer(b, "git-diff", "git", "diff")
	})
}

func (p project) writeSources(files int) {
	random := rand.New(rand.NewPCG(1, 1))
	words := strings.Fields("func return if err nil for range string int value name path context result error handler request")
	var pool strings.Builder
	for i := range 30_000 {
		pool.WriteString(words[random.IntN(len(words))] + string(" \n"[i%6/5]))
	}
	for i := range files {
		start := random.IntN(100_000)
		p.Write(fmt.Sprintf("src/%d/%d/%d.go", i/1000, i/20%50, i%20), pool.String()[start:start+500+random.IntN(3000)]+"\n")
	}
	p.Write("needle.txt", "needle\n")
}
