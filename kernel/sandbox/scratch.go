package sandbox

import (
	"context"
	"fmt"
	"os"

	"github.com/halter-run/halter/kernel/jail"
)

// RunScratch runs a command in a jail of its own, with no workspace and no way
// out to a network. It sees the system's folders and this program, at the path
// that os.Executable gives, and starts in an empty folder that is its only
// writable place. Of config it uses Isolation, Limits, State and NoRoom. Errors are as for Exec.
func RunScratch(ctx context.Context, config Config, command Command) (Result, error) {
	result, _, err := runScratch(ctx, config.withDefaults(), command)
	return result, err
}

func runScratch(ctx context.Context, config Config, command Command) (Result, Isolation, error) {
	self, err := os.Executable()
	if err != nil {
		return Result{}, "", refuse(ctx, err)
	}
	var onDisk string
	defer func() { _ = os.RemoveAll(onDisk) }()
	r, err := inBestTier(config.Isolation, func(tier Isolation) (*running, error) {
		return launch(ctx, tier, jail.Spec{}, config.Limits, nil, func() (v *view, err error) {
			v = newView(tier, os.Environ(), config.State)
			if v.dir = "/scratch"; tier == Namespaces {
				v.add(jail.Temp, v.dir, "")
			} else if onDisk, err = os.MkdirTemp("", "halter-scratch-"); err == nil {
				v.dir, err = v.writable(onDisk, "")
			}
			v.show(self, true)
			v.setBasics()
			v.env = append(v.env, "HOME="+v.dir, "TMPDIR="+v.dir)
			return v, err
		})
	})
	if err != nil {
		return Result{}, "", refuse(ctx, config.noteNoRoom(err))
	}
	defer r.Close()
	result, err := r.exec(ctx, command, config.Limits)
	return result, r.tier, err
}

// Probe runs a command and returns the tier that confined it. An error gives the fix.
func Probe(ctx context.Context, isolation Isolation) (Isolation, error) {
	result, tier, err := runScratch(ctx, Config{Isolation: isolation}.withDefaults(), Command{Script: "echo >probe"})
	if err == nil && result.ExitCode != 0 {
		err = fmt.Errorf("a command failed in the %s tier with status %d: %s", tier, result.ExitCode, result.Output)
	}
	return tier, err
}
