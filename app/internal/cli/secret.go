package cli

import (
	"cmp"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	halter "github.com/halter-run/halter/app"
)

func init() { register((*console).secretCommand) }

func (c *console) secretCommand() *cobra.Command {
	return parent(
		&cobra.Command{Use: "secret", Short: "Keep credentials that tools use and models never see", GroupID: groupSetup},
		c.secretSetCommand(),
		&cobra.Command{Use: "list", Short: "List the secrets, without their values", Args: takes(), RunE: c.withStore(c.listSecrets)},
		&cobra.Command{
			Use: "rm NAME", Short: "Remove a secret", Args: takes("NAME"),
			RunE: c.withStore(func(h *host, args []string) error {
				if err := h.RemoveSecret(args[0]); err != nil {
					return err
				}
				return c.print(viewSecret(halter.Secret{Name: args[0]}), func() { c.err.say(plain, "removed %s", args[0]) })
			}),
		},
	)
}

type secretView struct {
	ID      string   `json:"id"`
	Hosts   []string `json:"hosts,omitempty"`
	Servers []string `json:"servers,omitempty"`
	Header  string   `json:"header,omitempty"`
}

func viewSecret(s halter.Secret) secretView { return secretView{s.Name, s.Hosts, s.Servers, s.Header} }

func (c *console) secretSetCommand() *cobra.Command {
	var secret halter.Secret
	command := &cobra.Command{
		Use: "set NAME", Short: "Store a secret, read from standard input or a hidden prompt",
		Example: "  gh auth token | halter secret set GITHUB_TOKEN --host api.github.com --server github",
		Args: func(command *cobra.Command, args []string) error {
			if len(args) > 1 || len(args) == 1 && strings.Contains(args[0], "=") { // and do not repeat it
				return errors.New("give only the NAME: the value comes from standard input or a prompt, since other programs can see arguments")
			}
			return takes("NAME")(command, args)
		},
		RunE: c.withStore(func(h *host, args []string) (err error) {
			secret.Name = args[0]
			if secret.Value, err = c.readSecret(secret.Name); err != nil {
				return err
			}
			if err := h.SetSecret(secret); err != nil {
				return err
			}
			return c.print(viewSecret(secret), func() {
				c.err.say(plain, "stored %s; it is sent to %s", secret.Name, recipients(secret))
			})
		}),
	}
	command.Flags().StringArrayVar(&secret.Hosts, "host", nil, "let fetch send it to this `host`")
	command.Flags().StringArrayVar(&secret.Servers, "server", nil, "give it to the MCP server of this `name`")
	command.Flags().StringVar(&secret.Header, "header", "", "send it in the header of this `name`, and not as a bearer token")
	return command
}

func (c *console) readSecret(name string) (string, error) {
	if !isTerminal(os.Stdin) {
		return c.text("-")
	}
	// Echo goes off before the prompt shows, so that a quick paste stays hidden too.
	fd := int(os.Stdin.Fd())
	before, err := term.MakeRaw(fd)
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(fd, before) }()
	screen := struct {
		io.Reader
		io.Writer
	}{os.Stdin, os.Stderr}
	value, err := term.NewTerminal(screen, "").ReadPassword(printable("Value of " + name + " (hidden): "))
	const longestLine = 4096 // the terminal drops what comes after
	switch {
	case errors.Is(err, io.EOF): // Ctrl-C or Ctrl-D
		return "", exitCancelled
	case len(value) >= longestLine:
		return "", usagef("that is too long to type: give it on standard input")
	}
	return value, err
}

func (c *console) listSecrets(h *host, _ []string) error {
	secrets, err := h.Secrets()
	if err != nil {
		return err
	}
	views, rows := []secretView{}, [][]string{{"NAME", "HEADER", "SENT TO"}}
	for _, s := range secrets {
		views, rows = append(views, viewSecret(s)), append(rows, []string{s.Name, cmp.Or(s.Header, "Authorization"), recipients(s)})
	}
	return c.print(views, func() {
		if len(secrets) == 0 {
			c.err.say(plain, "no secrets; add one with `halter secret set NAME`")
			return
		}
		c.out.table(rows)
	})
}

func recipients(s halter.Secret) string {
	names := slices.Clone(s.Hosts)
	for _, server := range s.Servers {
		names = append(names, "MCP server "+server)
	}
	return cmp.Or(strings.Join(names, ", "), "nobody, and only redacted")
}
