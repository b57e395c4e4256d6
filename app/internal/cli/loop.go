package cli

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	halter "github.com/halter-run/halter/app"
)

func init() { register((*console).loopCommand) }

func (c *console) loopCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "loop", Short: "Improve a loop by evidence and your approval",
		Example: "  halter loop init mine.zio\n  halter loop evolve mine --suite mine.suite.jsonl\n  halter loop show ID\n  halter loop approve ID",
	}
	return parent(command,
		c.loopListCommand(), c.loopShowCommand(), c.loopDiffCommand(), c.loopProposeCommand(),
		c.loopEvalCommand(), c.loopCompareCommand(), c.loopEvolveCommand(),
		notFromARun(c.loopInitCommand()), notFromARun(c.loopConsentCommand()), notFromARun(c.loopApproveCommand()),
		notFromARun(c.loopDeclineCommand()), notFromARun(c.loopRollbackCommand()))
}

// notFromARun is for a run with no isolation. Any other cannot see the state that the command would change.
func notFromARun(command *cobra.Command) *cobra.Command {
	command.PreRunE = func(*cobra.Command, []string) error {
		if os.Getenv("HALTER_IN_RUN") != "" {
			return errors.New("this is a person's decision, and a run cannot make it")
		}
		return nil
	}
	return command
}

// person is the name under which decisions go into a loop's history.
func person() string {
	if account, err := user.Current(); err == nil {
		return account.Username
	}
	return "uid " + strconv.Itoa(os.Getuid())
}

func (c *console) loopListCommand() *cobra.Command {
	type row struct {
		ID      string `json:"id"`
		BuiltIn bool   `json:"built_in"`
		Active  string `json:"active,omitempty"`
		// Waiting counts the proposals that wait for a person.
		Waiting int `json:"waiting"`
	}
	return &cobra.Command{
		Use: "list", Short: "List the loops that --loop can name", Args: takes(),
		RunE: c.withStore(func(h *host, _ []string) error {
			loops, err := h.Loops()
			if err != nil {
				return err
			}
			var rows []row
			table := [][]string{{"LOOP", "VERSION", "WAITING FOR YOU"}}
			for _, loop := range loops {
				waiting := len(slices.DeleteFunc(loop.Proposals, func(p *halter.Proposal) bool { return !p.WaitsForPerson() }))
				rows = append(rows, row{ID: loop.Name, Active: string(loop.Active), Waiting: waiting})
				table = append(table, []string{loop.Name, short(loop.Active), strconv.Itoa(waiting)})
			}
			for _, name := range h.BuiltInLoops() {
				rows, table = append(rows, row{ID: name, BuiltIn: true}), append(table, []string{name, "built in"})
			}
			return c.print(rows, func() { c.out.table(table) })
		}),
	}
}

func (c *console) loopShowCommand() *cobra.Command {
	return &cobra.Command{
		Use: "show NAME", Short: "Show a loop and its history, a proposal and its evidence, or a version's source", Args: takes("NAME"),
		RunE: c.withStore(func(h *host, args []string) error {
			if loop, err := h.Loop(args[0]); err == nil {
				return c.print(loop, func() { showLoop(c.out, loop) })
			}
			if p, err := h.Proposal(args[0]); err == nil {
				diff, err := h.DiffLoops(string(p.Parent), string(p.Version))
				return cmp.Or(err, c.print(p, func() { c.showEvidence(p, diff) }))
			}
			version, err := h.LoopVersion(args[0])
			if err != nil {
				return err
			}
			return c.print(version, func() { showVersion(c.out, version) })
		}),
	}
}

