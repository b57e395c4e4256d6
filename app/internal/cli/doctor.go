package cli

import (
	"cmp"
	"slices"

	"github.com/spf13/cobra"

	halter "github.com/halter-run/halter/app"
)

func init() { register((*console).doctorCommand) }

func (c *console) doctorCommand() *cobra.Command {
	var dir, model, isolation string
	command := &cobra.Command{
		Use: "doctor", Short: "Try the model, store, sandbox and MCP servers, and say how to fix them", GroupID: groupSetup, Args: takes(),
		RunE: func(*cobra.Command, []string) error {
			signals := catchSignals()
			var checks []halter.Check
			h, err := c.open(dir, func(o *halter.Options) {
				o.Model, o.Sandbox.Isolation = cmp.Or(model, o.Model), cmp.Or(halter.Isolation(isolation), o.Sandbox.Isolation)
			})
			switch {
			case isUsage(err):
				checks = []halter.Check{{ID: "configuration", Detail: err.Error()}}
			case err != nil:
				checks = []halter.Check{{ID: "store", Detail: err.Error()}}
			default:
				defer h.Close()
				checks = h.Doctor(signals, dir)
			}
			if signals.Err() != nil {
				return exitCancelled
			}
			err = c.print(checks, func() {
				for _, check := range checks {
					if check.OK {
						c.out.say(green, "ok    %s: %s", check.ID, check.Detail)
					} else {
						c.out.say(red, "FAIL  %s: %s", check.ID, check.Detail)
					}
				}
			})
			if err == nil && slices.ContainsFunc(checks, func(check halter.Check) bool { return !check.OK }) {
				return exitFailed
			}
			return err
		},
	}
	addDirFlag(command, &dir)
	command.Flags().StringVarP(&model, "model", "m", "", "the `model` to try, as PROVIDER/NAME")
	command.Flags().StringVar(&isolation, "isolation", "", "the sandbox `tier` to try")
	return command
}
