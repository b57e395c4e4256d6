package cli

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/halter-run/halter/app/internal/config"
)

func init() { register((*console).trustCommand) }

func (c *console) trustCommand() *cobra.Command {
	var dir string
	var yes, dryRun bool
	command := &cobra.Command{
		Use: "trust", Short: "Let all of a workspace's halter.toml count, until it changes", GroupID: groupSetup, Args: takes(),
		Long: "Show what a workspace's halter.toml would enable, and let all of it count until the file changes or moves.\nAt a terminal it asks first.",
		RunE: func(command *cobra.Command, _ []string) error {
			folders, settings, err := load(dir)
			if err != nil {
				return err
			}
			file := settings.Workspace
			if file == nil {
				return usagef("there is nothing to trust: %s is missing or empty", filepath.Join(dir, "halter.toml"))
			}
			if !file.Trusted {
				c.showLeftOut(file)
				if !dryRun && (yes || !c.interactive() || c.confirm(command.Context(), "Trust it? [y/N] ")) {
					if err := config.Trust(folders, file); err != nil {
						return err
					}
					file.Trusted = true
				}
			}
			data := struct {
				Path    string           `json:"path"`
				Digest  string           `json:"digest"`
				Trusted bool             `json:"trusted"`
				Enables []config.Setting `json:"enables"`
			}{file.Path, file.Digest, file.Trusted, append([]config.Setting{}, file.LeftOut...)}
			err = c.print(data, func() {
				if file.Trusted {
					c.out.say(plain, "%s is trusted, until it changes", file.Path)
				} else {
					c.out.say(plain, "%s is not trusted", file.Path)
				}
			})
			if err == nil && !file.Trusted && !dryRun {
				return exitFailed
			}
			return err
		},
	}
	addDirFlag(command, &dir)
	command.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	command.Flags().BoolVar(&dryRun, "dry-run", false, "only show what it would enable")
	return command
}

// showLeftOut shows the whole of the text that was read, since a setting may span lines.
func (c *console) showLeftOut(file *config.WorkspaceFile) {
	marks := map[int]string{}
	for _, setting := range file.LeftOut {
		marks[setting.Line] = "+"
	}
	for i, line := range strings.Split(strings.TrimRight(file.Text, "\r\n"), "\n") {
		c.err.say(plain, "%1s %3d  %s", marks[i+1], i+1, line)
	}
	if len(file.LeftOut) == 0 {
		c.err.say(bold, "It only restricts, so all of it counts already.")
	} else {
		c.err.say(bold, "Trusting it enables what is marked +: %s", leftOutKeys(file))
	}
}

func leftOutKeys(file *config.WorkspaceFile) string {
	var keys []string
	for _, setting := range file.LeftOut {
		keys = append(keys, setting.Key)
	}
	return strings.Join(slices.Compact(keys), ", ")
}

func (c *console) confirm(ctx context.Context, question string) bool {
	answer, _ := c.prompt(ctx, question) // no answer is a no
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes")
}
