package rules

import (
	"fmt"
	"go/types"
	"regexp"
	"strings"

	"github.com/halter-run/halter/archtests/policy"
)

func prompts() *Rule {
	// One graph serves all packages of the root, since text can cross from one to another.
	graph := &flowGraph{sources: map[types.Object][]source{}}
	return &Rule{
		Name: "prompts",
		Doc: "The composition root holds no prompt text: none of its constants, format strings or embedded files " +
			"flows to a model, and none reads like a prompt unless it is help, an error or a web page.",
		Reason: "Prompts are behaviour. They live as files in one module, where they are reviewed and kept byte-stable.",
		inPackage: func(p *pass) {
			if p.policy.Prompts.Root.HasPackage(p.dir) && !p.policy.Prompts.Except.HasPackage(p.dir) {
				graph.addPackage(p)
				checkPromptFlows(p, graph)
			}
		},
		inTree: func(a *audit) { checkPromptLooks(a, graph) },
	}
}

const fixPrompt = "move the text to a file beside the other prompts, and pass only the user's own words from here"

// checkPromptFlows reports the root's own words that reach a model. One word alone is a key or a name.
func checkPromptFlows(p *pass, graph *flowGraph) {
	word := regexp.MustCompile(`%[-+# 0-9.]*\pL|\pL{2,}`)
	for _, sink := range graph.matching(p.tree, p.policy.Prompts.Sinks) {
		var worded []*text
		words := 0
		for _, t := range graph.reaching(sink) {
			before := words
			for _, w := range word.FindAllString(t.value, -1) {
				if w[0] != '%' {
					words++
				}
			}
			if words > before {
				worded = append(worded, t)
			}
		}
		for _, t := range worded {
			if words > 1 && !t.reported {
				t.reported = true
				p.report(t.pos, fmt.Sprintf("%s flows to a model through %s", t.label, symbolOf(p.tree, sink)), fixPrompt)
			}
		}
	}
}

// checkPromptLooks reports text that reads like a prompt and is not known to be for people.
func checkPromptLooks(a *audit, graph *flowGraph) {
	forPeople := map[*text]bool{}
	for _, sink := range graph.matching(a.tree, a.policy.Prompts.ForPeople) {
		for _, t := range graph.reaching(sink) {
			forPeople[t] = true
		}
	}
	for _, t := range graph.texts {
		if !t.reported && !t.page && !forPeople[t] && readsLikePrompt(t.value, a.policy.Prompts.Phrases) {
			a.add(t.pos, a.rule.explain(t.label+" reads like a prompt", fixPrompt, nil))
		}
	}
}

func readsLikePrompt(value string, phrases policy.List) bool {
	value = " " + strings.ToLower(strings.Join(strings.Fields(value), " "))
	return phrases.Any(func(phrase string) bool { return strings.Contains(value, " "+phrase) })
}
