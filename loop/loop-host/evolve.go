package loophost

import (
	_ "embed"
	"fmt"
	"strings"
)

// SampleSuite is a small suite of tasks in Zio, to start from.
//
//go:embed evolve_suite.jsonl
var SampleSuite string

// FileMark begins the line with which a proposer names the module that follows.
const FileMark = ";; file:"

// TrialTask words a suite's task for a run. Entry is empty for a task in a workspace.
func TrialTask(prompt, entry, language string) string {
	return render("trial_task", struct{ Prompt, Entry, Language string }{strings.TrimSpace(prompt), entry, language})
}

// EvolveSystem returns the system prompt of the model that rewrites a loop.
func EvolveSystem() string { return render("evolve_system", FileMark) }

// EvolveBrief is all that such a model is told. It has no place for a hidden case or the holdout.
type EvolveBrief struct {
	Modules         []EvolveModule
	Tasks, MaxTurns int
	CostBound       float64
	Failures        []EvolveFailure
	Earlier         []EvolveAttempt
}

// EvolveModule is one file of the loop.
type EvolveModule struct{ File, Zone, Source string }

// EvolveFailure is a training task that the loop failed, with its last program, if any.
type EvolveFailure struct{ Task, Program, Why string }

// EvolveAttempt is an earlier reply, and what came of it on the training split.
type EvolveAttempt struct {
	Reply, Refusal string
	Tried          bool
	Won, Lost      int
	Objections     []string
}

// Text shows only the first failures: a pattern in them is plain long before the prompt is full.
func (b EvolveBrief) Text() string {
	const shown = 12
	var evidence []string
	for _, failure := range b.Failures[:min(len(b.Failures), shown)] {
		evidence = append(evidence, render("evolve_failure", failure))
	}
	return render("evolve_ask", struct {
		EvolveBrief
		Mark, Evidence string
	}{b, FileMark, Untrusted(fmt.Sprintf("the first %d failed runs", len(evidence)), strings.Join(evidence, "\n\n"))})
}