func (c *console) loopInitCommand() *cobra.Command {
	r := halter.Registration{Zones: map[string]halter.Zone{}}
	var governed, protected []string
	command := &cobra.Command{
		Use: "init FILE", Short: "Register a loop as learnable, and write a sample suite beside it", Args: takes("FILE"),
		Example: "  halter loop init mine.zio --protected guard.zio\n  halter loop init revise --name mine",
		RunE: c.withStore(func(h *host, args []string) error {
			r.From, r.By = args[0], person()
			for _, file := range governed {
				r.Zones[file] = halter.Governed
			}
			for _, file := range protected {
				r.Zones[file] = halter.Protected
			}
			loop, err := h.InitLoop(r)
			if err != nil {
				return err
			}
			suite := filepath.Join(filepath.Dir(args[0]), loop.Name+".suite.jsonl")
			if _, err := os.Lstat(suite); errors.Is(err, fs.ErrNotExist) {
				if err := os.WriteFile(suite, []byte(halter.SampleSuite()), 0o644); err != nil {
					c.err.say(yellow, "no sample suite was written: %v", err)
				}
			}
			return c.print(loop, func() {
				c.out.say(plain, "%s is registered, at version %s", loop.Name, short(loop.Active))
				c.err.say(dim, "next: halter loop evolve %s --suite %s", loop.Name, suite)
			})
		}),
	}
	f := command.Flags()
	f.StringVar(&r.Name, "name", "", "the loop's `name` (default: the file's)")
	f.StringArrayVar(&governed, "governed", nil, "a change to this `module` is tried only with your consent")
	f.StringArrayVar(&protected, "protected", nil, "a change to this `module` is refused")
	f.Float64Var(&r.CostBound, "cost-bound", 1.5, "a proposal may take this many `times` the incumbent's turns and cost")
	return command
}

func (c *console) loopDiffCommand() *cobra.Command {
	return &cobra.Command{
		Use: "diff OLD NEW", Short: "Compare two loops form by form: files, names, proposals or versions", Args: takes("OLD", "NEW"),
		RunE: c.withStore(func(h *host, args []string) error {
			diff, err := h.DiffLoops(args[0], args[1])
			if err != nil {
				return err
			}
			return c.print(diff, func() { showLoopDiff(c.out, diff) })
		}),
	}
}

func (c *console) loopRollbackCommand() *cobra.Command {
	command := &cobra.Command{Use: "rollback NAME", Short: "Go back to the version before the latest approval", Args: takes("NAME")}
	reason := addReasonFlag(command)
	command.RunE = c.withStore(func(h *host, args []string) error {
		loop, err := h.RollbackLoop(args[0], person(), *reason)
		if err != nil {
			return err
		}
		return c.print(loop, func() { c.out.say(plain, "%s is back at version %s", loop.Name, short(loop.Active)) })
	})
	return command
}

func addReasonFlag(command *cobra.Command) *string {
	return command.Flags().String("reason", "", "`text` for the loop's history")
}

// onProposal makes a command's RunE of a decision that leaves a proposal to report on.
func (c *console) onProposal(command *cobra.Command, decide func(h *host, args []string) (*halter.Proposal, error)) *cobra.Command {
	command.RunE = c.withStore(func(h *host, args []string) error {
		p, err := decide(h, args)
		if err != nil {
			return err
		}
		return c.print(p, func() { c.sayStanding(p) })
	})
	return command
}

func (c *console) loopProposeCommand() *cobra.Command {
	command := &cobra.Command{Use: "propose NAME FILE", Short: "Offer a file as a loop's next version", Args: takes("NAME", "FILE")}
	reason := addReasonFlag(command)
	return c.onProposal(command, func(h *host, args []string) (*halter.Proposal, error) {
		return h.Propose(halter.Offer{Loop: args[0], File: args[1], By: person(), Note: *reason})
	})
}

func (c *console) loopConsentCommand() *cobra.Command {
	command := &cobra.Command{Use: "consent ID", Short: "Let a proposal in the governed zone be evaluated", Args: takes("ID")}
	return c.onProposal(command, func(h *host, args []string) (*halter.Proposal, error) { return h.ConsentToProposal(args[0], person()) })
}

func (c *console) loopApproveCommand() *cobra.Command {
	command := &cobra.Command{Use: "approve ID", Short: "Make a qualified proposal the active version", Args: takes("ID")}
	reason := addReasonFlag(command)
	return c.onProposal(command, func(h *host, args []string) (*halter.Proposal, error) {
		return h.ApproveProposal(halter.LoopApproval{Proposal: args[0], By: person(), Note: *reason})
	})
}

func (c *console) loopDeclineCommand() *cobra.Command {
	command := &cobra.Command{Use: "decline ID", Short: "Turn a proposal down", Args: takes("ID")}
	reason := addReasonFlag(command)
	return c.onProposal(command, func(h *host, args []string) (*halter.Proposal, error) {
		return h.DeclineProposal(args[0], person(), *reason)
	})
}
