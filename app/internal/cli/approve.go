package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/spf13/cobra"

	halter "github.com/halter-run/halter/app"
	"github.com/halter-run/halter/app/internal/config"
)

func init() { register((*console).approveCommand, (*console).denyCommand) }

func (c *console) approveCommand() *cobra.Command {
	return &cobra.Command{
		Use: "approve GATE", Short: "Let a waiting call run, once", GroupID: groupRuns, Args: takes("GATE"),
		RunE: c.withStore(func(h *host, args []string) error {
			run, err := h.Approve(args[0])
			return c.answered(h, "approved", run, err)
		}),
	}
}

func (c *console) denyCommand() *cobra.Command {
	var reason string
	command := &cobra.Command{
		Use: "deny GATE", Short: "Refuse a waiting call", GroupID: groupRuns, Args: takes("GATE"),
		RunE: func(_ *cobra.Command, args []string) error {
			h, err := c.open("", leaveToWorkers) // the configuration names keys to redact from the reason
			if err != nil {
				return err
			}
			defer h.Close()
			run, err := h.Deny(args[0], reason)
			return c.answered(h, "denied", run, err)
		},
	}
	command.Flags().StringVar(&reason, "reason", "", "`text` for the model to read")
	return command
}

func (c *console) answered(h *host, answer string, run halter.Run, err error) error {
	if err != nil {
		return err
	}
	return c.print(run, func() {
		c.err.say(plain, "%s", answer)
		if h.Machine() != "" && run.Status != halter.Waiting {
			c.err.say(plain, "a worker takes it from here; without one, `halter resume %s`%s", run.ID, whereToType(run))
			return
		}
		sayWhatNext(c.err, run)
	})
}

// errUndecided means that the person left a question unanswered, and the run parked.
var errUndecided = errors.New("undecided")

func isApproval(gate halter.Gate) bool { return gate.Tool != "" }

func (c *console) canSettle(run halter.Run) bool {
	return run.Status == halter.Waiting && slices.ContainsFunc(run.Gates, isApproval) && c.interactive()
}

// settle asks about each call that waits, and sets the run going again.
func (c *console) settle(ctx context.Context, h *host, run halter.Run) error {
	for _, gate := range run.Gates {
		if !isApproval(gate) {
			continue
		}
		switch err := c.ask(ctx, h, gate); {
		case errors.Is(err, io.EOF):
			return errUndecided
		case errors.Is(err, halter.ErrConflict): // it was answered elsewhere meanwhile
			c.err.say(yellow, "%v", err)
		case err != nil:
			return err
		}
	}
	if err := h.Resume(run.ID, halter.Limits{}); !errors.Is(err, halter.ErrConflict) {
		return err
	}
	return nil
}

func (c *console) ask(ctx context.Context, h *host, gate halter.Gate) (err error) {
	c.err.say(plain, "")
	showForApproval(c.err, gate)
	rule, offered := gate.Always(), !gate.Insisted
	c.err.say(plain, "  y  yes, once")
	if offered {
		c.err.say(plain, "  a  always: add %q to %s", rule, h.folders.ConfigFile())
	}
	c.err.say(plain, "  n  no, with a reason for the model\n  l  later: leave the run waiting")
	for {
		answer, err := c.prompt(ctx, "Allow it? ")
		if err != nil {
			return err
		}
		switch strings.ToLower(answer) {
		case "a", "always":
			if !offered {
				continue
			}
			if err := h.Remember(rule); err != nil {
				c.err.say(red, "%v", err)
				continue
			}
			fallthrough
		case "y", "yes", "once":
			_, err = h.Approve(gate.ID)
			return err
		case "n", "no", "deny":
			if answer, err = c.prompt(ctx, "Reason (optional): "); err == nil {
				_, err = h.Deny(gate.ID, answer)
			}
			return err
		case "l", "later":
			return errUndecided
		}
	}
}

// Remember saves a grant, and puts it in force for the run that is parked.
func (h *host) Remember(rule halter.Grant) error {
	if err := config.AddGrant(h.folders, rule); err != nil {
		return err
	}
	rule.Source = "config.toml"
	h.options.Grants = append(h.options.Grants, rule)
	return h.reopen()
}

// showForApproval shows a command as a shell would and an edit as a diff, uncut.
// A call with any other argument than those is shown as JSON, so that nothing is left out.
func showForApproval(to *stream, gate halter.Gate) {
	var arguments map[string]string
	if json.Unmarshal(gate.Arguments, &arguments) != nil {
		clear(arguments)
	}
	exact := func(name string) string { return strings.ReplaceAll(arguments[name], "\r", `\u000d`) }
	title, diff := strconv.Quote(arguments["path"]), ""
	switch fmt.Sprintf("%s%q", gate.Tool, slices.Sorted(maps.Keys(arguments))) {
	case `shell["command"]`:
		title = "$ " + strings.ReplaceAll(exact("command"), "\n", "\n  ")
	case `edit_file["new" "old" "path"]`:
		title, diff = "in "+title+":", changedLines(exact("old"), exact("new"))
	case `write_file["content" "path"]`:
		title, diff = "all of "+title+" becomes:", changedLines("", exact("content"))
	default:
		describeGate(to, gate)
		return
	}
	to.say(yellow, "%s needs approval: %s", gate.Tool, gate.Reason)
	to.say(bold, "%s", indent("    ", title))
	showDiff(to, "    ", diff)
}

// changedLines is a diff of two passages, with all of their lines and no header.
func changedLines(before, after string) string {
	if !strings.HasSuffix(before, "\n") && !strings.HasSuffix(after, "\n") && before != "" && after != "" {
		before, after = before+"\n", after+"\n" // both end within a line, which is no difference
	}
	diff, _ := udiff.ToUnified("", "", before, udiff.Lines(before, after), len(before)) // the edits are its own
	_, diff, _ = strings.Cut(diff, " @@\n")
	return diff
}

// exactArguments spells the arguments afresh, so that no needless escape hides what they say.
func exactArguments(arguments json.RawMessage) string {
	decoder := json.NewDecoder(bytes.NewReader(arguments))
	decoder.UseNumber()
	var value any
	if decoder.Decode(&value) != nil {
		return string(arguments)
	}
	text, _ := encode(value, "  ") // it came from JSON
	return text
}
