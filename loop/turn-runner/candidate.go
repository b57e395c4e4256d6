package turnrunner

import (
	"strings"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/loop/zio"
)

// candidateIn returns the program in a reply: its first code block in a known
// language, else its first untagged one, else all of it if that reads as Zio.
// It has no Source if the model only talked.
func candidateIn(reply string) contracts.Candidate {
	var untagged contracts.Candidate
	for _, block := range codeBlocks(reply) {
		switch block.Language {
		case "zio", "clojure", "clj", "lisp":
			return contracts.Candidate{Language: "zio", Source: block.Source}
		case "python", "python3", "py":
			return contracts.Candidate{Language: "python", Source: block.Source}
		case "sh", "bash", "shell":
			return contracts.Candidate{Language: "shell", Source: block.Source}
		case "":
			if untagged.Source == "" {
				untagged = contracts.Candidate{Language: "zio", Source: block.Source}
			}
		}
	}
	if bare := strings.TrimSpace(reply); strings.HasPrefix(bare, "(") && strings.HasSuffix(bare, ")") {
		if _, err := zio.Parse(zio.Source{Text: bare}); err == nil {
			return contracts.Candidate{Language: "zio", Source: bare}
		}
	}
	return untagged
}

// codeBlocks returns the Markdown blocks that are closed and not blank. One that was cut off is no program.
func codeBlocks(text string) (blocks []contracts.Candidate) {
	var fence, indent, tag string
	var body []string
	for line := range strings.Lines(strings.ReplaceAll(text, "\r\n", "\n")) {
		trimmed := strings.TrimSpace(line)
		rest := strings.TrimLeft(trimmed, "`")
		ticks := trimmed[:len(trimmed)-len(rest)]
		switch {
		case fence == "" && len(ticks) >= 3 && !strings.Contains(rest, "`"):
			fence, indent, body = ticks, line[:strings.Index(line, "`")], nil
			tag, _, _ = strings.Cut(strings.ToLower(strings.TrimSpace(rest)), " ")
		case fence == "":
		case rest == "" && len(ticks) >= len(fence):
			if source := strings.TrimRight(strings.Join(body, ""), "\n"); strings.TrimSpace(source) != "" {
				blocks = append(blocks, contracts.Candidate{Language: tag, Source: source})
			}
			fence = ""
		default:
			body = append(body, strings.TrimPrefix(line, indent))
		}
	}
	return blocks
}
