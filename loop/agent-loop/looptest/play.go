package looptest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/halter-run/halter/contracts"
)

// Play runs a loop against a transcript. It returns the loop's exit, and an error
// that names the first line at which the loop did something else.
func Play(transcript string, info contracts.RunInfo, drive func(contracts.Host) contracts.Exit) (contracts.Exit, error) {
	var p player
	for i, text := range strings.Split(transcript, "\n") {
		step, answer, _ := strings.Cut(text, "->")
		if step = tidy(step); step != "" && step[0] != '#' {
			p.lines = append(p.lines, line{number: i + 1, step: step, answer: answer})
		}
	}
	exit := drive(&Host{Info: info, Answer: p.answer})
	last := "exit " + string(exit.Kind)
	if exit.Failure != nil {
		last += " " + string(exit.Failure.Kind)
	}
	p.answer(last)
	if p.err == nil && len(p.lines) > 0 {
		p.err = fmt.Errorf("line %d: want %q, but the loop has returned", p.lines[0].number, p.lines[0].step)
	}
	return exit, p.err
}

type line struct {
	number       int
	step, answer string
}

type player struct {
	lines []line
	err   error
}

func (p *player) answer(step string) string {
	switch {
	case p.err != nil:
	case len(p.lines) > 0 && p.lines[0].step == step:
		next := p.lines[0]
		p.lines = p.lines[1:]
		return next.answer
	case slices.Contains([]string{"drain", "measure", "prompt", "checkpoint"}, step):
		return ""
	case len(p.lines) == 0:
		p.err = fmt.Errorf("the transcript has ended, but the loop asks for %q", step)
	default:
		p.err = fmt.Errorf("line %d: want %q, but the loop asks for %q", p.lines[0].number, p.lines[0].step, step)
	}
	return "halted"
}
