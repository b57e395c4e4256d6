package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/spf13/cobra"

	halter "github.com/halter-run/halter/app"
	"github.com/halter-run/halter/app/internal/config"
)

// host is an open runtime, with what it was opened from. Close it when done.
type host struct {
	*halter.Runtime
	folders config.Folders
	config  *config.Config
	options halter.Options
	// reopening is held while Runtime is replaced.
	reopening sync.Mutex
}

func addDirFlag(command *cobra.Command, dir *string) {
	command.Flags().StringVarP(dir, "dir", "C", ".", "the workspace's `folder`")
}

// openStore opens the runtime without reading any configuration, for commands that drive no run.
func (c *console) openStore() (*host, error) {
	folders, err := config.Locate(os.Getenv)
	if err != nil {
		return nil, usageError{err}
	}
	return openHost(folders, &config.Config{}, leaveToWorkers)
}

// leaveToWorkers is for a command that will not itself drive the run that it wakes.
func leaveToWorkers(o *halter.Options) { o.Enqueue = true }

// open opens the runtime with the user's configuration and, unless dir is empty, that workspace's.
func (c *console) open(dir string, adjust ...func(*halter.Options)) (*host, error) {
	folders, settings, err := load(dir)
	if err != nil {
		return nil, err
	}
	if file := settings.Workspace; file != nil && len(file.LeftOut) > 0 {
		c.err.say(yellow, "%s is not trusted, so this was left out: %s. `halter trust` in its folder enables it.", file.Path, leftOutKeys(file))
	}
	return openHost(folders, settings, append(adjust, c.telemetry.configure)...)
}

// openRun opens the runtime as it is configured for a run's own workspace.
func (c *console) openRun(id string, adjust ...func(*halter.Options)) (*host, halter.Run, error) {
	h, err := c.openStore()
	if err != nil {
		return nil, halter.Run{}, err
	}
	run, err := h.Get(id)
	if err := cmp.Or(err, h.Close()); err != nil {
		return nil, run, err
	}
	h, err = c.open(run.Dir, adjust...)
	return h, run, err
}

// withStore makes a command's RunE of work that needs no configuration.
func (c *console) withStore(work func(h *host, args []string) error) func(*cobra.Command, []string) error {
	return func(_ *cobra.Command, args []string) error {
		h, err := c.openStore()
		if err != nil {
			return err
		}
		defer h.Close()
		return work(h, args)
	}
}

// withRun makes a command's RunE of work on the run that its first argument names.
func (c *console) withRun(work func(h *host, run halter.Run, rest []string) error) func(*cobra.Command, []string) error {
	return func(_ *cobra.Command, args []string) error {
		h, run, err := c.openRun(args[0])
		if err != nil {
			return err
		}
		defer h.Close()
		return work(h, run, args[1:])
	}
}

func openHost(folders config.Folders, settings *config.Config, adjust ...func(*halter.Options)) (*host, error) {
	h := &host{folders: folders, config: settings, options: options(folders, settings)}
	for _, change := range adjust {
		change(&h.options)
	}
	return h, h.openRuntime()
}

// openRuntime keeps the host's earlier runtime if it fails.
func (h *host) openRuntime() error {
	runtime, err := halter.Open(h.options)
	if err == nil {
		h.Runtime = runtime
	} else if errors.Is(err, halter.ErrDatabase) {
		err = fmt.Errorf("%s: %w", databaseVariable, err)
	}
	return err
}

// Close closes whichever runtime the host has by then.
func (h *host) Close() error { return h.Runtime.Close() }

// reopen suspends the host's runs, and takes up changes to its options.
func (h *host) reopen() error {
	h.reopening.Lock()
	defer h.reopening.Unlock()
	if err := h.Close(); err != nil {
		return err
	}
	return h.openRuntime()
}

// steady lets a second goroutine use a host that the first may reopen.
func (h *host) steady(use func()) {
	h.reopening.Lock()
	defer h.reopening.Unlock()
	use()
}
