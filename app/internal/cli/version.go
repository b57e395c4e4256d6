package cli

import (
	"cmp"
	"runtime"

	"github.com/spf13/cobra"
)

func init() { register((*console).versionCommand) }

func (c *console) release() string { return cmp.Or(c.version, "dev") }

func (c *console) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", GroupID: groupSetup, Args: takes(),
		RunE: func(*cobra.Command, []string) error {
			data := map[string]string{"version": c.release(), "go": runtime.Version(), "os": runtime.GOOS, "arch": runtime.GOARCH}
			return c.print(data, func() { c.out.say(plain, "halter %s", c.release()) })
		},
	}
}
