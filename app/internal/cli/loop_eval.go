package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	halter "github.com/halter-run/halter/app"
)

// experiment makes a command of work that runs a suite. Work reports whether what it tried has passed.
func (c *console) experiment(command *cobra.Command, x *halter.Experiment, work func(context.Context, *host, []string) (bool, error)) *cobra.Command {
	f := command.Flags()
	f.StringVar(&x.Suite, "suite", "", "the `file` of tasks, one JSON object a line")
	f.StringVarP(&x.Model, "model", "m", "", "the `model`, as PROVIDER/NAME")
	f.StringVar(&x.Effort, "effort", "", "the `level` at which a reasoning model thinks")
	f.IntVar(&x.MaxTurns, "max-turns", 0, "give each run `N` model calls (default: the incumbent's own, or 30)")
	f.DurationVar(&x.Timeout, "timeout", 0, "fail a run after this `duration` (default 10m)")
	f.Float64Var(&x.MaxCost, "max-cost", 0, "pause after spending this many `USD` in all (default 10, for priced models)")
	f.IntVar(&x.Parallel, "parallel", 0, "have `N` runs going at once (default 4)")
	command.Long = command.Short + ".\nIf it is interrupted, the same command goes on and pays for no run twice.\n\n" +
		"Exit status: 0 passed, 1 did not, 2 bad usage or suite, 3 paused at the cap on cost, 130 interrupted."
	command.RunE = func(_ *cobra.Command, args []string) error {
		if x.Suite == "" {
			return usagef("--suite FILE is missing")
		}
		if f.Changed("max-cost") && !(x.MaxCost > 0) {
			return usagef("--max-cost must be above 0")
		}
		h, err := c.open("")
		if err != nil {
			return err
		}
		defer h.Close()
		x.Progress = c.showProgress
		signals := catchSignals()
		switch passed, err := work(signals, h, args); {
		case errors.Is(err, halter.ErrPaused):
			c.err.say(yellow, "%v", err)
			return exitWaiting
		case err != nil && signals.Err() != nil:
			c.err.say(yellow, "interrupted; the same command goes on from here")
			return exitCancelled
		case err == nil && !passed:
			return exitFailed
		default:
			return err
		}
	}
	return command
}

// showProgress redraws a bar on a terminal, and elsewhere says when each phase begins.
func (c *console) showProgress(p halter.EvaluationProgress) {
	const width = 30
	switch {
	case p.Phase == "proposing":
		c.err.say(dim, "round %d of %d: asking for a rewrite", p.Done+1, p.Total)
	case p.Total == 0:
	case !c.err.terminal && p.Done == 0:
		c.err.say(dim, "%s: %d runs", p.Phase, p.Total)
	case c.err.terminal:
		filled := width * p.Done / p.Total
		_, _ = c.err.file.WriteString("\r") // write would spell it out
		c.err.write(plain, fmt.Sprintf("%-8s %s%s %d/%d runs", p.Phase, strings.Repeat("█", filled), strings.Repeat("░", width-filled), p.Done, p.Total))
		if p.Done == p.Total {
			c.err.endLine()
		}
	}
}

func addTrainingOnlyFlag(command *cobra.Command, x *halter.Experiment) {
	command.Flags().BoolVar(&x.TrainingOnly, "training-only", false, "leave the holdout, and its few queries, alone")
}

func (c *console) loopEvalCommand() *cobra.Command {
	var x halter.Experiment
	command := &cobra.Command{Use: "eval ID --suite FILE", Short: "Run a proposal and the incumbent on a suite, and apply the gates", Args: takes("ID")}
	addTrainingOnlyFlag(command, &x)
	return c.experiment(command, &x, func(ctx context.Context, h *host, args []string) (bool, error) {
		report, err := h.EvaluateProposal(ctx, args[0], x)
		if err != nil {
			return false, err
		}
		p, err := h.Proposal(args[0])
		if err != nil {
			return false, err
		}
		return len(p.Objections()) == 0, c.print(report, func() {
			showEvaluation(c.out, report)
			c.sayStanding(p)
		})
	})
}

func (c *console) loopCompareCommand() *cobra.Command {
	var x halter.Experiment
	var newModel string
	command := &cobra.Command{
		Use: "compare OLD NEW --suite FILE", Short: "Evaluate any two loops, Go families or models in the same way", Args: takes("OLD", "NEW"),
		Example: "  halter loop compare text revise --suite s.jsonl\n  halter loop compare default default --suite s.jsonl -m openai/A --new-model openai/B",
	}
	addTrainingOnlyFlag(command, &x)
	command.Flags().StringVar(&newModel, "new-model", "", "the `model` for NEW, if it differs")
	return c.experiment(command, &x, func(ctx context.Context, h *host, args []string) (bool, error) {
		report, err := h.CompareLoops(ctx, halter.Contender{Loop: args[0]}, halter.Contender{Loop: args[1], Model: newModel}, x)
		if err != nil {
			return false, err
		}
		return len(report.Objections()) == 0, c.print(report, func() { showEvaluation(c.out, report) })
	})
}

func (c *console) loopEvolveCommand() *cobra.Command {
	var v halter.Evolution
	command := &cobra.Command{Use: "evolve NAME --suite FILE", Short: "Have a model rewrite a loop, up to a proposal that waits for you", Args: takes("NAME")}
	command.Flags().IntVar(&v.Rounds, "rounds", 0, "ask for at most `N` rewrites (default 3)")
	command.Flags().StringVar(&v.ProposerModel, "proposer-model", "", "the `model` that rewrites the loop (default: --model)")
	return c.experiment(command, &v.Experiment, func(ctx context.Context, h *host, args []string) (bool, error) {
		rounds, err := h.Evolve(ctx, args[0], v)
		if err != nil {
			return false, err
		}
		result := struct {
			// ID is that of the proposal that waits for a person, if there is one.
			ID     string               `json:"id,omitempty"`
			Rounds []halter.EvolveRound `json:"rounds"`
		}{Rounds: append([]halter.EvolveRound{}, rounds...)}
		if last := len(rounds) - 1; last >= 0 && rounds[last].WaitsForPerson() {
			result.ID = rounds[last].Proposal.ID
		}
		return result.ID != "" || rounds == nil, c.print(result, func() { c.showRounds(rounds) })
	})
}

func (c *console) showRounds(rounds []halter.EvolveRound) {
	if rounds == nil {
		c.out.say(plain, "the loop passes every training task, so there is nothing to learn from: add harder ones")
	}
	for i, round := range rounds {
		switch p := round.Proposal; {
		case p == nil:
			c.out.say(plain, "round %d: %s", i+1, round.Refusal)
		case round.WaitsForPerson():
			c.out.say(plain, "round %d: %s", i+1, oneLine(p.Note))
			for _, report := range p.Evaluations {
				showEvaluation(c.out, report)
			}
			c.sayStanding(p)
		case len(p.Objections()) > 0:
			c.out.say(plain, "round %d: proposal %s failed the %s gate: %s", i+1, p.ID, p.Objections()[0].Name, p.Objections()[0].Detail)
		case p.Status == halter.NeedsEvaluation:
			c.out.say(plain, "round %d: proposal %s gained nothing on the training split", i+1, p.ID)
		default:
			c.out.say(plain, "round %d: proposal %s: %s", i+1, p.ID, p.Status)
		}
	}
}
