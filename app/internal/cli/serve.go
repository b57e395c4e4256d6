package cli

import (
	"cmp"
	"crypto/rand"
	"log/slog"
	"net"
	"net/url"
	"os"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/halter-run/halter/app/internal/server"
)

func init() { register((*console).serveCommand) }

type serveFlags struct {
	workFlags
	addr, maxBody string
}

func (c *console) serveCommand() *cobra.Command {
	var flags serveFlags
	command := &cobra.Command{
		Use: "serve", Short: "Offer runs over HTTP, and drive those that are queued", GroupID: groupRuns, Args: takes(),
		Long: `Offer runs over HTTP, and drive those that are queued or were interrupted.
Clients send HALTER_TOKEN as a bearer token. If it is not set, one is generated and printed.`,
		RunE: func(*cobra.Command, []string) error { return c.serve(flags) },
	}
	f := command.Flags()
	f.SortFlags = false
	f.StringVar(&flags.addr, "addr", "127.0.0.1:7420", "listen at this `HOST:PORT`; port 0 takes a free one")
	flags.add(command)
	f.StringArrayVar(&flags.Hosts, "host", nil, "answer to this `name`, besides localhost and addresses")
	f.StringArrayVar(&flags.Env, "env", nil, "let requests pass this `variable` to commands")
	f.IntVar(&flags.MaxQueued, "max-queued", 10_000, "refuse new runs while `N` wait for room")
	f.StringVar(&flags.maxBody, "max-body", "16MiB", "refuse a request over this `size`")
	f.BoolVarP(&flags.verbose, "verbose", "v", false, "log reads too")
	return command
}

// complete checks the flags, and fills in what follows from them and the environment.
func (f *serveFlags) complete() error {
	size, err := humanize.ParseBytes(f.maxBody)
	if f.MaxBody = int64(size); err != nil || f.MaxBody <= 0 {
		return usagef("--max-body takes a size such as 16MiB, not %q", f.maxBody)
	}
	if f.Concurrency < 1 || f.MaxQueued < 1 || f.Grace < 0 {
		return usagef("--concurrency and --max-queued must be above 0, and --grace cannot be negative")
	}
	name, _, err := net.SplitHostPort(f.addr)
	if err != nil {
		return usagef("--addr takes HOST:PORT, such as 127.0.0.1:7420: %v", err)
	}
	if name != "" {
		f.Hosts = append(f.Hosts, name)
	}
	// A token that was given is never printed, so the link for a browser holds a ticket.
	if f.Token = strings.TrimSpace(os.Getenv("HALTER_TOKEN")); f.Token != "" {
		f.Ticket = rand.Text()
	} else {
		f.Token = rand.Text()
	}
	return nil
}

func (c *console) serve(flags serveFlags) error {
	if err := flags.complete(); err != nil {
		return err
	}
	signals := catchSignals()
	h, s, err := c.openServer(&flags.workFlags)
	if err != nil {
		return err
	}
	defer h.Close()
	listener, err := net.Listen("tcp", flags.addr)
	if err != nil {
		return usagef("%v; --addr chooses another address", err)
	}
	defer listener.Close()
	if err := c.announce(listener.Addr().(*net.TCPAddr), flags.Config); err != nil {
		return err
	}
	return s.Serve(signals, listener)
}

// logger writes text for a person, and JSON for a collector.
func (c *console) logger(verbose bool) *slog.Logger {
	options := &slog.HandlerOptions{}
	if verbose {
		options.Level = slog.LevelDebug
	}
	if c.err.terminal {
		return slog.New(slog.NewTextHandler(c.err.file, options))
	}
	return slog.New(slog.NewJSONHandler(c.err.file, options))
}

func (c *console) announce(addr *net.TCPAddr, settings server.Config) error {
	if !addr.IP.IsLoopback() {
		settings.Log.Warn("other machines can connect, and HTTP is not encrypted: put a TLS proxy in front")
	}
	data := struct {
		URL   string `json:"url"`
		Token string `json:"token,omitempty"`
		Login string `json:"login"`
	}{URL: "http://" + addr.String()}
	data.Login = data.URL + "/login?token=" + url.QueryEscape(cmp.Or(settings.Ticket, settings.Token))
	if settings.Ticket == "" {
		data.Token = settings.Token
	}
	return c.print(data, func() {
		c.out.say(plain, "listening on %s", data.URL)
		if data.Token != "" {
			c.out.say(plain, "token: %s", data.Token)
		}
		c.out.say(plain, "in a browser: %s", data.Login)
	})
}
