package cli

import (
	"github.com/spf13/cobra"

	halter "github.com/halter-run/halter/app"
)

func init() { register((*console).whyCommand) }

func (c *console) whyCommand() *cobra.Command {
	var question halter.Question
	command := &cobra.Command{
		Use: "why [RUN]", Short: "Say why each call of a run was allowed or refused, or what a call would meet", GroupID: groupRuns, Args: cobra.MaximumNArgs(1),
		Example: "  halter why RUN\n  halter why --host example.com\n  halter why --tool write_file --path deploy/prod.yml",
		RunE: func(command *cobra.Command, args []string) error {
			switch hypothetical := question.Tool+question.Host+question.Path != ""; {
			case hypothetical == (len(args) == 1):
				return usagef("give either a RUN, or any of --tool, --host and --path")
			case hypothetical:
				return c.whyWould(question)
			}
			return c.withStore(c.whyDid)(command, args)
		},
	}
	addDirFlag(command, &question.Dir)
	command.Flags().StringVar(&question.Tool, "tool", "", "the `tool` that would be called")
	command.Flags().StringVar(&question.Host, "host", "", "the `host` that fetch, or with --tool shell a command, would reach")
	command.Flags().StringVar(&question.Path, "path", "", "the `path`, from the workspace's root, that a file tool would be given")
	return command
}

func (c *console) whyWould(question halter.Question) error {
	h, err := c.open(question.Dir)
	if err != nil {
		return err
	}
	defer h.Close()
	decision, err := h.Decide(question)
	if err != nil {
		return err
	}
	return c.print(decision, func() { c.out.say(plain, "%s: %s", decision.Action, decision.Reason) })
}

func (c *console) whyDid(h *host, args []string) error {
	rulings, err := h.Why(args[0])
	if err != nil {
		return err
	}
	return c.print(rulings, func() {
		if len(rulings) == 0 {
			c.err.say(plain, "the run has made no calls")
		}
		run := args[0]
		for _, r := range rulings {
			if r.Run != run {
				run = r.Run
				c.out.say(dim, "subagent %s:", run)
			}
			c.out.say(bold, "%s", describeCall(r.Tool, r.Arguments))
			c.out.say(plain, "  %s: %s", r.Status, oneLine(r.Why))
		}
	})
}
