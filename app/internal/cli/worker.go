package cli

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	halter "github.com/halter-run/halter/app"
	"github.com/halter-run/halter/app/internal/config"
	"github.com/halter-run/halter/app/internal/server"
)

func init() { register((*console).workerCommand) }

// workFlags are those that serve and worker share.
type workFlags struct {
	server.Config
	lease   time.Duration
	verbose bool
}

func (flags *workFlags) add(command *cobra.Command) {
	f := command.Flags()
	f.StringArrayVar(&flags.Roots, "root", []string{"."}, "workspaces may lie under this `folder`")
	f.IntVar(&flags.Concurrency, "concurrency", halter.DefaultConcurrency, "drive at most `N` runs at once")
	f.DurationVar(&flags.Grace, "grace", 5*time.Second, "on SIGTERM, let runs go on for this `duration` before suspending them")
	f.DurationVar(&flags.lease, "lease", 15*time.Second, "let others take over this process's runs once it is silent for this `duration`")
}

func (c *console) workerCommand() *cobra.Command {
	var flags workFlags
	command := &cobra.Command{
		Use: "worker", Short: "Drive the runs that are queued or were interrupted", GroupID: groupRuns, Args: takes(),
		Long: `Drive the runs that are queued or were interrupted, as serve does, without listening.
With HALTER_DATABASE_URL set, workers on many machines share the work.`,
		RunE: func(*cobra.Command, []string) error {
			if flags.Concurrency < 1 || flags.Grace < 0 {
				return usagef("--concurrency must be above 0, and --grace cannot be negative")
			}
			signals := catchSignals()
			h, s, err := c.openServer(&flags)
			if err != nil {
				return err
			}
			defer h.Close()
			s.Work(signals)
			return nil
		},
	}
	flags.add(command)
	return command
}

// openServer completes the flags' configuration. Close the host when done.
func (c *console) openServer(flags *workFlags) (*host, *server.Server, error) {
	if flags.lease < time.Second {
		return nil, nil, usagef("--lease must be 1s or more")
	}
	h, err := c.open("", func(o *halter.Options) { o.Enqueue, o.Lease = true, flags.lease })
	if err != nil {
		return nil, nil, err
	}
	flags.Version, flags.Log, flags.Runtime, flags.Folders = c.release(), c.logger(flags.verbose), h.Runtime, h.folders
	flags.Load = func(dir string) (*config.Config, halter.Options, error) {
		folders, settings, err := load(dir)
		if err != nil {
			return nil, halter.Options{}, err
		}
		configured := options(folders, settings)
		configured.TracerProvider, configured.Lease = h.options.TracerProvider, flags.lease
		return settings, configured, nil
	}
	s, err := server.New(flags.Config)
	if err != nil {
		return nil, nil, errors.Join(usageError{err}, h.Close())
	}
	return h, s, nil
}
