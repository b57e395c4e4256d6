package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	halter "github.com/halter-run/halter/app"
	"github.com/halter-run/halter/app/internal/config"
	"github.com/halter-run/halter/contracts"
)

func init() { register((*console).hooksCommand) }

func configuredHooks(tables []config.Hook) (hooks []halter.Hook) {
	for _, table := range tables {
		declare := halter.DeclareHook
		if table.Untrusted {
			declare = halter.ThirdPartyHook
		}
		hooks = append(hooks, declare(table.Spec))
	}
	return hooks
}

func (c *console) hooksCommand() *cobra.Command {
	return parent(
		&cobra.Command{Use: "hooks", Short: "List, install and try out the rules that narrow runs", GroupID: groupSetup},
		c.hooksListCommand(), c.hooksInstallCommand(), c.hooksRemoveCommand(), c.hooksTestCommand(),
	)
}

func (c *console) hooksListCommand() *cobra.Command {
	var dir string
	command := &cobra.Command{
		Use: "list", Short: "Check the hooks, and list them in the order in which they run", Args: takes(),
		RunE: func(*cobra.Command, []string) error {
			h, err := c.open(dir)
			if err != nil {
				return err
			}
			defer h.Close()
			return c.showHooks(h.Hooks())
		},
	}
	addDirFlag(command, &dir)
	return command
}

func (c *console) showHooks(hooks []halter.HookSummary) error {
	rows := [][]string{{"NAME", "CLASS", "ON", "DOES", "SOURCE"}}
	for _, h := range hooks {
		rows = append(rows, []string{h.ID, string(h.Class), string(h.On), h.Does, h.Source})
	}
	return c.print(hooks, func() { c.out.table(rows) })
}

// packageOptions read no hooks, so that a package that is damaged can be replaced or removed.
func packageOptions() (halter.Options, error) {
	folders, err := config.Locate(os.Getenv)
	if err != nil {
		return halter.Options{}, usageError{err}
	}
	return options(folders, &config.Config{}), nil
}

// manifestAt returns the file of [[hooks]] that a path stands for, and a name for its package.
func manifestAt(path string) (manifest, name string, err error) {
	if manifest, err = filepath.Abs(path); err != nil {
		return "", "", err
	}
	if info, err := os.Stat(manifest); err == nil && info.IsDir() {
		manifest = filepath.Join(manifest, "hooks.toml")
	} else if filepath.Ext(manifest) == ".wasm" {
		return "", "", usagef("%s needs a hooks.toml beside it, with a [[hooks]] table that has its name, on and wasm: give that folder", path)
	}
	if name = strings.TrimSuffix(filepath.Base(manifest), ".toml"); name == "hooks" {
		name = filepath.Base(filepath.Dir(manifest))
	}
	return manifest, name, nil
}

func (c *console) hooksInstallCommand() *cobra.Command {
	var name string
	command := &cobra.Command{
		Use: "install PATH", Short: "Install a third party's rules and WASM guests", Args: takes("PATH"),
		Long: "Install a file of [[hooks]], or a folder with a hooks.toml, and the WASM guests that it names.\nInstalled hooks can restrict and observe. They reach no file, network or program.",
		RunE: func(_ *cobra.Command, args []string) error {
			options, err := packageOptions()
			if err != nil {
				return err
			}
			manifest, usual, err := manifestAt(args[0])
			if err != nil {
				return err
			}
			hooks, err := halter.InstallHooks(options, cmp.Or(name, usual), manifest)
			if err != nil {
				return err
			}
			return c.showHooks(hooks)
		},
	}
	command.Flags().StringVar(&name, "name", "", "the package's `name`, if not that of its folder or file")
	return command
}

func (c *console) hooksRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use: "rm PACKAGE", Short: "Remove an installed package", Args: takes("PACKAGE"),
		RunE: func(_ *cobra.Command, args []string) error {
			options, err := packageOptions()
			if err == nil {
				err = halter.RemoveHooks(options, args[0])
			}
			if err != nil {
				return err
			}
			return c.print(map[string]string{"id": args[0]}, func() { c.err.say(plain, "removed %s", args[0]) })
		},
	}
}

func (c *console) hooksTestCommand() *cobra.Command {
	var file string
	rule := halter.HookSpec{Name: "when", Action: contracts.Deny, Reason: "the condition holds"}
	command := &cobra.Command{
		Use: "test RUN", Short: "Show what hooks would have blocked in a recorded run", Args: takes("RUN"),
		Long:    "Try a rule, a file of [[hooks]], or else the present hooks, on a recorded run and its children.\nNothing is changed: commands are not run, and caps start empty.",
		Example: `  halter hooks test RUN --when 'runs(args.command, "git push")'`,
	}
	command.RunE = c.withRun(func(h *host, run halter.Run, _ []string) error {
		tables := h.config.Hooks
		if command.Flags().Changed("when") {
			tables = []config.Hook{{Spec: rule}}
		} else if file != "" {
			manifest, _, err := manifestAt(file)
			specs, readErr := config.ReadHooks(manifest)
			if err = cmp.Or(err, readErr); err != nil {
				return usageError{err}
			}
			tables = nil
			for _, spec := range specs {
				tables = append(tables, config.Hook{Spec: spec, Untrusted: spec.WASM != ""})
			}
		} else if command.Flags().Changed("on") {
			return usageError{errors.New("--on goes with --when")}
		}
		for _, table := range tables {
			if table.Command != "" {
				c.err.say(yellow, "%s is a command, and is not tried", table.Name)
			}
		}
		var tried []halter.Hook
		if command.Flags().Changed("when") || file != "" {
			tried = configuredHooks(tables)
		}
		trial, err := h.TryHooks(command.Context(), run.ID, tried...)
		if err != nil {
			return err
		}
		return c.print(trial, func() { c.showTrial(trial) })
	})
	command.Flags().StringVar(&rule.When, "when", "", "try a rule that denies where this CEL `condition` holds")
	command.Flags().StringVar((*string)(&rule.On), "on", string(halter.BeforeTool), "the `point` of that rule")
	command.Flags().StringVar(&file, "file", "", "try the [[hooks]] of this `path`")
	command.MarkFlagsMutuallyExclusive("when", "file")
	return command
}

func (c *console) showTrial(trial halter.HookTrial) {
	rows := [][]string{{"TURN", "HOOK", "WOULD", "WHAT", "WHY"}}
	counts := map[contracts.Action]int{}
	for _, f := range trial.Findings {
		counts[f.Action]++
		would, what := string(f.Action), string(f.Point)
		if f.Action == contracts.Pass && f.Redactions > 0 {
			would = fmt.Sprintf("redact %d", f.Redactions)
		} else if f.Action == contracts.Pass {
			would = "add context"
		}
		if f.Call != nil {
			if what = f.Call.Tool + " " + clip(f.Call.Arguments, 80); f.Point == halter.AfterTool {
				what = "result of " + what
			}
		}
		rows = append(rows, []string{fmt.Sprint(f.Turn), f.Hook, would, what, clip(cmp.Or(f.Reason, f.Context), 160)})
	}
	if len(trial.Findings) > 0 {
		c.out.table(rows)
	}
	c.out.say(bold, "calls: %d, denials: %d, questions: %d", trial.Calls, counts[contracts.Deny], counts[contracts.Ask])
}
