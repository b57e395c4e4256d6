package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	halter "github.com/halter-run/halter/app"
)

// completer offers values, with what each one is.
type completer func(h *host, offer func(value, description string))

// runsOffered is as many of the latest runs as a person would look through.
const runsOffered = 50

// addCompletions goes by the names of flags, and of each command's first argument, so a new command needs no more.
func (c *console) addCompletions(command *cobra.Command) {
	for _, child := range command.Commands() {
		c.addCompletions(child)
	}
	switch _, arguments, _ := strings.Cut(command.Use, " "); {
	case strings.HasPrefix(strings.TrimPrefix(arguments, "["), "RUN"):
		command.ValidArgsFunction = firstArgument(c.completion(offerRuns, cobra.ShellCompDirectiveKeepOrder))
	case arguments == "GATE":
		command.ValidArgsFunction = firstArgument(c.completion(offerGates, 0))
	case strings.HasPrefix(arguments, "NAME") && command.Parent().Name() == "loop":
		command.ValidArgsFunction = firstArgument(c.completion(offerOwnLoops, 0))
	}
	flag := func(name string, complete cobra.CompletionFunc) {
		if command.Flags().Lookup(name) != nil {
			_ = command.RegisterFlagCompletionFunc(name, complete) // it exists, and is registered once
		}
	}
	flag("model", c.completion(offerModels, 0))
	flag("proposer-model", c.completion(offerModels, 0))
	flag("thread", c.completion(offerThreads, cobra.ShellCompDirectiveKeepOrder))
	flag("loop", orFiles(c.completion(offerLoops, 0)))
	flag("dir", cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs))
	flag("isolation", cobra.FixedCompletions([]string{"auto", "namespaces", "landlock", "none"}, cobra.ShellCompDirectiveNoFileComp))
}

func (c *console) completion(complete completer, directive cobra.ShellCompDirective) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) (offers []string, _ cobra.ShellCompDirective) {
		folders, settings, err := load("")
		if err != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		h, err := openHost(folders, settings)
		if err != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		defer h.Close()
		complete(h, func(value, description string) {
			// Anyone who can start a run can name a thread, so nothing is offered that a shell would act on.
			const inert = "abcdefghijklmnopqrstuvwxyz0123456789-_./:@+"
			if strings.HasPrefix(value, typed) && strings.Trim(strings.ToLower(value), inert) == "" {
				offers = append(offers, cobra.CompletionWithDesc(value, printable(clip(description, 60))))
			}
		})
		return offers, directive | cobra.ShellCompDirectiveNoFileComp
	}
}

func firstArgument(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveDefault
		}
		return complete(command, args, typed)
	}
}

// orFiles lets the shell offer files when nothing else fits.
func orFiles(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		offers, _ := complete(command, args, typed)
		return offers, cobra.ShellCompDirectiveDefault
	}
}

func offerRuns(h *host, offer func(value, description string)) {
	runs, _ := h.List(halter.ListOptions{Limit: runsOffered})
	for _, run := range runs {
		offer(run.ID, standing(run)+": "+run.Title)
	}
}

func offerThreads(h *host, offer func(value, description string)) {
	runs, _ := h.List(halter.ListOptions{Limit: runsOffered})
	for i, run := range runs {
		if !slices.ContainsFunc(runs[:i], func(later halter.Run) bool { return later.Thread == run.Thread }) {
			offer(run.Thread, run.Title)
		}
	}
}

func offerGates(h *host, offer func(value, description string)) {
	runs, _ := h.Gated()
	for _, run := range runs {
		for _, gate := range run.Gates {
			if isApproval(gate) {
				offer(gate.ID, describeCall(gate.Tool, string(gate.Arguments)))
			}
		}
	}
}

func offerModels(h *host, offer func(value, description string)) {
	for _, model := range h.Models() {
		if model.Ready || model.Default {
			offer(model.ID, "")
		}
	}
}

func offerOwnLoops(h *host, offer func(value, description string)) {
	loops, _ := h.Loops()
	for _, loop := range loops {
		offer(loop.Name, "registered")
	}
}

func offerLoops(h *host, offer func(value, description string)) {
	offerOwnLoops(h, offer)
	for _, name := range h.BuiltInLoops() {
		offer(name, "built in")
	}
}
