package scale

import (
	"fmt"
	"strings"
	"testing"
)

// BenchmarkEvaluation compares two scripted models on 1,000 tasks. Each of the 2,000 answers is scored in a jail.
func BenchmarkEvaluation(b *testing.B) {
	onEachDatabase(b, func(b *testing.B, h home) {
		tasks := scaled(b, 1000)
		var suite strings.Builder
		for i := range tasks {
			suite.WriteString(jsonLine(b, fields{
				"id": fmt.Sprint("task", i), "prompt": fmt.Sprintf("Write (twice n), which doubles a number such as %d.", i),
				"entry": "twice", "cases": []fields{{"args": []int{i + 1}, "want": 2 * (i + 1)}},
			}))
		}
		answering := func(name, program string) string {
			return "script/" + h.Write(name+".jsonl", jsonLine(b, fields{"text": "```zio\n" + program + "\n```"}))
		}
		compare := []string{
			"loop", "compare", "default", "default", "--suite", h.Write("suite.jsonl", suite.String()),
			"--model", answering("wrong", "(defn twice [n] n)"), "--new-model", answering("right", "(defn twice [n] (* 2 n))"),
		}
		h.command(b, "compare", "and lost 0", compare...)
		h.command(b, "compare-again", "and lost 0", compare...) // finds every run scored
	})
}
