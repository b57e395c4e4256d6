package cli

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	halter "github.com/halter-run/halter/app"
)

// requestFlags are the flags that describe a run.
type requestFlags struct {
	halter.Request
	workspace                      halter.Workspace
	schema                         string
	allowHosts, allowTools, attach []string
	given                          func(flag string) bool
}

func (r *requestFlags) addTo(command *cobra.Command) {
	f := command.Flags()
	addDirFlag(command, &r.workspace.Dir)
	f.StringVar(&r.Thread, "thread", "", "continue the conversation with this `id`, or start it")
	f.StringArrayVar(&r.attach, "attach", nil, "send this image or text `file` with the task")
	f.StringVar(&r.schema, "schema", "", "the result must fit the JSON Schema in this `file`")
	r.addTermsTo(command)
}

// addTermsTo adds the flags that hold whatever the folder and the task are.
func (r *requestFlags) addTermsTo(command *cobra.Command) {
	f, w := command.Flags(), &r.workspace
	f.SortFlags, r.given = false, f.Changed
	f.StringVarP(&r.Model, "model", "m", "", "the `model`, as PROVIDER/NAME")
	f.StringVar(&r.Effort, "effort", "", "the `level` at which a reasoning model thinks")
	f.StringVar(&r.Loop, "loop", "", "the `loop`: a name or FILE.zio")
	f.StringVar(&w.Check, "check", "", "a `command` that must pass, in the jail, for the run to complete")
	f.StringArrayVar(&w.Protect, "protect", nil, "the run cannot complete with paths that match this `glob` changed")
	f.BoolVar(&w.Review, "review", false, "leave the changes staged")
	addLimitFlags(command, &r.Limits)
	f.BoolVar(&r.Unattended, "unattended", false, "deny whatever would ask")
	f.StringSliceVar(&r.Tools, "tools", []string{"*"}, "offer only these `tools`: names or globs, with commas between")
	f.StringArrayVar(&r.allowHosts, "allow-host", nil, "let fetch and commands reach this `host`")
	f.StringArrayVar(&r.allowTools, "allow-tool", nil, "let this `tool` run without asking")
	f.StringArrayVar(&w.Env, "env", nil, "pass this `variable` to commands")
	f.StringArrayVar(&w.Read, "read", nil, "show this `path` to commands, read-only")
	f.StringVar((*string)(&w.Isolation), "isolation", "", "the sandbox's `tier`: auto, namespaces, landlock or none (every command asks)")
}

func addLimitFlags(command *cobra.Command, l *halter.Limits) {
	f := command.Flags()
	f.IntVar(&l.MaxTurns, "max-turns", 0, fmt.Sprintf("fail after `N` model calls (default %d)", defaults.MaxTurns))
	f.Float64Var(&l.MaxCost, "max-cost", 0, fmt.Sprintf("wait after spending this many `USD` (default %v, for priced models)", defaults.MaxCost))
	f.IntVar(&l.MaxTokens, "max-tokens", 0, "wait after using `N` tokens")
	f.DurationVar(&l.Timeout, "timeout", 0, "fail after this `duration` of work, such as 30m")

	// To the runtime zero means the default, which is not what someone who types it means.
	command.PreRunE = func(*cobra.Command, []string) error {
		for name, positive := range map[string]bool{"max-turns": l.MaxTurns > 0, "max-cost": l.MaxCost > 0, "max-tokens": l.MaxTokens > 0, "timeout": l.Timeout > 0} {
			if f.Changed(name) && !positive {
				return usagef("--%s must be above 0", name)
			}
		}
		return nil
	}
}

// request reads the files that the flags name.
func (r *requestFlags) request(task string) (request halter.Request, err error) {
	// An empty value is likely a script's unset variable, and must not drop a safeguard.
	for name, values := range map[string][]string{
		"dir": {r.workspace.Dir}, "check": {r.workspace.Check}, "schema": {r.schema},
		"protect": r.workspace.Protect, "allow-host": r.allowHosts, "allow-tool": r.allowTools,
	} {
		if r.given(name) && slices.Contains(values, "") {
			return request, usagef("--%s is empty: give it a value, or leave it out", name)
		}
	}
	request = r.Request
	request.Task, request.Workspace = task, &r.workspace
	for _, host := range r.allowHosts {
		request.Grants = append(request.Grants, halter.Grant{Action: halter.Allow, Host: host, Source: "--allow-host"})
	}
	for _, tool := range r.allowTools {
		request.Grants = append(request.Grants, halter.Grant{Action: halter.Allow, Tool: tool, Source: "--allow-tool"})
	}
	for _, path := range r.attach {
		data, err := readFile(path)
		if err != nil {
			return request, fmt.Errorf("--attach: %w", err)
		}
		request.Attachments = append(request.Attachments, halter.Attachment{Name: filepath.Base(path), Data: data})
	}
	if r.schema != "" {
		if request.Schema, err = readFile(r.schema); err != nil {
			return request, fmt.Errorf("--schema: %w", err)
		}
		if len(request.Schema) == 0 {
			return request, usagef("--schema: %s is empty", r.schema)
		}
	}
	return request, nil
}
