// Package governtest tests governed learning from the outside, with a scripted
// model whose success depends on what a loop tells it. Its scores show that
// the machinery works, and say nothing about any real model.
package governtest

import (
	_ "embed"
	"fmt"
	"regexp"
	"strings"

	fake "github.com/halter-run/halter/tools/fakeprovider"
)

//go:embed solutions.zio
var solutions string

// slip is the error of the pupil's first draft.
const slip = "reslut is not defined"

var (
	asked     = regexp.MustCompile("defines the function `(.+?)`")
	module    = regexp.MustCompile("(?s)````zio\n(.*?)````")
	retelling = regexp.MustCompile(`\{:error "[^"]*"\}`)
)

// Pupil knows the sample suite. In three tasks of four it makes a slip, and it
// mends that only when the request quotes the error. As a proposer it has one
// idea, which it gets from that same error: pass the outcome on, not a retelling.
func Pupil(request *fake.Request) fake.Reply {
	text := request.Last().Text
	if strings.HasPrefix(text, "Improve this loop.") {
		source := module.FindStringSubmatch(text)[1]
		if !strings.Contains(text, "(println reslut)") || !retelling.MatchString(source) {
			return fake.Text("I see nothing to improve.")
		}
		return fake.Text("Every failure repeats one slip, so the model now reads its error.\n```zio\n" + retelling.ReplaceAllString(source, "outcome") + "```")
	}
	if entry := asked.FindStringSubmatch(text); entry != nil {
		for i, solution := range strings.Split(solutions, "\n") {
			if !strings.HasPrefix(solution, "(defn "+entry[1]+" ") {
				continue
			}
			if i%4 != 1 && !strings.Contains(text, slip) {
				solution += "\n(println reslut)"
			}
			return fake.Text(fmt.Sprintf("```zio\n%s\n```", solution))
		}
	}
	return fake.Text("I know only the tasks of the sample suite.")
}
