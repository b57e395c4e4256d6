// Package cli is the halter command, a thin client of package halter.
//
// Each command is a method of console that its file registers in init. It gets
// a runtime from open or openRun, prints data with print and progress with
// c.err, and returns an error, from which Main works out the exit status.
package cli

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	halter "github.com/halter-run/halter/app"
	"github.com/halter-run/halter/app/internal/cli/editor"
)

// console is one invocation of the command.
type console struct {
	version string
	// out takes the answer or the data, and err everything else.
	out, err *stream
	in       *bufio.Reader
	json     bool
	// editor is set while a chat has the terminal.
	editor *editor.Editor

	telemetry telemetry
}

// The headings under which help lists commands.
const (
	groupRuns    = "runs"
	groupChanges = "changes"
	groupSetup   = "setup"
)

var commands []func(*console) *cobra.Command

// register adds commands. One with no GroupID is listed last.
func register(more ...func(*console) *cobra.Command) { commands = append(commands, more...) }

// Main runs the command line and returns the exit status.
func Main(version string) int {
	c := &console{version: version, out: newStream(os.Stdout), err: newStream(os.Stderr), in: bufio.NewReader(os.Stdin)}
	root := &cobra.Command{
		Use:           "halter",
		Short:         "Halter runs AI agents that can be left alone.",
		Example:       `  halter run --check "go test ./..." "Fix the failing test"`,
		Version:       c.release(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("halter {{.Version}}\n")
	root.PersistentFlags().BoolVar(&c.json, "json", false, "print data as JSON")
	root.AddGroup(&cobra.Group{ID: groupRuns, Title: "Runs:"}, &cobra.Group{ID: groupChanges, Title: "Changes:"}, &cobra.Group{ID: groupSetup, Title: "Setup:"})
	for _, command := range commands {
		root.AddCommand(command(c))
	}
	c.addCompletions(root)
	parsed := false
	root.PersistentPreRun = func(*cobra.Command, []string) { parsed = true }

	defer c.telemetry.flush(c.err)
	command, err := root.ExecuteC()
	if err != nil && !parsed {
		err = usagef("%s; see `%s --help`", strings.Replace(oneLine(err.Error()), ` for "halter" Did you mean this?`, "; the nearest is", 1), command.CommandPath())
	}
	return c.exit(err)
}

// exitStatus is an error that has been reported already.
type exitStatus int

const (
	exitFailed    exitStatus = 1
	exitUsage     exitStatus = 2
	exitWaiting   exitStatus = 3
	exitCancelled exitStatus = 130
)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// usageError is a mistake in the arguments or the configuration.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func isUsage(err error) bool {
	_, usage := errors.AsType[usageError](err)
	return usage || errors.Is(err, halter.ErrInvalid) || errors.Is(err, halter.ErrNotFound)
}

func (c *console) exit(err error) int {
	if err == nil {
		return 0
	}
	if status, reported := errors.AsType[exitStatus](err); reported {
		return int(status)
	}
	c.err.say(red, "halter: %v", err)
	if isUsage(err) {
		return int(exitUsage)
	}
	return int(exitFailed)
}

// takes accepts exactly the named arguments.
func takes(names ...string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			return fmt.Errorf("%s is missing", names[len(args)])
		case len(args) > len(names):
			return fmt.Errorf("unexpected argument %q (quote text that has spaces)", args[len(names)])
		}
		return nil
	}
}

// parent returns a command that only holds others.
func parent(command *cobra.Command, children ...*cobra.Command) *cobra.Command {
	command.Args = cobra.NoArgs
	command.RunE = func(command *cobra.Command, _ []string) error { return command.Help() }
	command.AddCommand(children...)
	return command
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
