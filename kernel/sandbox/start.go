package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/halter-run/halter/kernel/jail"
	"github.com/halter-run/halter/kernel/stage"
)

// running is a live jail and what its commands get.
type running struct {
	*jail.Jail
	*view
}

// start puts a jail on the stage.
func (s *Sandbox) start(ctx context.Context) (*running, error) {
	c := s.config
	st, err := s.stageToUse()
	if err != nil {
		return nil, err
	}
	network, err := c.network()
	if err != nil {
		return nil, err
	}
	lock, err := c.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer lock.Close() // The jail keeps it.

	go s.gitConfig() // Asking git takes as long as preparing the stage.
	r, err := inBestTier(c.Isolation, func(tier Isolation) (*running, error) {
		try := func(overlay bool) (*running, error) {
			return launch(ctx, tier, network.spec(tier), c.Limits, lock, func() (*view, error) {
				kind := st.Kind()
				return s.view(st, tier, overlay && (kind == stage.Overlay || kind == stage.Unused && !jail.HoldsMounts(c.Workspace)))
			})
		}
		r, err := try(tier == Namespaces)
		if errors.Is(err, jail.ErrOverlay) {
			return try(false)
		}
		return r, err
	})
	if err != nil {
		return nil, err
	}
	r.env = append(append(r.env, network.serve(r.Listeners)...), c.Env...)
	return r, nil
}

// launch starts a jail that shows what describe returns. Spec holds its network.
func launch(ctx context.Context, tier Isolation, spec jail.Spec, limits Limits, hold *os.File, describe func() (*view, error)) (*running, error) {
	if limits.Memory < 0 || limits.FileSize < 0 || limits.Processes < 0 {
		return nil, errors.New("a limit is negative: correct it under [sandbox]")
	}
	var v *view
	j, err := jail.Start(ctx, jail.Tier(tier), hold, func() (_ jail.Spec, err error) {
		if v, err = describe(); err == nil {
			spec.Mounts, spec.Dir = v.mounts, v.dir
			spec.Limits = jail.Limits{Memory: limits.Memory, FileSize: limits.FileSize, Processes: limits.Processes}
		}
		return spec, err
	})
	if err != nil {
		return nil, err
	}
	return &running{Jail: j, view: v}, nil
}

// stageToUse returns the stage, rid of what an applied or discarded one left beside it.
func (s *Sandbox) stageToUse() (*stage.Stage, error) {
	st, err := s.stage()
	if err == nil && st.Kind() == stage.Unused {
		err = os.RemoveAll(s.config.repositoryCopy())
	}
	return st, err
}

func (c Config) lockPath() string { return filepath.Join(c.StageDir, "jail.lock") }

// lock waits until no other jail is on the stage.
func (c Config) lock(ctx context.Context) (*os.File, error) {
	if err := os.MkdirAll(c.StageDir, 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(c.lockPath(), os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, 30*time.Second,
		fmt.Errorf("another halter process is working in the stage %s: wait for it or end it", c.StageDir))
	defer cancel()
	for {
		err := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB)
		if err == nil {
			return file, nil
		}
		if errors.Is(err, unix.EWOULDBLOCK) {
			select {
			case <-time.After(2 * time.Millisecond):
				continue
			case <-ctx.Done():
				err = context.Cause(ctx)
			}
		}
		file.Close()
		return nil, err
	}
}
