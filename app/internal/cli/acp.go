package cli

import (
	"log/slog"
	"os"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	halter "github.com/halter-run/halter/app"
	"github.com/halter-run/halter/app/internal/acp"
)

func init() { register((*console).acpCommand) }

func (c *console) acpCommand() *cobra.Command {
	var flags requestFlags
	command := &cobra.Command{
		Use: "acp [flags]", Short: "Serve an editor, by the Agent Client Protocol", GroupID: groupRuns, Args: takes(),
		Long: "Serve an editor, by the Agent Client Protocol on standard input and output.\nEach prompt is a run, with these flags, in the folder that the editor names.",
		RunE: func(*cobra.Command, []string) error {
			request, err := flags.request("")
			if err != nil {
				return err
			}
			log := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
			return acp.Serve(catchSignals(), acp.Config{Version: c.release(), Open: c.openForEditor(), Request: request, Log: log}, c.in, os.Stdout)
		},
	}
	flags.addTermsTo(command)
	return command
}

// openForEditor opens one host at a time, since they share the console.
func (c *console) openForEditor() func(dir string, servers []halter.MCPServer) (acp.Host, error) {
	var opening sync.Mutex
	return func(dir string, servers []halter.MCPServer) (acp.Host, error) {
		opening.Lock()
		defer opening.Unlock()
		return c.open(dir, func(o *halter.Options) {
			for _, server := range servers {
				if slices.ContainsFunc(o.MCP, func(own halter.MCPServer) bool { return own.Name == server.Name }) {
					c.err.say(yellow, "the editor's MCP server %s was left out, since the configuration has one of that name", server.Name)
				} else {
					o.MCP = append(o.MCP, server)
				}
			}
		})
	}
}

// Current implements acp.Host.
func (h *host) Current() *halter.Runtime { return h.Runtime }
