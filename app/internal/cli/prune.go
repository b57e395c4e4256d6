package cli

import (
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
)

func init() { register((*console).pruneCommand) }

func (c *console) pruneCommand() *cobra.Command {
	var olderThan string
	command := &cobra.Command{
		Use: "prune", Short: "Delete old runs and build caches", GroupID: groupRuns, Args: takes(),
		Long: `Delete the threads in which nothing has happened for a while, with their runs and undo data,
and the build caches that no run has used for as long. Your own files are not touched.
Unfinished runs, staged changes and whatever a fork or an approval rests on are kept.`,
	}
	command.Flags().StringVar(&olderThan, "older-than", "30d", "the `age` from which things go: days, or a duration such as 12h")
	command.RunE = c.withStore(func(h *host, _ []string) error {
		age, err := parseAge(olderThan)
		if err != nil {
			return err
		}
		pruned, err := h.Prune(age)
		if err != nil {
			return err
		}
		return c.print(pruned, func() {
			runs := 0
			for _, thread := range pruned.Deleted {
				runs += len(thread.Runs)
			}
			c.out.say(plain, "deleted %s in %s, and %s", english.Plural(runs, "run", ""),
				english.Plural(len(pruned.Deleted), "thread", ""), english.Plural(pruned.Caches, "build cache", ""))
			for _, thread := range pruned.Kept {
				c.out.say(plain, "kept: %s", thread.Reason)
			}
		})
	})
	return command
}

func parseAge(text string) (time.Duration, error) {
	duration := text
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		if days, err := strconv.ParseUint(number, 10, 32); err == nil {
			duration = strconv.FormatUint(24*days, 10) + "h"
		}
	}
	age, err := time.ParseDuration(duration)
	if err != nil || age < 0 {
		return 0, usagef("--older-than takes whole days, such as 30d, or a duration, such as 12h, not %.40q", text)
	}
	return age, nil
}
